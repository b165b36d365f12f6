import type { CallLife } from '../../model/history/lives.js';
import { within } from '../../model/history/span.js';
import { permitted } from '../../model/rules/deadlines/deadlines.js';
import { endsTry } from '../../model/rules/deadlines/node-taints/deletions.js';
import type { PodCase } from './case.js';

/** A try reads the pod, marks it and deletes it. It ends at the first request that is refused. */
function deletesOwedFor(call: CallLife): number {
  return Number(call.method === 'GET') - Number(endsTry(call));
}

/**
 * A log shows when a DELETE arrived, and not when it was sent. So if the controller had begun to evict an earlier pod of
 * that name, its DELETE may have taken this pod. It did not if the controller marked this pod, and sent only one DELETE.
 */
export function earlierPodsDelete({ outcome, pod, name, timeline }: PodCase): string | undefined {
  const { kind, evictor } = outcome;
  if (kind !== 'on-time' || !pod.previous) return undefined;
  const calls = timeline.callsAbout('pods', pod.name, pod.namespace).filter(({ by }) => by === evictor.id);
  const before = calls.filter(({ at }) => at <= pod.created.to);
  const owedBefore = before.reduce((owed, call) => Math.max(0, owed + deletesOwedFor(call)), 0);
  if (owedBefore === 0 && (before.at(-1)?.method ?? 'DELETE') === 'DELETE') return undefined;
  // The pod's own DELETE may come long after the pod has gone, among the tries for later pods of its name.
  const after = calls.filter(({ method, at }) => at > (method === 'DELETE' ? pod.created.to : outcome.at));
  let owed = 1;
  const hasSpareDelete = after.some((call) => (owed += deletesOwedFor(call)) < 0);
  if (pod.disruption === evictor.reason && !hasSpareDelete) return undefined;
  return `the controller had begun to evict an earlier pod with the name of ${name}. The DELETE that came at this pod's deadline may have been sent for that one, and a log does not show when it was sent`;
}

/** The same holds for a try that began before this pod was due, and had not ended when it fell due. */
export function earlyTry({ outcome, pod, name, deadlines, timeline }: PodCase): string | undefined {
  const { kind, allowed, evictor, lagBudget } = outcome;
  if (kind !== 'on-time' || !allowed) return undefined;
  const begun: CallLife[] = [];
  for (const call of timeline.callsAbout('pods', pod.name, pod.namespace)) {
    if (call.by !== evictor.id || call.at >= allowed.window.from) continue;
    if (call.method === 'GET') begun.push(call);
    if (endsTry(call)) begun.shift();
  }
  const windows = deadlines.flatMap((one) => permitted(one, lagBudget));
  const early = begun.find(({ at }) => at > pod.created.to && !windows.some(({ window }) => within(window, at)));
  if (!early) return undefined;
  return `the controller began to evict ${name} at ${timeline.clock(early.at)}, before its deadline. The DELETE came on time, but it may have been sent early, and a log does not show when it was sent`;
}
