import { type PodLife, removedAt } from '../model/history/lives.js';
import { nextDueAt } from '../model/waits.js';
import { timeToConverge } from '../script/runtime/conclude.js';
import { TestPod, VANISH_MS } from '../script/verbs/pod.js';
import type { ScenarioRuntime } from '../script/runtime/runtime.js';
import type { StepRuntime } from './step-runtime.js';

// Which pods a `wait` step is about, where it names a workload.

/**
 * Of a workload, it waits for the pods that the last taint or drain has removed or will remove, whether or not they are
 * still there. If an earlier step has waited for those, it goes on to the next pod.
 */
export async function untilLeft(steps: StepRuntime, moment: 'evicted' | 'gone', name?: string): Promise<void> {
  const { runtime, lives } = steps.subject(name);
  const [awaited, since] = [steps.awaited[moment], steps.lastDisruption.moment?.from ?? -Infinity];
  const open = lives().filter(({ uid, goneAt = Infinity }) => !awaited.has(uid) && goneAt > since);
  const isDeleted = (pod: PodLife) =>
    moment === 'gone' ? pod.deletedAt !== undefined : (removedAt(pod) ?? -Infinity) > since;
  const hit = open.filter((pod) => pod.created.to <= since && (isDeleted(pod) || isDue(pod, runtime)));
  const found = hit.length > 0 || moment === 'evicted' ? hit : open.filter(isDeleted);
  const pods =
    found.length > 0 ? found.map((life) => new TestPod(runtime, life)) : [await nextPod(steps, awaited, name)];
  for (const { uid } of pods) awaited.add(uid);
  await Promise.all(pods.map((pod) => (moment === 'gone' ? pod.untilGone() : pod.untilEvicted())));
}

/**
 * The pod that is due first. After a wait for the pods in `awaited`, that may be a replacement which does not exist yet,
 * so the workload gets time to make it. If none comes, it is the last pod that the taint or drain removed.
 */
export async function nextPod(steps: StepRuntime, awaited: ReadonlySet<string>, name?: string): Promise<TestPod> {
  const { runtime, lives, type } = steps.subject(name);
  const soonest = soonestDue(steps, name);
  const left = new Set(lives().filter(({ deletedAt }) => deletedAt !== undefined));
  const seen = [...left].filter(({ uid }) => awaited.has(uid));
  if (type === 'pod' || seen.length === 0 || isDue(soonest.life, runtime)) return soonest;

  const next = () => lives().find((pod) => !left.has(pod) && (pod.deletedAt !== undefined || isDue(pod, runtime)));
  // A StatefulSet makes the next pod only when the last one is gone.
  const areGone = () => seen.every(({ goneAt }) => goneAt !== undefined);
  await runtime.until(() => next() !== undefined || areGone(), runtime.allowForPods(VANISH_MS));
  await runtime.until(() => next() !== undefined, timeToConverge(runtime));
  const since = steps.lastDisruption.moment?.from ?? -Infinity;
  const life = next() ?? seen.findLast(({ deletedAt = -Infinity }) => deletedAt > since);
  return life ? new TestPod(runtime, life) : soonest;
}

/** If none is due, the oldest; and if none is left, the last that it had. */
function soonestDue(steps: StepRuntime, name?: string): TestPod {
  const { runtime, lives } = steps.subject(name);
  const dueAt = ({ life }: TestPod) => nextDueAt(life, runtime.timeline);
  const [pods, last] = [steps.pods(name), lives().at(-1)];
  if (pods.length > 0) return pods.reduce((first, pod) => (dueAt(pod) < dueAt(first) ? pod : first));
  return last ? new TestPod(runtime, last) : steps.pod(name);
}

function isDue(pod: PodLife, { timeline }: ScenarioRuntime): boolean {
  return pod.deletedAt === undefined && nextDueAt(pod, timeline) !== Infinity;
}
