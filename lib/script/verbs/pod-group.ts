import { refuseUnknown } from '../../input/unknown-options.js';
import { hasEnded, isWorking, type PodLife } from '../../model/history/lives.js';
import { InputError } from '../../support/input-error.js';
import { convergeMs } from '../runtime/conclude.js';
import { type CrashLoopOptions, crashPods } from './crash-loop.js';
import type { TestNode } from './node.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import { TestPod } from './pod.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { START_MS } from '../runtime/until-started.js';

/** Of the namespaces that have something of this title, the one. Throws if there are several. */
export function onlyNamespace({ timeline }: ScenarioRuntime, title: string, having: string[]): string | undefined {
  if (having.length < 2) return having[0];
  const choices = having.map((name) => `"namespace: ${timeline.namespaces.written(name)}"`);
  throw new InputError(`${title} is in several namespaces. Say which, with ${choices.join(' or ')}.`);
}

/** Pods that come and go: those of a workload, or those with a label. */
export abstract class PodGroup {
  static {
    trackMethods('workload', this);
  }

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** @internal For people: `Deployment web`. */ readonly title: string,
  ) {}

  /** @internal Every pod that it has had. */
  abstract get lives(): PodLife[];

  /** Its pods now, leaving out those that are being deleted. */
  get pods(): TestPod[] {
    return this.lives.filter(({ deletedAt }) => deletedAt === undefined).map((life) => new TestPod(this.runtime, life));
  }

  /** Its one pod, or its pod on a node. */
  podOn(node?: TestNode): TestPod {
    const pods = this.pods.filter((pod) => !node || pod.node === node.name);
    if (pods.length !== 1)
      throw new Error(`${this.title} has ${pods.length} pods${node ? ` on ${node.name}` : ''}, not one.`);
    return pods[0] as TestPod;
  }

  /** Resolves with its pods, once it has at least one. */
  async untilPods(): Promise<TestPod[]> {
    const { runtime } = this;
    if (await runtime.until(() => this.pods.length > 0, runtime.allowForPods(convergeMs(runtime)))) return this.pods;
    const others = runtime.timeline.workloads.all
      .slice(0, 10)
      .map((one) => `${one.kind}/${one.name}${one.shownNamespace ? ` in ${one.shownNamespace}` : ''}`);
    throw new InputError(`${this.title} has no pod. The scenario has ${others.join(', ') || 'none'}.`);
  }

  /** Its pods, and every pod that replaces them, crash and stay unready. The scenario is skipped on real nodes. */
  async crashLoop(options: CrashLoopOptions = {}): Promise<Moment> {
    refuseUnknown('crashLoop()', options, ['count']);
    const { runtime } = this;
    const { count } = options;
    if (count !== undefined && !(Number.isInteger(count) && count > 0))
      throw new InputError(`crashLoop() takes a count from 1, but got ${JSON.stringify(count)}.`);
    const fits = (pod: PodLife) =>
      count === undefined ? !hasEnded(pod) : pod.phase === 'Running' && isWorking(pod.node) && !pod.trouble;
    const found = () => this.lives.filter((pod) => pod.deletedAt === undefined && fits(pod));
    if (!(await runtime.until(() => found().length >= (count ?? 1), runtime.allowForPods(convergeMs(runtime)))))
      throw new InputError(`${this.title} has ${count ? `fewer than ${count} healthy running pods` : 'no pod'}.`);
    return crashPods(runtime, found().slice(0, count), count === undefined);
  }

  /** Deletes its pods, so that the scheduler must place new ones. Resolves once there are as many again. */
  async recreatePods(): Promise<void> {
    const { runtime, pods: old } = this;
    await Promise.all(old.map((pod) => pod.delete()));
    // A DaemonSet makes no pod for a node that it does not tolerate, so there may be fewer for good.
    const mayBeFewer = old.some(({ life }) => life.owner?.startsWith('DaemonSet/') ?? true);
    await runtime.until(
      () => this.pods.length >= old.length,
      runtime.allowForPods(mayBeFewer ? 3 * runtime.budgetMs : START_MS),
    );
  }
}
