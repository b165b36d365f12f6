import { belongsTo, type BudgetLife, hasEnded, type PodLife, type WorkloadLife } from './lives.js';
import type { NamespaceIndex } from './namespace-index.js';
import type { BudgetEntry, ObjectEntry, WorkloadEntry } from './object-entries.js';
import type { ObjectIndex } from './object-index.js';

const MADE_BY: Partial<Record<string, string>> = {
  ReplicaSet: 'Deployment',
  Job: 'CronJob',
  ReplicationController: 'DeploymentConfig',
};

/** The workloads and the disruption budgets of a timeline. A namespace that is left out is the scenario's first. */
export class WorkloadIndex {
  readonly #workloads = new Map<string, WorkloadLife>();
  readonly #budgets = new Map<string, BudgetLife>();
  readonly #byPod = new Map<PodLife, WorkloadLife>();
  /** The pods that an object owns, directly or not, by its UID. */
  readonly #dependents = new Map<string, Set<PodLife>>();
  /** The same by `namespace/Kind/name`. A pod stays listed under an owner that it has lost. */
  readonly #owned = new Map<string, Set<PodLife>>();

  constructor(
    private readonly objects: ObjectIndex,
    private readonly namespaces: NamespaceIndex,
    private readonly start: { namespace?: string; lacksReadiness?: true },
  ) {}

  /** In the order in which they were first seen. */
  get all(): WorkloadLife[] {
    return [...this.#workloads.values()];
  }

  get budgets(): BudgetLife[] {
    return [...this.#budgets.values()];
  }

  /** By `Kind/name`. A bare pod is `Pod/name`. */
  named(object: string, namespace = this.start.namespace): WorkloadLife | undefined {
    return this.#workloads.get(`${namespace ?? ''}/${object}`);
  }

  of(pod: PodLife): WorkloadLife {
    let workload = this.#byPod.get(pod);
    if (!workload) {
      workload = this.#workload(objectOf(pod), pod.namespace, pod.created.to);
      workload.pods.push(pod);
      this.#byPod.set(pod, workload);
      this.namespaces.saw(pod);
    }
    return workload;
  }

  /** Every pod that an object has had, also through a ReplicaSet or a Job. The object is given as `Kind/name`. */
  podsOf(object: string, namespace = this.start.namespace): PodLife[] {
    const owned = this.#owned.get(`${namespace ?? ''}/${object}`) ?? [];
    return [...owned].filter((pod) => belongsTo(pod, object, namespace));
  }

  /** The controlling owner of an object. Both are `Kind/name`. `hash` is that of a ReplicaSet's pods. */
  ownerOf(object: string, hash?: string, namespace = this.start.namespace): string | undefined {
    const seen = this.objects.at(this.objects.uidOf(object, namespace) ?? '');
    if (!seen) return guessOwner(object, (suffix) => suffix === hash);
    const owner = controllerOf(seen);
    return owner && `${owner.kind}/${owner.name}`;
  }

  /** Works out who owns a pod's owner, and so on, from what the history has shown so far. */
  findOwners(pod: PodLife, labels = pod.traits.labels): void {
    if (!pod.owner) return;
    pod.higherOwners = [];
    const met = new Set<string>();
    for (let uid = pod.ownerUid; uid !== undefined && !met.has(uid);) {
      met.add(uid);
      this.#dependents.set(uid, (this.#dependents.get(uid) ?? new Set<PodLife>()).add(pod));
      const owner = controllerOf(this.objects.at(uid));
      if (owner) pod.higherOwners.push(`${owner.kind}/${owner.name}`);
      uid = owner?.uid;
    }
    if (!this.objects.at(pod.ownerUid ?? '')) {
      // Logs do not show a pod's labels.
      const guess = guessOwner(pod.owner, (suffix) => !labels || suffix === labels['pod-template-hash']);
      if (guess) pod.higherOwners.push(guess);
    }
    for (const key of [pod.owner, ...pod.higherOwners].map((owner) => `${pod.namespace}/${owner}`))
      this.#owned.set(key, (this.#owned.get(key) ?? new Set<PodLife>()).add(pod));
  }

  /** Watches are not ordered with each other, so a pod may have been seen before its owner. */
  sawObject({ uid }: ObjectEntry, last?: ObjectEntry): void {
    const owner = controllerOf(this.objects.at(uid));
    // A pod stays with its workload when a deletion leaves its ReplicaSet an orphan.
    if (last && (!owner || owner.uid === controllerOf(last)?.uid)) return;
    for (const pod of this.#dependents.get(uid) ?? []) {
      const before = objectOf(pod);
      this.findOwners(pod);
      if (objectOf(pod) !== before) this.#move(pod);
    }
  }

  sawPod(pod: PodLife, ready: boolean, at: number): void {
    if (this.start.lacksReadiness && ready === pod.ready) return;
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
    if (budget.specs.push(entry) === 1) this.namespaces.saw(budget);
    this.#budgets.set(`${namespace}/${name}`, budget);
  }

  /** The scenario has deleted this object. Where it is not watched, nothing else shows that. */
  removed(object: string, at: number, namespace = this.start.namespace): void {
    const budget = this.budgets.find(
      (one) => one.namespace === namespace && object === `PodDisruptionBudget/${one.name}`,
    );
    const specs: (WorkloadEntry | BudgetEntry)[] = (budget ?? this.named(object, namespace))?.specs ?? [];
    const last = specs.at(-1);
    if (last) specs.push({ ...last, at, gone: true });
    for (const pod of this.named(object, namespace)?.pods ?? [])
      if (hasEnded(pod) && pod.deletedAt === undefined) pod.deletedByUsAt ??= at;
  }

  #move(pod: PodLife): void {
    const former = this.#byPod.get(pod);
    if (!former) return;
    this.#byPod.delete(pod);
    former.pods.splice(former.pods.indexOf(pod), 1);
    for (const workload of [former, this.of(pod)]) workload.readyCounts = readyCountsOf(workload.pods);
    if (former.pods.length + former.specs.length === 0)
      this.#workloads.delete(`${former.namespace}/${former.kind}/${former.name}`);
  }

  #workload(object: string, namespace: string, seenAt: number): WorkloadLife {
    let workload = this.named(object, namespace);
    if (!workload) {
      const slash = object.indexOf('/');
      const [kind, name] = [object.slice(0, slash), object.slice(slash + 1)];
      workload = { kind, name, namespace, seenAt, pods: [], readyCounts: [], specs: [] };
      this.#workloads.set(`${namespace}/${object}`, workload);
      this.namespaces.saw(workload);
    }
    return workload;
  }
}

function controllerOf(object?: ObjectEntry) {
  return object?.owners?.find(({ controller }) => controller);
}

/**
 * Only for an owner that the history does not show: logs lack it, or the user may not watch its kind. A workload
 * names its ReplicaSet, Job or ReplicationController after itself, and adds its pods' hash or a number.
 */
function guessOwner(object: string, isHash: (suffix: string) => boolean): string | undefined {
  const [, kind = '', name = '', suffix = ''] = /^(\w+)\/(.+)-([^-]+)$/.exec(object) ?? [];
  const maker = MADE_BY[kind];
  return maker && (kind === 'ReplicaSet' ? isHash(suffix) : /^\d+$/.test(suffix)) ? `${maker}/${name}` : undefined;
}

/** A ReplicaSet's owner stands for it. Each Job of a CronJob wants its own number of pods, so it stands for itself. */
function objectOf({ name, owner, higherOwners }: PodLife): string {
  return (owner?.startsWith('ReplicaSet/') ? higherOwners?.[0] : undefined) ?? owner ?? `Pod/${name}`;
}

/** Each change in the number of these pods that are ready. */
export function readyCountsOf(pods: readonly PodLife[]): WorkloadLife['readyCounts'] {
  let count = 0;
  return pods
    .flatMap(({ readiness }) => readiness)
    .sort((a, b) => a.at - b.at)
    .map(({ at, ready }) => ({ at, ready: (count += ready ? 1 : -1) }));
}
