import { outcomesOf } from '../../model/checks.js';
import { within } from '../../model/history/span.js';
import { PROMPT_MS } from '../../model/rules/deadlines/backlog.js';
import { partsOf } from '../../model/rules/deadlines/combined.js';
import { controllerWithReason } from '../../model/rules/deadlines/evictors.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';
import { isWrong, type PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { mayWaitUntil, mostPodsAhead, waitOf } from '../../model/rules/deadlines/unseen-backlog.js';
import { violationOf } from '../../model/rules/deadlines/violations.js';
import { dueWindowsCloseAt } from '../../model/settling.js';
import { sleep } from '../../support/clock.js';
import type { Api } from '../client/api.js';
import type { Pod } from '../objects.js';
import { LONGEST_WAIT_MS, NeighbourBacklog } from './neighbour-backlog.js';
import { stateOfPod } from './pod-state.js';
import type { Recorder } from './recorder.js';
import type { Recording } from './recording.js';

const LOOK_EVERY_MS = 250;

/**
 * The pods of one namespace wait in the same queues as all others. For a watch of that namespace, this counts the
 * other pods where the user may read them, and keeps their backlog from being taken for lateness. It records only counts.
 */
export class OtherNamespaces {
  /** Set if the user may read their pods. */
  #backlog?: NeighbourBacklog;
  /** How long a backlog of the taint controller may show no eviction, as the nodes are when the time is up. */
  #unseenMs?: number;
  /** When the controller gave each pod of the namespace its condition. */
  readonly #markedAt = new Map<string, number>();
  readonly #deleting = new Set<string>();
  /** The deletions that may be the work of an evictor with no recorded backlog, each with the reason that it gives. */
  readonly #deletions: { at: number; reason?: string }[] = [];

  constructor(
    private readonly api: Api,
    private readonly recorder: Recorder,
    private readonly recording: Recording,
    private readonly namespace: string,
  ) {
    recorder.listeners.pods.add((pod) => {
      const { uid, disruption } = stateOfPod(pod);
      if (disruption === nodeTaints.reason && !this.#markedAt.has(uid)) this.#markedAt.set(uid, recording.now());
    });
  }

  /** Needs the permission to list and watch the pods of all namespaces. */
  async follow(): Promise<void> {
    const { api, recorder, namespace } = this;
    const backlog = new NeighbourBacklog(api, recorder.nodes, {
      isOurs: (other) => other === namespace,
      onGrowth: (from, pods) => recorder.stalled('backlog', from, pods),
    });
    await recorder.followOtherPods((pod, gone) => {
      backlog.sawPod(pod, gone);
      this.#sawPod(pod, gone);
    });
    this.#backlog = backlog;
  }

  /** Watches on while a pod is overdue and a backlog may still be the reason, if the wait can settle that. */
  async untilDecided(signal: AbortSignal): Promise<void> {
    const { recording } = this;
    const { timeline } = recording;
    const latest = recording.now() + LONGEST_WAIT_MS;
    const isAwaited = (at: number) => at >= timeline.now && at <= latest;
    // The pods that fall due from now on are not awaited.
    const cutoffAt = timeline.cutoffAt ?? recording.now();
    while ((timeline.now = recording.now()) < latest) {
      const parts = outcomesOf(timeline).flatMap(partsOf);
      const late = parts.filter((part) => (waitOf(part, timeline)?.from ?? Infinity) <= cutoffAt);
      // This is asked also after Ctrl-C, since the verdict depends on it.
      if (late.length > 0) this.#unseenMs ??= await this.#backlog?.mayStayUnseenMs().catch(() => Infinity);
      const times = late
        .filter(({ kind, evictor }) => kind === 'never' || (this.#backlog && evictor.hasRecordedBacklog))
        .map((part) => this.#mayWaitUntil(part, parts));
      const hadBacklog = timeline.stalls.some(({ source }) => source === 'backlog');
      if (![...times, hadBacklog ? dueWindowsCloseAt(timeline) : -Infinity].some(isAwaited)) return;
      await sleep(LOOK_EVERY_MS, signal);
    }
  }

  /** Takes the blame from each late or lost pod that may have waited in a backlog which the history does not have. */
  recordDoubts(): void {
    const { recording } = this;
    const { timeline } = recording;
    timeline.now = recording.now();
    const outcomes = outcomesOf(timeline);
    const parts = outcomes.flatMap(partsOf);
    const mayHaveWaited = (part: PodOutcome) =>
      (waitOf(part, timeline)?.to ?? Infinity) <= this.#mayWaitUntil(part, parts);
    for (const outcome of outcomes.filter(isWrong)) {
      if (!partsOf(outcome).filter(isWrong).every(mayHaveWaited)) continue;
      const { message } = violationOf(outcome, timeline);
      const advice = this.#backlog
        ? outcome.evictor.hasRecordedBacklog
          ? 'watch for longer'
          : 'leave out -n'
        : 'let this user list and watch the pods of all namespaces';
      const reason = `a backlog of other namespaces' pods may account for this: ${message}. To judge it, ${advice}`;
      recording.record({ type: 'unproven', uid: outcome.pod.uid, reason });
    }
  }

  #mayWaitUntil(part: PodOutcome, parts: readonly PodOutcome[]): number {
    const { recording } = this;
    const { timeline } = recording;
    const [{ evictor }, wait] = [part, waitOf(part, timeline)];
    if (!wait) return -Infinity;
    // It sends the DELETE straight after the condition, so a condition that came at once shows that there was no queue.
    const wasMarkedAtOnce = (this.#markedAt.get(part.pod.uid) ?? Infinity) <= wait.from + PROMPT_MS;
    if (!this.#backlog && evictor === nodeTaints && wasMarkedAtOnce && part.allowed?.due.from !== -Infinity)
      return -Infinity;
    if (!this.#backlog) return mayWaitUntil(part, mostPodsAhead(part, parts, timeline));
    if (!evictor.hasRecordedBacklog) {
      // Its turn may have been the first of many.
      const around = { from: wait.from, to: 2 * wait.to - wait.from };
      const ahead = this.#deletions.filter(({ at, reason }) => reason === evictor.reason && within(around, at));
      return mayWaitUntil(part, ahead.length);
    }
    // The history has the whole of a backlog once that is over.
    const { earliestStart, overAt } = this.#backlog;
    const showsBy = part.at + (this.#unseenMs ?? Infinity);
    const until = Math.max(
      recording.timeOf(earliestStart) <= showsBy ? recording.timeOf(overAt) : -Infinity,
      part.evictedAt === undefined ? showsBy : -Infinity,
    );
    return until > timeline.now ? until : -Infinity;
  }

  #sawPod(pod: Pod, gone: boolean): void {
    const { uid, node = '', deleting, disruption } = stateOfPod(pod);
    const isNew = (gone || deleting) && !this.#deleting.has(uid);
    if (gone) this.#deleting.delete(uid);
    else if (deleting) this.#deleting.add(uid);
    if (!isNew) return;
    const controller = controllerWithReason(disruption);
    if (controller && !controller.hasRecordedBacklog)
      this.#deletions.push({ at: this.recording.now(), reason: controller.reason });
    else if (this.recorder.nodes.get(node)?.state.taints.length) this.#deletions.push({ at: this.recording.now() });
  }
}
