import type { CallEntry, EventEntry, ReplyEntry, RestartEntry } from '../../../model/history/entry.js';
import { evictorBehind, isByControllerManager, isByNodeController } from '../actors.js';
import type { Offsets } from '../clocks.js';
import type { AuditedRequest, Evidence } from '../input/records.js';
import { succeeded } from '../input/requests.js';
import { spanOf } from './observations.js';

/** From a new controller manager's first list to its first work. */
const STARTING_MS = 10_000;
/** How long a restart may take: the Lease runs out in 15 s, and the new controller then fills its caches. */
const RESTART_MS = 60_000;

/** The evicting controllers' requests about pods, also those that were refused. */
export function callsOf({ requests }: Evidence, offsets: Offsets): (CallEntry | ReplyEntry)[] {
  return requests
    .filter((request) => request.resource === 'pods' && request.name && evictorBehind(request))
    .filter(({ verb }) => verb === 'get' || verb === 'patch' || verb === 'delete')
    .flatMap((request, id) => {
      const { verb, namespace, name = '', status } = request;
      const { from, to } = spanOf(request, offsets);
      const [by, method] = [evictorBehind(request)?.id ?? 'controller-manager', verb.toUpperCase()];
      const call: CallEntry = { type: 'call', at: from, id, by, method, resource: 'pods', namespace, name };
      return status === undefined ? [call] : [call, { type: 'reply', at: to, id, status }];
    });
}

export function eventsOf({ events }: Evidence): EventEntry[] {
  return events
    .filter(({ reason }) => reason === 'TaintManagerEviction')
    .flatMap(({ object, namespace = 'default', reason, message, times }) =>
      times.map((at): EventEntry => ({ type: 'event', at, object, namespace, reason, message })),
    );
}

/** Only at its start does it ask for all pods with no version that it has seen before. */
function isFirstList(request: AuditedRequest): boolean {
  const { resource, verb, resourceVersion } = request;
  if (resource !== 'pods' || !succeeded(request)) return false;
  return verb === 'list' ? resourceVersion === '0' : verb === 'watch' && (!resourceVersion || resourceVersion === '0');
}

/** Each start of the controller manager that the audit log or its own log shows. */
export function restartsOf({ requests, controllerLines }: Evidence, offsets: Offsets): RestartEntry[] {
  const timeOf = (request: AuditedRequest) => spanOf(request, offsets).to;
  // The requests are in the order of their own servers' clocks, which may differ.
  const sentAt = (request: AuditedRequest) => spanOf(request, offsets).from;
  const own = requests.filter(isByControllerManager).sort((a, b) => sentAt(a) - sentAt(b));
  const restarts: Omit<RestartEntry, 'type' | 'id'>[] = [];

  for (const [index, list] of own.entries()) {
    const listedAt = timeOf(list);
    if (!isFirstList(list) || listedAt <= (restarts.at(-1)?.at ?? -Infinity)) continue;
    const before = own.slice(0, index).filter((request) => timeOf(request) > listedAt - RESTART_MS);
    const holder = before.findLast((request) => request.holder)?.holder;
    const renewal = before.findLast((request) => request.holder && request.holder !== holder);
    const lastWork = before.findLast((request) => isByNodeController(request));
    const firstWork = own.slice(index).find(isByNodeController);
    const at = firstWork && timeOf(firstWork) < listedAt + STARTING_MS ? timeOf(firstWork) : listedAt;
    const from = Math.max(listedAt - RESTART_MS, ...[renewal, lastWork].flatMap((one) => (one ? timeOf(one) : [])));
    restarts.push(renewal ? { sign: 'lease', from, at, awayFrom: from } : { sign: 'list', from, at });
  }
  for (const { what, at } of controllerLines) {
    if (what === 'started' && !restarts.some((other) => Math.abs(other.at - at) < RESTART_MS))
      restarts.push({ sign: 'log', from: at - RESTART_MS, at });
  }
  return restarts.map((restart, id) => ({ type: 'restart', id, ...restart }));
}
