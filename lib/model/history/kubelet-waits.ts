import type { ActionEntry, KubeletEntry } from './entry.js';
import { areOfSeveralRevisions, livePodsOf, type PodLife, type WorkloadLife } from './lives.js';
import type { Span } from './span.js';
import type { WorkloadIndex } from './workload-index.js';

/**
 * About the least that a real kubelet takes from a pod's binding to its being ready, with the image at hand. It is no
 * whole second, so that it ties with no wait and no preStop hook. No time scale changes it.
 */
export const LEAST_START_MS = 700;

/** The attach/detach controller looks after half a second whether a volume is detached, and the same when it attaches. */
const VOLUME_MOVE_MS = 1500;

/** These only set a scenario up. If a pod goes because of one, that still disturbs its own workload. */
const SETTING_UP: ActionEntry['verb'][] = ['create', 'apply', 'touch', 'tolerate', 'finish', 'remove', 'cordon'];

/** The times in which kubelets wait for a pod's probes and hooks, and controllers for its `minReadySeconds`. */
export class KubeletWaits {
  /** In order, and without overlaps. A workload that loops adds no more to them. */
  readonly spans: Span[] = [];
  #hasPods = false;
  #isDisturbed = false;
  readonly #disturbed = new Set<WorkloadLife>();
  #lastStepAt = 0;
  /** How many pods each workload has both made and lost by itself since the last step. */
  readonly #turnover = new Map<WorkloadLife, number>();

  readonly #startedOnRealNodes = new Set<PodLife>();

  constructor(
    private readonly workloads: WorkloadIndex,
    /** Is told by how much the spans have grown. */
    private readonly onLonger: (ms: number) => void,
  ) {}

  /** Pods from before the first disturbance start at once, as they stand for pods that have run for a long time. */
  takesItsTime(pod: PodLife): boolean {
    const workload = this.workloads.of(pod);
    const isOfRollout = pod.owner !== workload.pods[0]?.owner;
    return this.#isDisturbed || this.#disturbed.has(workload) || isOfRollout;
  }

  acted({ verb, at }: ActionEntry): void {
    // A taint on nodes that have had no pod yet only prepares them.
    if (this.#hasPods && !SETTING_UP.includes(verb)) this.#isDisturbed = true;
    // A drain repeats its requests for as long as they are refused.
    if (verb === 'evict') return;
    this.#lastStepAt = at;
    this.#turnover.clear();
  }

  sawPod(pod: PodLife, wasDeleted: boolean, at: number): void {
    this.#hasPods = true;
    if (wasDeleted) return;
    if (pod.node && !pod.node.simulated) this.#sawOnRealNode(pod, at);
    else if (pod.traits.claims && pod.bound?.to === at) this.#add(pod, at, at + VOLUME_MOVE_MS);
    if (pod.ready && pod.readiness.at(-1)?.at === at) this.#sawReady(pod, at);
    if (pod.deletedAt === undefined && pod.endedAt !== at) return;
    const workload = this.workloads.of(pod);
    // That is what a Job's pod is for.
    if (pod.phase === 'Succeeded' && workload.kind === 'Job') return;
    this.#disturbed.add(workload);
    if (pod.created.to > this.#lastStepAt && pod.deletedByUsAt === undefined)
      this.#turnover.set(workload, (this.#turnover.get(workload) ?? 0) + 1);
  }

  saw(pod: PodLife, { work, at, ms, realMs }: KubeletEntry): void {
    // A shorter grace period counts from the first deletion.
    const from = (work === 'stop' ? pod.stop?.from : undefined) ?? at;
    pod[work] = { from, to: Math.max(at, from + ms), realMs };
    this.#add(pod, at, from + ms);
  }

  /** Whether a workload goes on losing the pods that it makes. */
  loops(workload: WorkloadLife): boolean {
    return (this.#turnover.get(workload) ?? 0) > 1;
  }

  #sawReady(pod: PodLife, at: number): void {
    const workload = this.workloads.of(pod);
    const { minReadySeconds } = workload.specs.at(-1) ?? {};
    if (!minReadySeconds || !goesOnInTurns(workload)) return;
    // The controller counts in whole seconds. If it looks a moment too soon, it waits for the whole time again.
    pod.nextTurn = { from: at + 1000 * (minReadySeconds - 1), to: at + 1000 * (2 * minReadySeconds + 1) };
    this.#add(pod, at, pod.nextTurn.to);
  }

  /** A real kubelet does not say how long it will wait, so this is the longest that a healthy pod's spec suggests. */
  #sawOnRealNode(pod: PodLife, at: number): void {
    const { longestStartMs = 0, preStop, gracePeriodSeconds = 0 } = pod.traits;
    if (pod.deletedAt !== undefined) this.#add(pod, at, at + (preStop ? 1000 * gracePeriodSeconds : 0));
    else if (!pod.initial && !this.#startedOnRealNodes.has(pod)) this.#add(pod, at, at + longestStartMs);
    this.#startedOnRealNodes.add(pod);
  }

  #add(pod: PodLife, from: number, to: number): void {
    const last = this.spans.at(-1);
    const addedMs = to - Math.max(from, last?.to ?? from);
    if (to <= from || addedMs <= 0 || this.loops(this.workloads.of(pod))) return;
    this.onLonger(addedMs);
    if (last && last.to >= from) last.to = to;
    else this.spans.push({ from, to });
  }
}

/** A rollout, and a StatefulSet that lacks a pod, go on only when the last pod is available. */
export function goesOnInTurns(workload: WorkloadLife): boolean {
  const [{ kind, specs }, live] = [workload, livePodsOf(workload)];
  return areOfSeveralRevisions(live) || (kind === 'StatefulSet' && live.length < (specs.at(-1)?.replicas ?? 0));
}
