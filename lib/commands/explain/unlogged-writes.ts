import { overlap, type Span } from '../../model/history/span.js';
import { isNoExecute } from '../../model/kubernetes/taint.js';
import { controllerWithReason } from '../../model/rules/deadlines/evictors.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';
import { inUtc } from '../../support/moments.js';
import { evictorBehind } from './actors.js';
import { type Coverage, type Gap, OVERLAP_MS } from './servers.js';
import type { Draft } from './history/draft.js';
import type { NodeFacts } from './history/nodes.js';
import { nameOf, OBJECT_CLOCK_MS, SECOND_MS } from './history/observations.js';
import type { AuditedRequest } from './input/records.js';
import { succeeded } from './input/requests.js';

/** Where one write is missing, others are taken to be missing for this long before and after it. */
export const NEARBY_MS = 600_000;

/**
 * Nothing in a log says how many API servers there were. But an object shows that it was created, tainted or deleted,
 * and if no log has that request, one server's log is missing.
 */
export function gapsShownBy(
  { nodes, pods, devices }: Draft,
  { servers, common, gaps }: Coverage,
  requests: AuditedRequest[],
): Gap[] {
  if (!common) return [];
  // A server dates an object by the clock of its own log. So once all logs have begun, clocks that differ explain nothing.
  const lastBegins = Math.max(...servers.map(({ covers }) => covers.from));
  const loggedFrom = Math.min(lastBegins + OVERLAP_MS, common.from + OBJECT_CLOCK_MS);
  const found: Gap[] = [];
  const note = (from: number | undefined, to: number | undefined, what: string) => {
    if (from === undefined || to === undefined || from < loggedFrom || to > common.to - SECOND_MS) return;
    const span: Span = { from: from - OBJECT_CLOCK_MS, to: to + OBJECT_CLOCK_MS };
    if (gaps.some((gap) => overlap(gap, span)) || found.some((gap) => gap.from < from && to < gap.to - NEARBY_MS / 2))
      return;
    const reason = `the audit log of one API server seems to be missing: ${what} by ${inUtc(to)}, and no log has that request`;
    found.push({ from: from - NEARBY_MS, to: to + NEARBY_MS, reason });
  };
  const ofPods = requests.filter(({ resource, verb }) => resource === 'pods' && verb !== 'list' && verb !== 'watch');
  // Such a request may have created or deleted any pod of its namespace.
  const vague = new Set(
    ofPods.flatMap((request) => {
      const { name, pods: items, verb, status = 500, namespace } = request;
      const isVague = name === undefined ? succeeded(request) && !items : verb === 'delete' && status >= 500;
      return isVague ? `${verb === 'create' ? verb : 'delete'} ${namespace ?? ''}` : [];
    }),
  );
  const ofEvictors = ofPods.filter(evictorBehind);
  const namesIn = (some: AuditedRequest[]) =>
    new Set(some.map(({ namespace, name }) => nameOf({ namespace, pod: name })));
  const [evicted, sentDelete] = [namesIn(ofEvictors), namesIn(ofEvictors.filter(({ verb }) => verb === 'delete'))];

  for (const [name, { unlogged, unloggedCreation }] of nodes) {
    note(unloggedCreation, unloggedCreation, `node ${name} was created`);
    for (const { from, to } of unlogged) note(Math.max(from, loggedFrom), to, `the taints of node ${name} changed`);
  }
  for (const { entries, unloggedCreation, unloggedDeletion } of pods.values()) {
    const { namespace = '', pod } = entries[0] ?? {};
    const name = nameOf({ namespace, pod });
    const marked = entries.find(({ disruption }) => controllerWithReason(disruption));
    if (!vague.has(`create ${namespace}`)) note(unloggedCreation, unloggedCreation, `pod ${name} was created`);
    if (marked && unloggedCreation === undefined && !evicted.has(name))
      note(marked.from, marked.at, `pod ${name} was marked for eviction`);
    // With its DELETE, this is a wrong eviction. With neither that nor a taint, the two are likely in another log.
    if (
      marked?.disruption === nodeTaints.reason &&
      !sentDelete.has(name) &&
      wasClean(nodes.get(marked.node ?? ''), marked.at)
    )
      note(marked.from, marked.at, `the node of pod ${name} was tainted`);
    if (marked && !vague.has(`delete ${namespace}`))
      note(unloggedDeletion, unloggedDeletion, `pod ${name} was deleted`);
  }
  for (const [key, { at, isLogged }] of devices.unknown.length > 0 ? [] : devices.creations)
    if (!isLogged) note(at, at, `${key.replace('//', '/')} was created`);
  return found;
}

/** Whether the logs show the node before that time, and never with a taint that evicts until then. */
function wasClean(node: NodeFacts | undefined, until: number): boolean {
  if (!node || node.knownFrom > until || node.unknown.length > 0) return false;
  return node.entries.every(({ at, from = at, taints }) => from > until || !taints.some(isNoExecute));
}
