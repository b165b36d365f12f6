import { scaled, type Scaling, scalingOf } from '../../../input/autoscalers.js';
import { groupOf, isA, isKubernetesOwn } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { ignoring } from '../../../kube/client/api-error.js';
import { livePodsOf } from '../../../model/history/lives.js';
import { availabilityOf } from '../../../model/workloads/availability.js';
import { inWords } from '../../../support/duration.js';
import { groupBy } from '../../../support/group-by.js';
import { InputError } from '../../../support/input-error.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { START_MS, untilWorkloadsStart } from '../../runtime/until-started.js';
import type { Workload } from '../workload.js';

const SCALABLE = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'];
/** By default the controller looks at an autoscaler every 15 s. */
const SCALING_MS = 45_000;

type Autoscaler = Scaling & { title: string };

/** A scenario's HorizontalPodAutoscalers and the workloads that they scale. Either may be created first. */
export class Autoscalers {
  readonly #autoscalers = new Map<string, Workload>();
  readonly #targets = new Map<string, Workload>();

  constructor(private readonly runtime: ScenarioRuntime) {}

  /** Waits until each workload that these new objects bear on is within its limits. With `waits`, its pods run too. */
  async untilScaled(created: readonly Workload[], waits: boolean): Promise<void> {
    const { runtime } = this;
    for (const one of created) {
      if (scalingOf(one.created)) this.#autoscalers.set(keyOf(one.created), one);
      if (isA(one.created, ...SCALABLE)) this.#targets.set(keyOf(one.created), one);
    }
    const fresh = new Set(created);
    const pairs = await Promise.all([...this.#autoscalers.values()].map((one) => this.#pair(one, fresh)));
    const byTarget = [...groupBy(pairs.flat(), ({ target }) => target)];
    const deadline = runtime.allow(SCALING_MS);
    for (const [target, autoscalers] of byTarget) await this.#untilWithinLimits(target, autoscalers, deadline);

    const starting = byTarget.map(([target]) => {
      const { kind, name, created: served } = target;
      const former = new Set(target.lives.filter(({ deletedAt }) => deletedAt !== undefined));
      return {
        kind,
        name,
        created: served,
        get lives() {
          return target.lives.filter((pod) => !former.has(pod));
        },
      };
    });
    if (waits) await untilWorkloadsStart(runtime, starting, -Infinity);
  }

  /** An autoscaler with its target, if one of them is new and the controller can scale it. */
  async #pair(autoscaler: Workload, fresh: ReadonlySet<Workload>): Promise<(Autoscaler & { target: Workload })[]> {
    const { runtime } = this;
    const { created, title } = autoscaler;
    const { apiVersion, kind, name } = (scalingOf(created) as Scaling).reference;
    const target = this.#targets.get(keyOf({ apiVersion, kind, metadata: { ...created.metadata, name } }));
    const isNew = fresh.has(autoscaler);
    if (!target || groupOf(target.created) !== groupOf({ apiVersion })) {
      const why = target ? `has the apiVersion ${target.created.apiVersion}` : 'has not been created so far';
      // Before the first workload, the steps are sure to go on.
      if (this.#targets.size > 0 && isKubernetesOwn({ apiVersion, kind }) && !runtime.hasOperatorPods)
        runtime.note(`${title} scales nothing: its target, ${kind} ${name}, ${why}.`);
      return [];
    }
    if (!isNew && !fresh.has(target)) return [];
    // A step may have changed or deleted it.
    const current = isNew ? created : await autoscaler.read().catch(ignoring(404));
    const scaling = current && scalingOf(current);
    return scaling ? [{ ...scaling, title, target }] : [];
  }

  async #untilWithinLimits(target: Workload, autoscalers: Autoscaler[], deadline: () => number): Promise<void> {
    const { runtime } = this;
    const titles = autoscalers.map(({ title }) => title).join(' and ');
    const limits = {
      least: Math.max(...autoscalers.map(({ least }) => least)),
      most: Math.min(...autoscalers.map(({ most }) => most)),
    };
    if (limits.least > limits.most)
      throw new InputError(`${target.title} never settles: ${titles} scale it up and down in turn. Remove one.`);
    const workload = runtime.timeline.workloads.named(
      `${target.kind}/${target.name}`,
      target.created.metadata?.namespace,
    );
    if (!workload) return;
    const replicas = () => availabilityOf(workload, runtime.timeline).wanted ?? 0;
    if (!(await runtime.until(() => replicas() === scaled(replicas(), limits), deadline)))
      throw new InputError(
        `${titles} did not scale ${target.title} from ${replicas()} to ${scaled(replicas(), limits)} pods in ${inWords(SCALING_MS)}. Check that the cluster runs the controller for autoscalers.`,
      );
    await runtime.until(() => livePodsOf(workload).length <= limits.most, runtime.allow(START_MS));
  }
}

function keyOf({ kind, metadata }: KubeObject): string {
  return `${metadata?.namespace ?? ''}/${kind}/${metadata?.name ?? ''}`;
}
