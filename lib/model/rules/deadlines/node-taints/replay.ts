import { Delays } from '../../../history/delays.js';
import type { PodCase } from '../evictor.js';
import { conduct } from './conduct.js';
import { type ControllerState, initialState, nextStates, nextStepBy, type Replay } from './controller.js';
import { deletionsOf } from './deletions.js';
import { CONTROLLER_BUGS, type ControllerBug } from './known-issues.js';
import { RACE_MS, watchesOf } from './watches.js';

const STEP_MS = 50;
/** A looping workload has one pod after another under a name, and no bug's effect lasts for that many. */
const MOST_PODS = 8;
/** A history that needs more is left unexplained. */
const MOST_STATES = 50_000;

/** Where several bugs act together, the first of these is the one that the others depend on. */
const ROOT_CAUSES: ControllerBug[] = [
  'deleteGivenUp',
  'lostEviction',
  'orphanedTimer',
  'createdDuringDelete',
  'previousPodsTimer',
  'secondsOverflow',
  'timerRestarted',
  'timerOutlivesTaint',
  'watchesOutOfOrder',
  'timerKept',
];

/** Names the bug with which the model of the controller does just what the history shows, if there is one. */
export function explain(podCase: PodCase, mayHave: (issue: string) => boolean): string | undefined {
  const has = (bug: ControllerBug) => mayHave(CONTROLLER_BUGS[bug].id);
  // The explanation that needs the least luck is the likeliest.
  for (const raceMs of [RACE_MS / 100, RACE_MS / 5, RACE_MS]) {
    const explanations = [...runsOf(podCase, raceMs, has)]
      .map(({ bugs }) => bugs)
      .filter((bugs) => bugs.length > 0 && bugs.every(has));
    const fewest = explanations.reduce((least, { length }) => Math.min(least, length), Infinity);
    const causes = explanations
      .filter(({ length }) => length === fewest)
      .map((bugs) => ROOT_CAUSES.find((bug) => bugs.includes(bug)));
    const found = Object.entries(CONTROLLER_BUGS).find(([bug]) => causes.includes(bug as ControllerBug));
    if (found) return found[1].id;
  }
  return undefined;
}

/** When the timers that the controller may have by now would show. */
export function predict(podCase: PodCase): number[] {
  const runs = runsOf(podCase, RACE_MS, () => true, true);
  return [...runs].flatMap(({ timers }) => timers.filter(({ result }) => !result).map(({ when }) => when.to));
}

/** Each state in which the controller can be at `until`, given all that was seen. `caughtUp` waits for its watches too. */
function* runsOf(podCase: PodCase, raceMs: number, has: Replay['has'], caughtUp = false): Generator<ControllerState> {
  const replay = replayOf(podCase, raceMs, has);
  if (!replay) return;
  const [open, seen] = [[initialState(replay)], new Set<string>()];
  for (let state = open.pop(); state && seen.size < MOST_STATES; state = open.pop()) {
    const { handled } = state;
    const behind = caughtUp && replay.watches.some(({ events }, index) => handled[index] !== events.length);
    if (!behind && nextStepBy(replay, state) > podCase.until) {
      yield state;
      continue;
    }
    for (const next of nextStates(replay, state)) {
      const key = JSON.stringify(next);
      if (!seen.has(key)) open.push(next);
      seen.add(key);
    }
  }
}

function replayOf(
  { pod, timeline, until, backlogMs }: PodCase,
  raceMs: number,
  has: Replay['has'],
): Replay | undefined {
  const pods = [pod];
  for (let earlier = pod.previous; earlier && pods.length < MOST_PODS; earlier = earlier.previous)
    pods.unshift(earlier);
  const stalls = Delays.ofStalls(timeline);
  const tolerance = { timeline, stalls, raceMs, stepMs: Math.min(raceMs, STEP_MS) };
  const deletions = deletionsOf(pods, until, tolerance);
  const deleting = stalls.withFaults(timeline, (fault) => conduct.canDelay(fault, 'deleting', pod));
  const deletedBy: Replay['deletedBy'] = ({ handledBy }, delayMs) =>
    deleting.after(handledBy - raceMs + delayMs, timeline.start.lagBudgetMs + backlogMs);
  return deletions && { pod, watches: watchesOf(pods, tolerance), deletions, tolerance, has, deletedBy };
}
