import type { NodeLife, PodLife } from '../../model/history/lives.js';
import { firstFew } from '../../support/first-few.js';
import { currentPlace } from '../../script/runtime/conclude.js';
import type { Meeting } from '../../script/runtime/coverage.js';
import { PlaceAgain } from '../../script/runtime/reach.js';
import type { ScenarioRuntime } from '../../script/runtime/runtime.js';
import type { Target } from './targets.js';

/** For each node that a pod could be on. So many tries all miss by chance once in 8,000 times, or once in 20. */
const TRIES = { simulated: 9, real: 3 };

/** Which workloads the disturbances of one attempt have met, and what is left for another attempt. */
export class Meetings {
  readonly #met = new Set<string>();
  /** The pods that no disturbance has met so far, and that another attempt is about. */
  readonly #missed = new Map<string, readonly PodLife[]>();

  constructor(
    private readonly runtime: ScenarioRuntime,
    /** The scheduler then goes by the room on each node, and not by chance alone. */
    private readonly nodesHaveSizes: boolean,
  ) {}

  /** Whether no attempt has yet met this target with the step of this index. */
  isOpen(index: number, target: Target): boolean {
    return !this.runtime.reach.coverage?.isMet(meetingOf(index, target));
  }

  /** Whether these are pods of workloads that were all missed by chance. */
  wereMissed(pods: readonly PodLife[]): boolean {
    const missed = new Set([...this.#missed.values()].flat());
    return pods.length > 0 && pods.every((pod) => missed.has(pod));
  }

  /** The step is about to disturb these nodes. `isChosen` says that it names them by the pods that they run. */
  record(index: number, nodes: readonly NodeLife[], targets: readonly Target[], isChosen = false): void {
    const { runtime } = this;
    const { reach, recording, timeline } = runtime;
    const { coverage } = reach;
    const mostTries =
      TRIES[runtime.hasRealNodes ? 'real' : 'simulated'] * Math.ceil(timeline.nodes.size / nodes.length);
    const isSteered = () => this.nodesHaveSizes || [...timeline.pods.values()].some(({ traits }) => traits.isSteered);
    const [open, never, meant] = [[] as Target[], [] as Target[], [] as Target[]];
    for (const target of targets) {
      const meeting = meetingOf(index, target);
      const [isThere, isHopeless] = [target.countOn(nodes) > 0, (coverage?.triesFor(meeting) ?? 0) >= mostTries];
      if (isThere) this.#met.add(target.label);
      if (isThere) this.#missed.delete(target.label);
      if (!target.isMissedOn(nodes) || (isThere && isHopeless)) {
        if (isThere && this.isOpen(index, target)) coverage?.attempt.met.add(meeting);
      } else if (isHopeless && (isChosen || isSteered())) meant.push(target);
      else {
        if (!this.#met.has(target.label)) this.#missed.set(target.label, target.pods);
        if (this.isOpen(index, target)) (isHopeless ? never : open).push(target);
      }
    }

    const named = (some: Target[]) => firstFew(some.map(({ label }) => label));
    const step = `the step at ${currentPlace.getStore() ?? ''}`;
    const inTries = `in ${mostTries} tries the scheduler never put ${named([...never, ...meant])} on a node of ${step}`;
    if (meant.length > 0) runtime.note(`Not every workload was disturbed: ${inTries}.`);
    else if (
      coverage &&
      targets.length > 0 &&
      nodes.every(({ pods }) => pods.size === 0) &&
      !targets.some((one) => one.isMissedOn(nodes))
    )
      runtime.note(`No pod was on a node of ${step}, or could have been.`);
    if (never.length > 0)
      recording.record({
        type: 'miss',
        reason: `${inTries}, though nothing keeps it away. Create it before any step uses that node, or name the node as { running: NAME }`,
      });
    if (open.length === 0) return;
    recording.record({
      type: 'miss',
      reason: `${step} missed ${named(open)}, which the scheduler had put on other nodes`,
    });
    for (const target of open) coverage?.attempt.missed.add(meetingOf(index, target));
    if (coverage?.attempt.met.size === 0) throw new PlaceAgain();
  }
}

function meetingOf(index: number, { label }: Target): Meeting {
  return `${index} ${label}`;
}
