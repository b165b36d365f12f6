import { operatorOf } from './callers.js';
import type { CallLife, PodLife } from './lives.js';
import type { Timeline } from './timeline.js';

/** A custom resource may be called `pods` or `nodes` too. */
export function isAboutPodsOrNodes({ group, resource }: Pick<CallLife, 'group' | 'resource'>): boolean {
  return !group && (resource === 'pods' || resource === 'nodes');
}

/** Whether a call asks for pods to be deleted: by name, as a collection, or through the Eviction API. */
export function asksToDelete(call: Pick<CallLife, 'group' | 'resource' | 'method' | 'subresource'>): boolean {
  const { group, resource, method, subresource } = call;
  return !group && resource === 'pods' && (method === 'DELETE' || subresource === 'eviction');
}

/** Every call at the relay that can have deleted the pod, in order. A call names no UID, so there can be several. */
export function callsThatMayHaveDeleted(pod: PodLife, timeline: Timeline): CallLife[] {
  const { name, created, deletedAt } = pod;
  if (deletedAt === undefined) return [];
  return [...timeline.callsAbout('pods', name, pod.namespace), ...timeline.callsAbout('pods', '', pod.namespace)]
    .filter((call) => {
      const { at, status = 200, repliedAt = Infinity } = call;
      if (!asksToDelete(call) || status >= 300 || at > deletedAt || repliedAt < created.from) return false;
      // Any other call may have met an earlier pod of that name, or have selected other pods.
      const surelyMetIt = call.name !== '' && at >= created.to;
      return surelyMetIt || deletedAt <= repliedAt + timeline.start.lagBudgetMs;
    })
    .sort((a, b) => a.at - b.at);
}

/** The likeliest of those. */
export function deletingCallsOf(pod: PodLife, timeline: Timeline): CallLife[] {
  const { created, previous } = pod;
  // A call has no reply while it is held, and gets none if its caller is killed.
  const answered = preferring(callsThatMayHaveDeleted(pod, timeline), ({ status }) => status !== undefined);
  return preferring(answered, ({ at }) => !previous || at >= Math.min(previous.goneAt ?? Infinity, created.to));
}

/** The operator that the relay saw delete the pod. */
export function operatorThatDeleted(pod: PodLife, timeline: Timeline): string | undefined {
  const [call] = timeline.start.operators ? deletingCallsOf(pod, timeline) : [];
  return call && operatorOf(call.by);
}

function preferring<T>(items: T[], isBetter: (item: T) => boolean): T[] {
  return items.some(isBetter) ? items.filter(isBetter) : items;
}
