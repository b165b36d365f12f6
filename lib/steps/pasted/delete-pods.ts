import { InputError } from '../../support/input-error.js';
import { convergeMs } from '../../script/runtime/conclude.js';
import { stoppingMs } from '../../script/verbs/drain/evict-pods.js';
import { someOf } from '../../script/verbs/drain/holdups.js';
import { TestPod, VANISH_MS } from '../../script/verbs/pod.js';
import type { StepRuntime } from '../step-runtime.js';
import type { Deleting } from './kubectl-options.js';

/** As `kubectl delete pod`, which also takes pods that are Terminating already. `name` is `pod/NAME` or a selector. */
export async function deletePods(
  steps: StepRuntime,
  name: string,
  { gracePeriodSeconds, wait, ignoresMissing }: Partial<Deleting>,
): Promise<void> {
  const { runtime } = steps.t;
  const pods = await podsNamed(steps, name, ignoresMissing);
  if (ignoresMissing && pods.length === 0) noteMissing(steps, name);
  await Promise.all(pods.map((pod) => pod.delete({ gracePeriodSeconds })));
  const left = () => pods.filter(({ gone }) => !gone).map((pod) => pod.name);
  const patienceMs = VANISH_MS + Math.max(0, ...pods.map(({ life }) => stoppingMs(life, gracePeriodSeconds)));
  if (
    wait &&
    !(await runtime.untilGone(
      pods.map(({ life }) => life),
      runtime.allowForPods(patienceMs),
    ))
  )
    throw new InputError(
      `kubectl waits until a pod is gone, and ${someOf(left())} was still Terminating after ${patienceMs / 1000} s. A finalizer or a failed node can hold a pod. To go on without waiting, add --wait=false.`,
    );
}

/** A name that no manifest has may be mistyped. */
export function noteMissing({ t, manifests }: StepRuntime, name: string): void {
  const alone = name.split('/').at(-1);
  if (![...manifests.values()].some((objects) => objects.some(({ metadata }) => metadata?.name === alone)))
    t.runtime.note(`There was no ${name} to delete, and --ignore-not-found allows that.`);
}

async function podsNamed(steps: StepRuntime, name: string, mayBeMissing = false): Promise<TestPod[]> {
  const { runtime } = steps.t;
  const podName = name.replace(/^pod\//, '');
  const set = steps.objects.findMember(podName);
  if (mayBeMissing && !set && steps.objects.named(name).length === 0 && !steps.referenced(name)) return [];
  const found = set?.object ?? steps.find(name);
  if (found instanceof TestPod) {
    if (!found.gone) return [found];
    if (mayBeMissing) return [];
    // An eviction can come just before this step or just after it, and that must not change the verdict.
    if (found.life.deletedByUsAt !== undefined)
      throw new InputError(`kubectl finds no pod ${podName}, because an earlier step deleted it. Remove this line.`);
    runtime.note(`kubectl would not find the pod ${podName}, because it was gone before the line that deletes it.`);
    return [];
  }
  const lives = () => found.lives.filter((life) => life.goneAt === undefined && (!set || life.name === podName));
  // A controller may be about to make them.
  const patienceMs = mayBeMissing ? runtime.budgetMs : convergeMs(runtime);
  if (!(await runtime.until(() => lives().length > 0, runtime.allow(patienceMs))) && !mayBeMissing)
    throw new InputError(`kubectl finds no pod for ${name}. Check it against the names and labels in the manifests.`);
  return lives().map((life) => new TestPod(runtime, life));
}
