import { API_STALL_MS } from '../../../kube/recorder/monitor.js';
import type { StallEntry } from '../../../model/history/entry.js';
import { shift, type Span, union } from '../../../model/history/span.js';
import { evictorBehind, isByControllerManager } from '../actors.js';
import type { Offsets } from '../clocks.js';
import type { AuditedRequest, Evidence } from '../input/records.js';
import { spanOf } from './observations.js';

/** The longest Retry-After of a server that is overloaded is 32 s. A watch backs off for up to a minute. */
const RETRY_MS = { call: 33_000, watch: 60_000 };

/** The times in which the audit logs show that the API server may have held up a taint controller. */
export function stallsOf({ sources, requests }: Evidence, offsets: Offsets): StallEntry[] {
  const ofServers = sources.flatMap((source) =>
    source.kind === 'audit-log' ? source.stalls.map((span) => shift(span, -(offsets.get(source) ?? 0))) : [],
  );
  const needed = requests.filter(isNeededToEvict);
  // These count also where the time went to a webhook.
  const slow = needed
    .filter((request) => !followsObjects(request) && (request.answeredAt ?? 0) - request.at > API_STALL_MS)
    .map((request) => spanOf(request, offsets));
  const spans = union([...ofServers, ...slow, ...waitsToRetry(needed, offsets)]);
  return spans.map(({ from, to }) => ({ type: 'stall', source: 'api', from, at: to }));
}

function followsObjects({ verb }: AuditedRequest): boolean {
  return verb === 'list' || verb === 'watch';
}

function isNeededToEvict(request: AuditedRequest): boolean {
  if (followsObjects(request)) return isByControllerManager(request);
  return request.resource === 'pods' && !!evictorBehind(request);
}

/** From a request that the server was too busy for, until the controller sent it again. */
function waitsToRetry(requests: AuditedRequest[], offsets: Offsets): Span[] {
  const refused = new Map<string, AuditedRequest>();
  return requests.flatMap((request) => {
    const { verb, resource, namespace, name } = request;
    const key = [resource, namespace, name].join('/');
    const earlier = refused.get(key);
    if (isToldToWait(request)) refused.set(key, request);
    else refused.delete(key);
    if (!earlier || (earlier.verb !== verb && !followsObjects(request))) return [];
    const wait = { from: spanOf(earlier, offsets).from, to: spanOf(request, offsets).from };
    const ms = wait.to - wait.from;
    return ms > API_STALL_MS && ms <= RETRY_MS[followsObjects(request) ? 'watch' : 'call'] ? [wait] : [];
  });
}

/** After a plain 500, the taint controller tries again at once, or gives up. That is its own choice. */
function isToldToWait(request: AuditedRequest): boolean {
  const { status = 0, asksToWait } = request;
  return status === 429 || (status >= 500 && (status !== 500 || !!asksToWait || followsObjects(request)));
}
