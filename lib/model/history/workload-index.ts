import type { BudgetLife, PodLife, WorkloadLife } from './lives.js';
import type { BudgetEntry, WorkloadEntry } from './object-entries.js';

const MADE_BY: Partial<Record<string, string>> = {
  ReplicaSet: 'Deployment',
  Job: 'CronJob',
  ReplicationController: 'DeploymentConfig',
};

/** The workloads and the disruption budgets of a timeline. */
export class WorkloadIndex {
  readonly #workloads = new Map<string, WorkloadLife>();
  readonly #budgets = new Map<string, BudgetLife>();
  readonly #byPod = new Map<PodLife, WorkloadLife>();
  /** What the scenario created itself, as `Kind/name`. */
  readonly #applied = new Set<string>();

  /** A scenario has one namespace, so a name is enough there. */
  constructor(
    private readonly hasNamespaces: boolean,
    private readonly areRecorded: boolean,
  ) {}

  /** In the order in which they were first seen. */
  get all(): WorkloadLife[] {
    return [...this.#workloads.values()];
  }

  get budgets(): BudgetLife[] {
    return [...this.#budgets.values()];
  }

  /** A scenario's workload, by `Kind/name`. A bare pod is `Pod/name`. */
  named(object: string): WorkloadLife | undefined {
    return this.#workloads.get(object);
  }

  of(pod: PodLife): WorkloadLife {
    let workload = this.#byPod.get(pod);
    if (!workload) {
      workload = this.#workload(objectOf(pod), pod.namespace, pod.created.to);
      workload.pods.push(pod);
      this.#byPod.set(pod, workload);
    }
    return workload;
  }

  /**
   * The workload that made this ReplicaSet, Job or ReplicationController, and named it after itself. No workload made
   * one that the scenario created, whatever its name is. A ReplicaSet's name ends with the `hash` of its pods.
   */
  ownerOf(object: string, hash?: string): string | undefined {
    const [, kind = '', name = '', suffix = ''] = /^(\w+)\/(.+)-([^-]+)$/.exec(object) ?? [];
    const isMade = kind === 'ReplicaSet' ? suffix === hash || !this.areRecorded : /^\d+$/.test(suffix);
    const maker = MADE_BY[kind];
    return maker && isMade && !this.#applied.has(object) ? `${maker}/${name}` : undefined;
  }

  applied(object: string): void {
    this.#applied.add(object);
  }

  sawPod(pod: PodLife, ready: boolean, at: number): void {
    if (!this.areRecorded && ready === pod.ready) return;
    const { readyCounts } = this.of(pod);
    if (ready === pod.ready) return;
    pod.ready = ready;
    pod.readiness.push({ at, ready });
    readyCounts.push({ at, ready: (readyCounts.at(-1)?.ready ?? 0) + (ready ? 1 : -1) });
  }

  sawWorkload(entry: WorkloadEntry): void {
    this.#workload(entry.object, entry.namespace, entry.at).specs.push(entry);
  }

  sawBudget(entry: BudgetEntry): void {
    const { name, namespace } = entry;
    const budget = this.#budgets.get(`${namespace}/${name}`) ?? { name, namespace, specs: [] };
    budget.specs.push(entry);
    this.#budgets.set(`${namespace}/${name}`, budget);
  }

  /** The scenario has deleted this object. Where it is not watched, nothing else shows that. */
  removed(object: string, at: number): void {
    const budget = this.budgets.find(({ name }) => object === `PodDisruptionBudget/${name}`);
    const specs: (WorkloadEntry | BudgetEntry)[] = (budget ?? this.named(object))?.specs ?? [];
    const last = specs.at(-1);
    if (last) specs.push({ ...last, at, gone: true });
  }

  #workload(object: string, namespace: string, seenAt: number): WorkloadLife {
    const key = this.hasNamespaces ? `${namespace}/${object}` : object;
    let workload = this.#workloads.get(key);
    if (!workload) {
      const slash = object.indexOf('/');
      const [kind, name] = [object.slice(0, slash), object.slice(slash + 1)];
      workload = { kind, name, namespace, seenAt, pods: [], readyCounts: [], specs: [] };
      this.#workloads.set(key, workload);
    }
    return workload;
  }
}

/** A Deployment stands for its ReplicaSets. Each Job of a CronJob wants its own number of pods, so it stands for itself. */
function objectOf({ name, owner, ownersOwner }: PodLife): string {
  return ownersOwner?.startsWith('Deployment/') ? ownersOwner : (owner ?? `Pod/${name}`);
}
