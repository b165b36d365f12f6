import { inUtc } from '../../support/moments.js';
import type { Offsets } from './clocks.js';
import { nameOf, spanOf } from './history/observations.js';
import type { AuditedRequest } from './input/records.js';

/**
 * Plain logs and some exports do not name their cluster. But in one cluster, an object does not come back once another
 * has taken its name. Answers with the reason to think that these requests went to several clusters, if there is one.
 */
export function signOfSeveralClusters(
  requests: AuditedRequest[],
  offsets: Offsets,
  clockSkewMs: number,
): string | undefined {
  const writes = requests
    .filter(({ node, pod }) => node ?? pod)
    .map((request) => ({ request, ...spanOf(request, offsets) }));
  const holders = new Map<string, string>();
  const replacedAt = new Map<string, number>();
  for (const { request, from, to } of writes.sort((a, b) => a.from - b.from)) {
    const { node, pod } = request;
    const [name, uid] = pod
      ? [`pod ${nameOf(pod.state)}`, pod.state.uid]
      : [`node ${node?.state.node ?? ''}`, node?.uid];
    if (!uid) continue;
    if (from > (replacedAt.get(uid) ?? Infinity) + clockSkewMs)
      return `the audit logs seem to be of several clusters: at ${inUtc(from)} they show two objects that are both ${name}. Give the logs of one cluster at a time`;
    if (replacedAt.has(uid)) continue;
    const holder = holders.get(name) ?? uid;
    if (holder !== uid) replacedAt.set(holder, to);
    holders.set(name, uid);
  }
  return undefined;
}
