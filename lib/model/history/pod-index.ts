import { isEvictingController } from './callers.js';
import type { ChangeTimes } from './change-times.js';
import type { AckEntry, ActionEntry, ConfirmEntry } from './entry.js';
import { type CallLife, type EvictionRequest, isWorking, LONG_AGO, type NodeLife, type PodLife } from './lives.js';
import type { NodeIndex } from './node-index.js';
import type { PodEntry } from './object-entries.js';
import type { Span } from './span.js';
import type { WorkloadIndex } from './workload-index.js';

function hasEvicted({ method, at, status, by }: CallLife, pod: PodLife): boolean {
  return isEvictingController(by) && method === 'DELETE' && status === 200 && at >= pod.created.to;
}

function isReportedReady({ reportedReadiness }: PodLife): boolean {
  return reportedReadiness.at(-1)?.ready ?? false;
}

/** The pods of a timeline. */
export class PodIndex {
  readonly byUid = new Map<string, PodLife>();
  /** By `namespace/name`. */
  readonly latestByName = new Map<string, PodLife>();
  /** How many entries changed a pod's tolerations, its labels or its node. */
  deadlineChanges = 0;
  /** By the id of their action. */
  readonly #unanswered = new Map<number, [PodLife, EvictionRequest]>();

  constructor(
    private readonly times: ChangeTimes,
    private readonly nodes: NodeIndex,
    private readonly workloads: WorkloadIndex,
    private readonly firstNamespace = '',
  ) {}

  acted(action: ActionEntry, callsAbout: (pod: PodLife) => readonly CallLife[]): void {
    if (action.verb === 'create')
      this.times.own.sent(`name ${action.namespace ?? this.firstNamespace}/${action.pod}`, action);
    if (action.verb === 'tolerate') this.times.own.sent(action.uid, action);
    const pod = 'uid' in action ? this.byUid.get(action.uid) : undefined;
    if (pod && action.verb === 'delete') pod.lastDeleteByUsAt = action.at;
    if (!pod || pod.deletedAt !== undefined) return;
    const isDeletion = action.verb === 'delete' || action.verb === 'evict';
    // The watch has yet to show it, but the controller has evicted the pod already.
    if (isDeletion && callsAbout(pod).some((call) => hasEvicted(call, pod))) return;

    if (action.verb === 'finish') pod.finishedByUsAt ??= action.at;
    if (isDeletion) pod.deletedByUsAt ??= action.at;
    if (action.verb !== 'evict') return;
    const request = { sentAt: action.at };
    pod.evictedByUsAt ??= action.at;
    pod.evictionRequests.push(request);
    this.#unanswered.set(action.id, [pod, request]);
  }

  answered({ id, at, refused, status }: AckEntry): void {
    const [pod, request] = this.#unanswered.get(id) ?? [];
    if (!pod || !request) return;
    this.#unanswered.delete(id);
    Object.assign(request, { answeredAt: at, refused, status });
    if (refused && pod.evictedByUsAt === request.sentAt) pod.evictedByUsAt = undefined;
    if (refused && pod.deletedByUsAt === request.sentAt) pod.deletedByUsAt = undefined;
  }

  confirmed({ uids, at }: ConfirmEntry): void {
    for (const pod of uids.flatMap((uid) => this.byUid.get(uid) ?? [])) {
      pod.confirmedAt = at;
      // It is still there, so a DELETE that the scenario sent did not take effect, and excuses nothing.
      if (pod.deletedAt === undefined) pod.deletedByUsAt = pod.evictedByUsAt = undefined;
    }
  }

  saw(entry: PodEntry): void {
    const known = this.byUid.get(entry.uid);
    const pod = known ?? this.#newPod(entry);
    pod.phase = entry.phase;
    if (entry.owner && entry.owner !== pod.owner) {
      [pod.owner, pod.ownerUid] = [entry.owner, entry.ownerUid];
      this.workloads.findOwners(pod, (entry.traits ?? pod.traits).labels);
    }
    pod.unschedulable = entry.unschedulable;
    pod.trouble = entry.trouble;
    if (entry.phase === 'Running') pod.runningAt ??= entry.at;
    if (entry.phase === 'Succeeded' || entry.phase === 'Failed') pod.endedAt ??= entry.at;
    if (entry.gone) pod.goneAt ??= entry.at;
    if (entry.finalizers ?? pod.finalizers)
      (pod.finalizers ??= []).push({ at: entry.at, names: entry.finalizers ?? [] });
    if (pod.deletedAt !== undefined) return;

    if (entry.traits && known && JSON.stringify(entry.traits.labels) !== JSON.stringify(pod.traits.labels)) {
      pod.relabelledAt = entry.at;
      (pod.formerLabels ??= []).push({ labels: pod.traits.labels, changed: this.times.foreign(entry.at, entry.from) });
      this.deadlineChanges += 1;
    }
    pod.traits = entry.traits ?? pod.traits;
    if (entry.tolerations) {
      const since = known
        ? (this.times.own.claim(pod.uid, entry.at, () => true) ?? this.times.foreign(entry.at, entry.from))
        : pod.created;
      pod.tolerations.push({ since, list: entry.tolerations });
      this.deadlineChanges += 1;
    }
    if (entry.node && !pod.node) {
      const seen = this.times.foreign(entry.at, entry.from);
      this.#bind(pod, entry.node, known ? { from: Math.max(seen.from, pod.created.from), to: seen.to } : pod.created);
    }
    pod.disruption = entry.disruption;
    if (entry.deleting ?? entry.gone) {
      pod.deletedAt = entry.at;
      pod.deleter = entry.deleter;
      pod.phaseWhenDeleted = entry.phase;
      pod.node?.pods.delete(pod);
      pod.node?.left.push(pod);
    }
    const ready = !!entry.ready && pod.deletedAt === undefined;
    if (ready !== isReportedReady(pod)) pod.reportedReadiness.push({ at: entry.at, ready });
    this.#updateReadiness(pod, entry.at);
  }

  /** A pod can keep its Ready condition on a node that has failed or was deleted, where it serves nobody. */
  nodeChanged({ pods }: NodeLife, at: number): void {
    for (const pod of pods) this.#updateReadiness(pod, at);
  }

  #updateReadiness(pod: PodLife, at: number): void {
    const node = this.nodes.byName.get(pod.node?.name ?? '');
    this.workloads.sawPod(pod, isReportedReady(pod) && (!node || isWorking(node)), at);
  }

  #newPod({ uid, pod: name, namespace, pinnedTo, phase, initial, owner, at, from }: PodEntry): PodLife {
    const key = `${namespace}/${name}`;
    const own = owner ? undefined : this.times.own.claim(`name ${key}`, at, () => true);
    const created = initial ? LONG_AGO : (own ?? this.times.foreign(at, from));
    const pod: PodLife = {
      uid,
      name,
      namespace,
      pinnedTo,
      phase,
      created,
      previous: this.latestByName.get(key),
      ours: !!own,
      initial: !!initial,
      ready: false,
      readiness: [],
      reportedReadiness: [],
      traits: {},
      evictionRequests: [],
      tolerations: [],
      taintIntervals: [],
    };
    this.byUid.set(uid, pod);
    this.latestByName.set(key, pod);
    return pod;
  }

  #bind(pod: PodLife, nodeName: string, bound: Span): void {
    const node = this.nodes.named(nodeName);
    pod.node = node;
    pod.bound = bound;
    node.pods.add(pod);
    this.deadlineChanges += 1;
    // The node and pod watches are not ordered with each other, so a taint just gone may yet have met this pod.
    const last = node.removed.findLastIndex((interval) => (interval.removed?.to ?? 0) < bound.from);
    pod.taintIntervals = [...node.removed.slice(last + 1), ...node.standing]
      .filter(({ taint }) => taint.effect === 'NoExecute')
      .sort((a, b) => a.arrivedIn - b.arrivedIn);
  }
}
