import { startTimesOf, stopMsOf } from '../../input/pod-times.js';
import type { Pod } from '../../kube/objects.js';
import type { Recording } from '../../kube/recorder/recording.js';
import { Delays } from '../../model/history/delays.js';
import type { PodLife } from '../../model/history/lives.js';
import { LEAST_START_MS } from '../../model/history/kubelet-waits.js';

/** When a pod runs and when it is ready, on the harness's clock. A stall may put both off. */
export type Start = () => { runningAt: number; readyAt: number };

/** A pod that starts at once is still never running, or never ready, if its spec says so. */
export function startAtOnce({ spec }: Pod): Start {
  const { runningMs, readyMs } = startTimesOf(spec);
  const at = (ms: number) => (ms === Infinity ? Infinity : -Infinity);
  return () => ({ runningAt: at(runningMs), readyAt: at(readyMs) });
}

/** A pod whose time has come looks this often whether a step is still under way, and waits this long for it at most. */
const LOOK_MS = 50;
const MOST_BUDGETS = 5;

/** A real pod is Terminating for at least this long. An operator that reads its cache would miss one that went at once. */
const LEAST_STOP_MS = 500;

interface Paced {
  pace?: Pace;
  sync: () => void;
}

/** How long the simulated kubelets of one scenario take over each pod. It records each time that they wait. */
export class Pace {
  readonly #kubelets: Paced[] = [];
  readonly #underWay = new Set<{ counts: () => boolean }>();
  readonly #held = new Set<string>();
  readonly #crashing: ((pod: PodLife) => boolean)[] = [];

  constructor(
    private readonly recording: Recording,
    /** What the time scale makes of a length, with a fixed one added. */
    readonly scaled: (writtenMs: number, fixedMs?: number) => number,
  ) {}

  add(kubelet: Paced): void {
    kubelet.pace = this;
    this.#kubelets.push(kubelet);
  }

  /**
   * For a part of a step that waits only for the control plane to answer. No pod finishes its start meanwhile, so that
   * steps which follow each other at once do so on a busy machine too. `counts` can leave out a part of that time.
   */
  async inNoTime<T>(work: () => Promise<T>, counts = () => true): Promise<T> {
    const part = { counts };
    this.#underWay.add(part);
    try {
      return await work();
    } finally {
      this.#underWay.delete(part);
    }
  }

  /** The pod of this UID stays Terminating until `work` is done. */
  async keeping<T>(uid: string, work: () => Promise<T>): Promise<T> {
    this.#held.add(uid);
    return work().finally(() => this.#held.delete(uid));
  }

  /** From now on, the containers of the pods that this picks crash whenever they start. */
  crash(picks: (pod: PodLife) => boolean): void {
    this.#crashing.push(picks);
    for (const kubelet of this.#kubelets) kubelet.sync();
  }

  /** For a pod whose containers are started now, or started again. */
  start(pod: Pod): Start {
    const { recording, scaled } = this;
    const { timeline } = recording;
    const life = timeline.pods.get(pod.metadata.uid);
    const isRestart = pod.status?.phase === 'Running';
    if (!life || timeline.end || !(isRestart || timeline.kubelets.takesItsTime(life))) return startAtOnce(pod);
    const { runningMs, readyMs } = startTimesOf(isRestart ? { containers: pod.spec?.containers } : pod.spec);
    // Nothing replaces a bare pod, so it is in no race with the next eviction.
    const leastMs = isRestart || (!life.owner && readyMs === 0) ? 0 : LEAST_START_MS;
    const waitMs = [readyMs, runningMs].find(Number.isFinite) ?? 0;
    if (leastMs + waitMs === 0) return startAtOnce(pod);

    const lengths = { ms: scaled(waitMs, leastMs), realMs: leastMs + waitMs };
    const from = recording.record({ type: 'kubelet', uid: life.uid, work: 'start', ...lengths });
    const [toRunMs, toBeReadyMs] = [runningMs, readyMs].map((ms) => (ms === Infinity ? ms : scaled(ms, leastMs)));
    return () => {
      const [present, mostMs] = [recording.now(), MOST_BUDGETS * timeline.start.lagBudgetMs];
      // A stall holds up the next eviction too, and must not let the pod overtake that.
      const earliest = Delays.ofStalls(timeline).after(from, scaled(0, leastMs));
      const heldUntil = this.#isStepUnderWay() ? present + LOOK_MS : -Infinity;
      const at = (ms = 0) => recording.clockAt(Math.max(earliest, from + ms, Math.min(heldUntil, from + ms + mostMs)));
      return { runningAt: isRestart ? -Infinity : at(toRunMs), readyAt: at(toBeReadyMs) };
    };
  }

  /** When a running pod that is being deleted has stopped. Ask again when its grace period is cut. */
  stop({ spec, metadata }: Pod): number {
    const { recording } = this;
    const life = recording.timeline.pods.get(metadata.uid);
    if (recording.timeline.end) return -Infinity;
    const realMs = stopMsOf(spec, metadata.deletionGracePeriodSeconds);
    if (life && realMs < (life.stop?.realMs ?? Infinity) && (realMs > 0 || life.stop))
      recording.record({ type: 'kubelet', uid: life.uid, work: 'stop', ms: this.scaled(realMs), realMs });
    if (this.#held.has(metadata.uid)) return recording.clockAt(recording.now() + LOOK_MS / 2);
    if (life?.stop) return recording.clockAt(life.stop.to);
    const { operators = [], lagBudgetMs } = recording.timeline.start;
    if (life?.deletedAt === undefined || operators.length === 0 || !metadata.deletionGracePeriodSeconds)
      return -Infinity;
    return recording.clockAt(life.deletedAt + Math.min(LEAST_STOP_MS, lagBudgetMs / 4));
  }

  crashes({ metadata }: Pod): boolean {
    const life = this.recording.timeline.pods.get(metadata.uid);
    return !!life && this.#crashing.some((picks) => picks(life));
  }

  #isStepUnderWay(): boolean {
    for (const { counts } of this.#underWay) if (counts()) return true;
    return false;
  }
}
