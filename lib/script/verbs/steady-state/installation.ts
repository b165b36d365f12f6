import { type HookPhase, hookOf } from '../../../input/hooks.js';
import { valueAt } from '../../../input/json.js';
import { groupOf, isA, titleOf } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import type { Wanted } from '../../../install/sort-out.js';
import { groupBy } from '../../../support/group-by.js';
import { InputError } from '../../../support/input-error.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import type { TestPod } from '../pod.js';
import { Workload } from '../workload.js';
import type { Autoscalers } from './autoscalers.js';
import { untilBudgetsCount } from './budgets.js';
import { markedToFinish, remove, type Task, toInstall, untilFinished } from './finishing.js';

export type Created = Map<Wanted, TestPod | Workload | undefined>;

interface Means {
  autoscalers: Autoscalers;
  /** Creates objects in an order that works. */
  create: (some: readonly Wanted[]) => Promise<Created>;
  /** Waits for the pods of objects that are no hooks. */
  untilStarted: (created: Created) => Promise<void>;
  /** A hook or a CronJob that cannot start is an error. */
  waits: boolean;
}

/** Helm creates these before any hook, or else a cluster has them before the install. */
const BEFORE_HOOKS = `CustomResourceDefinition Namespace PriorityClass RuntimeClass StorageClass CSIDriver
  PersistentVolume`.split(/\s+/);

const AS_PRE_INSTALL = "It is a hook that runs before the chart's other objects are created.";

/** One install, up to the state that a cluster is in some time later. */
export class Installation {
  readonly #created: Created = new Map();
  /** The hooks that have been created and not deleted, by their name. */
  readonly #standing = new Map<string, Wanted>();

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly wanted: readonly Wanted[],
    private readonly means: Means,
  ) {}

  async run(): Promise<Created> {
    const { autoscalers, untilStarted, waits } = this.means;
    const [{ timeline }, began] = [this.runtime, this.runtime.now()];
    const isFirst = ({ object }: Wanted) => isA(object, ...BEFORE_HOOKS) && !hookOf(object);
    const first = this.#hooksOf('pre').length > 0 ? this.wanted.filter(isFirst) : [];
    await this.#create(first);
    await this.#runHooks('pre');
    const rest = await this.#create(this.wanted.filter((one) => !hookOf(one.object) && !this.#created.has(one)));
    // Real pods may wait for a hook's work. Simulated ones do not, so they get their nodes first in every run.
    if (this.runtime.hasRealNodes) await this.#runHooks('post');
    await autoscalers.untilScaled(
      [...rest.values()].filter((made) => made instanceof Workload),
      waits,
    );
    await untilStarted(rest);
    if (!this.runtime.hasRealNodes) await this.#runHooks('post');
    await this.#runCronJobs(rest);
    const left = [...timeline.pods.values()].filter(({ endedAt, deletedAt }) => (endedAt ?? deletedAt ?? -1) >= began);
    await untilBudgetsCount(this.runtime, new Set(left));
    return this.#created;
  }

  async #create(some: readonly Wanted[]): Promise<Created> {
    // A hook gives way to a later object of its name.
    await this.#removeHooks(some.flatMap(({ object }) => this.#standing.get(keyOf(object)) ?? []));
    const sent = new Map(some.map((one) => [one, { ...one, object: toInstall(one.object) }]));
    const answers = await this.means.create([...sent.values()]);
    const created: Created = new Map([...sent].map(([one, copy]) => [one, answers.get(copy)]));
    for (const [one, made] of created) {
      this.#created.set(one, made);
      if (hookOf(one.object)) this.#standing.set(keyOf(one.object), one);
    }
    return created;
  }

  #hooksOf(phase: HookPhase): Wanted[] {
    return this.wanted.filter(({ object }) => hookOf(object)?.phases.includes(phase));
  }

  /** As Helm does: by weight, and then by name. It deletes nothing until all have succeeded. */
  async #runHooks(phase: HookPhase): Promise<void> {
    const hooks = this.#hooksOf(phase).sort((a, b) => titleOf(a.object).localeCompare(titleOf(b.object)));
    const byWeight = [...groupBy(hooks, ({ object }) => hookOf(object)?.weight ?? 0)].sort(([a], [b]) => a - b);
    const runs = ({ object }: Wanted) => isA(object, 'Job', 'Pod');
    const isStanding = (one: Wanted) => this.#standing.get(keyOf(one.object)) === one;
    const pending = new Set<Wanted>();
    for (const [, alike] of byWeight) {
      await this.#create(alike.filter((one) => !runs(one) && !isStanding(one)));
      for (const hook of alike.filter(runs)) if (!(await this.#runHook(hook, phase))) pending.add(hook);
    }
    // What is left Pending may start later, and then needs its ServiceAccount.
    if (pending.size === 0) await this.#removeHooks(hooks.filter(({ object }) => hookOf(object)?.isRemoved));
  }

  /** Answers whether it has ended. */
  async #runHook(hook: Wanted, phase: HookPhase): Promise<boolean> {
    const { object: manifest } = hook;
    const made = (await this.#create([hook])).get(hook);
    if (!made) return true;
    const task = { made, manifest, title: `The hook ${titleOf(manifest)}`, mustSucceed: true };
    const pending = await untilFinished(this.runtime, [task], this.means.waits).catch((error: unknown) => {
      const lacksObject = error instanceof InputError && phase === 'pre' && error.message.includes('not found');
      throw lacksObject ? new InputError(`${error.message} ${AS_PRE_INSTALL}`) : error;
    });
    if (pending.length > 0) this.runtime.note(`${task.title} has not run yet, and the install went on without it.`);
    return pending.length === 0;
  }

  async #removeHooks(hooks: readonly Wanted[]): Promise<void> {
    for (const { object } of hooks) this.#standing.delete(keyOf(object));
    await remove(
      this.runtime,
      hooks.flatMap((hook) => this.#created.get(hook) ?? []),
    );
  }

  async #runCronJobs(created: Created): Promise<void> {
    const runs = [...created].flatMap(([{ object }, made]) =>
      made instanceof Workload && isA(object, 'CronJob') && valueAt(object, ['spec', 'suspend']) !== true
        ? { object: jobOf(object, made.created), isClusterWide: false, isOwnKind: false, cronJob: object }
        : [],
    );
    const jobs = await this.means.create(runs);
    const tasks = runs.flatMap((run): (Task & { isKept: boolean })[] => {
      const [made, { object: manifest, cronJob }] = [jobs.get(run), run];
      const isKept = valueAt(cronJob, ['spec', 'successfulJobsHistoryLimit']) !== 0;
      return made ? [{ made, manifest, title: `The run of ${titleOf(cronJob)}`, mustSucceed: false, isKept }] : [];
    });
    const pending = new Set(await untilFinished(this.runtime, tasks, this.means.waits));
    await remove(
      this.runtime,
      tasks.flatMap((task) => (task.isKept || pending.has(task) ? [] : task.made)),
    );
  }
}

function keyOf(object: KubeObject): string {
  return `${object.metadata?.namespace ?? ''} ${groupOf(object)} ${titleOf(object)}`;
}

/** The Job that its controller would make. `served` is the CronJob as the server has it. */
function jobOf(cronJob: KubeObject, served: KubeObject): KubeObject {
  const { apiVersion, kind, metadata: { name = '', uid = '' } = {} } = served;
  const { metadata, spec } = valueAt(cronJob, ['spec', 'jobTemplate']) as Partial<KubeObject>;
  return markedToFinish({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      ...metadata,
      name: `${name}-first-run`,
      namespace: cronJob.metadata?.namespace,
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    },
    spec,
  });
}
