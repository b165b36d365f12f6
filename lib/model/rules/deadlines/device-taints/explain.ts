import { Delays } from '../../../history/delays.js';
import { isFromLogs } from '../../../history/modes.js';
import { within } from '../../../history/span.js';
import { deadlinesOf, mustGoBy } from '../deadlines.js';
import type { Evictor, PodCase } from '../evictor.js';
import { LagBudget } from '../lag-budget.js';
import { RACE_MS } from '../node-taints/watches.js';
import { isWrong, outcomeOfPod } from '../pod-outcome.js';
import { behaviour, termsWith } from './behaviour.js';
import { exposuresOf, reachesPod } from './exposures.js';
import { type Belief, FLAWS } from './flaws.js';
import { DEVICE_BUGS, type DeviceBug } from './known-issues.js';
import type { CopyCase } from './old-copies.js';

const BUGS = Object.keys(DEVICE_BUGS) as DeviceBug[];
/**
 * The order in which the bugs change a belief. Those about tolerations are last in the list and act first, as the others
 * go by the tolerations that it believes in. Any timer can be orphaned, also one that another bug has set.
 */
const AS_APPLIED: DeviceBug[] = [...BUGS.filter((bug) => bug !== 'orphanedTimer').toReversed(), 'orphanedTimer'];
/** A history that needs more is left unexplained. */
const MOST_BUGS_TOGETHER = 3;
/** A controller that gets no processor for a moment finds two writes waiting. */
const BUNCHED_MS = 200;
/** A log does not show when a change or a reply reached the controller. It may have taken this long. */
export const UNSEEN_MS = 60_000;

type DeviceCase = PodCase & Pick<CopyCase, 'bunchedMs' | 'unseenMs'>;

/** Names the bug with which the controller, judged by the same rule, would have done right. Fewer bugs come first. */
export function explain(podCase: PodCase, mayHave: (issue: string) => boolean): string | undefined {
  // A trigger that the history shows comes before one that takes luck.
  const bug = firstBugFor(podCase, mayHave) ?? firstBugFor({ ...podCase, bunchedMs: BUNCHED_MS }, mayHave);
  if (bug ?? !isFromLogs(podCase.timeline.start)) return bug;
  return firstBugFor({ ...podCase, unseenMs: UNSEEN_MS }, mayHave);
}

function firstBugFor(podCase: DeviceCase, mayHave: (issue: string) => boolean): string | undefined {
  const possible = triggeredAmong(
    BUGS.filter((bug) => mayHave(DEVICE_BUGS[bug].id)),
    podCase,
  );
  let sets: DeviceBug[][] = [[]];
  for (let size = 1; size <= MOST_BUGS_TOGETHER; size += 1) {
    sets = sets.flatMap((set) =>
      possible.slice(possible.findIndex((bug) => bug === set.at(-1)) + 1).map((bug) => [...set, bug]),
    );
    const [first] = sets.find((bugs) => isRightWith(bugs, podCase)) ?? [];
    if (first) return DEVICE_BUGS[first].id;
  }
  return undefined;
}

/** Those that change what the controller believes: by themselves, or after another has, as by keeping its timer alive. */
function triggeredAmong(bugs: readonly DeviceBug[], podCase: DeviceCase): DeviceBug[] {
  const gistWith = (...some: DeviceBug[]) => gistOf(beliefWith(some, podCase));
  const truth = gistWith();
  const alone = bugs.map((bug) => ({ bug, gist: gistWith(bug) })).filter(({ gist }) => gist !== truth);
  return bugs.filter((bug) => alone.some((one) => one.bug === bug || gistWith(one.bug, bug) !== one.gist));
}

/** When the timers that those bugs may have left would show. */
export function predict(podCase: PodCase): number[] {
  const { pod, timeline } = podCase;
  if (timeline.devices.usesOf(pod).length === 0) return [];
  const { evictor, lagBudget } = controllerWith(BUGS, { ...podCase, bunchedMs: BUNCHED_MS });
  return deadlinesOf(evictor, pod, timeline, lagBudget).map(mustGoBy);
}

function gistOf({ uses, exposures }: Belief): string {
  const times = exposures.map(({ arrived, removed, optional, reaches }) => [arrived, removed, optional, reaches]);
  return JSON.stringify([uses.map(({ tolerations }) => tolerations), times]);
}

function isRightWith(bugs: readonly DeviceBug[], podCase: DeviceCase): boolean {
  const { pod, timeline } = podCase;
  const { evictor, lagBudget } = controllerWith(bugs, podCase);
  const outcome = outcomeOfPod(evictor, pod, timeline, lagBudget);
  if (outcome.kind !== 'unattributed' || behaviour.attribute(pod, timeline).by === 'other') return !isWrong(outcome);
  // It evicted the pod late, for a taint that it had lost sight of. Only a change, or a restart, makes it look again.
  const changes = [
    ...timeline.devices.entries.map(({ at }) => ({ from: at - RACE_MS, to: at })),
    ...[...timeline.faults.values()].flatMap(({ kind, armedAt, endedAt = armedAt }) =>
      kind === 'restart' ? { from: armedAt, to: endedAt } : [],
    ),
  ];
  return changes.some((change) => within(lagBudget.windowOf(change, change), outcome.at));
}

function beliefWith(bugs: readonly DeviceBug[], { pod, timeline, bunchedMs, unseenMs }: DeviceCase): Belief {
  const truth: Belief = {
    uses: timeline.devices.usesOf(pod),
    exposures: exposuresOf(pod, timeline).map((exposure) => ({ ...exposure, reaches: reachesPod(exposure) })),
  };
  const found = { pod, timeline, bunchedMs, unseenMs, stalls: Delays.ofStalls(timeline) };
  return AS_APPLIED.filter((bug) => bugs.includes(bug)).reduce((belief, bug) => FLAWS[bug](belief, found), truth);
}

function controllerWith(bugs: readonly DeviceBug[], podCase: DeviceCase) {
  const { pod, timeline, backlogMs } = podCase;
  const { uses, exposures } = beliefWith(bugs, podCase);
  const evictor: Evictor = {
    ...behaviour,
    taintsOf: () => exposures.filter(({ reaches }) => reaches),
    termsOf: () => termsWith(pod, uses),
    explain: () => undefined,
    predict: () => [],
  };
  return { evictor, lagBudget: LagBudget.of(evictor, pod, timeline, Delays.ofStalls(timeline), backlogMs) };
}
