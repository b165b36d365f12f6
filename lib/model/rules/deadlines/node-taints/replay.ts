import { Delays } from '../../../history/delays.js';
import { isFromLogs } from '../../../history/modes.js';
import { type PodLife, tolerationsOf } from '../../../history/lives.js';
import type { Timeline } from '../../../history/timeline.js';
import { secondsUnder } from '../../../kubernetes/toleration.js';
import type { PodCase } from '../evictor.js';
import { behaviour } from './behaviour.js';
import { type ControllerState, initialState, nextStates, nextStepBy, type Replay } from './controller.js';
import { deletionsOf } from './deletions.js';
import { CONTROLLER_BUGS, type ControllerBug } from './known-issues.js';
import { RACE_MS, watchesOf } from './watches.js';

const STEP_MS = 50;
/** In a log, an event has the controller's clock, and perhaps only whole seconds. */
const EVENT_CLOCK_MS = 3000;
/** A looping workload has one pod after another under a name, and no bug's effect lasts for that many. */
const MOST_PODS = 8;
/** A history that needs more states is left unexplained. A prediction is made while scenarios run, so it must be quick. */
const MOST_STATES = { explain: 50_000, predict: 1000 };

/** Where several bugs act together, the first of these is the one that the others depend on. */
const ROOT_CAUSES: ControllerBug[] = [
  'patchDeletesNextPod',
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

/** A log does not show when a change or a reply reached the controller. Either may have taken this long. */
const UNSEEN_DELAYS_MS = [2000, 10_000, 60_000];
/** The bugs that such a delay sets off. Each has a trigger that a log does show, such as a new pod. */
const RACES: ControllerBug[] = [
  'lostEviction',
  'orphanedTimer',
  'createdDuringDelete',
  'previousPodsTimer',
  'watchesOutOfOrder',
];

/** Names the bug with which the model of the controller does just what the history shows, if there is one. */
export function explain(podCase: PodCase, mayHave: (issue: string) => boolean): string | undefined {
  const has = (bug: ControllerBug) => mayHave(CONTROLLER_BUGS[bug].id);
  // The explanation that needs the least luck is the likeliest.
  const unseenDelays = isFromLogs(podCase.timeline.start) ? UNSEEN_DELAYS_MS : [];
  for (const raceMs of [RACE_MS / 100, RACE_MS / 5, RACE_MS, ...unseenDelays]) {
    const explanations = [...runsOf(podCase, raceMs, has, 'explain')]
      .map(({ bugs }) => bugs)
      .filter((bugs) => bugs.length > 0 && bugs.every(has))
      .filter((bugs) => raceMs <= RACE_MS || bugs.some((bug) => RACES.includes(bug)));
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
  const runs = runsOf(podCase, RACE_MS, () => true, 'predict');
  return [...runs].flatMap(({ timers }) => timers.filter(({ result }) => !result).map(({ when }) => when.to));
}

/** Each state in which the controller can be at `until`, given all that was seen. To predict, it first catches up with its watches. */
function* runsOf(
  podCase: PodCase,
  raceMs: number,
  has: Replay['has'],
  purpose: keyof typeof MOST_STATES,
): Generator<ControllerState> {
  const replay = replayOf(podCase, raceMs, has);
  if (!replay) return;
  const [open, seen] = [[initialState(replay)], new Map<string, number[][]>()];
  for (
    let [state, count] = [open.pop(), 0];
    state && count < MOST_STATES[purpose];
    [state, count] = [open.pop(), count + 1]
  ) {
    const { handled } = state;
    const behind =
      purpose === 'predict' && replay.watches.some(({ events }, index) => handled[index] !== events.length);
    if (!behind && nextStepBy(replay, state) > podCase.until) yield state;
    else for (const next of nextStates(replay, state)) if (isNew(next, seen)) open.push(next);
  }
}

/** Of two states that differ only in their times, the one whose bounds are all wider can do all that the other can. */
function isNew({ now, timers, ...rest }: ControllerState, seen: Map<string, number[][]>): boolean {
  const sorted = timers
    .map(({ when, ...timer }) => ({ when, kind: timer.result && !timer.listed ? timer.result : JSON.stringify(timer) }))
    .sort((a, b) => (a.kind < b.kind ? -1 : a.kind > b.kind ? 1 : a.when.to - b.when.to));
  const key = JSON.stringify(rest) + sorted.map(({ kind }) => kind).join();
  const bounds = [now, ...sorted.flatMap(({ when }) => [Math.max(now, when.from), -when.to])];
  const alike = seen.get(key) ?? [];
  if (alike.some((other) => other.every((bound, index) => bound <= (bounds[index] ?? 0)))) return false;
  seen.set(key, [...alike, bounds]);
  return true;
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
  const deleting = behaviour.delaysOf('deleting', pod, timeline, stalls);
  const deletedBy: Replay['deletedBy'] = ({ handledBy }, delayMs) =>
    deleting.after(handledBy - raceMs + delayMs, timeline.start.lagBudgetMs + backlogMs);
  const cancellations = cancellationsOf(pods, timeline);
  // After a timer, a lost eviction says "Cancelling deletion". In a log, only that tells it from a reply that was still on its way.
  const isSilent = isFromLogs(timeline.start) && saidNoCancel(pod, timeline);
  const mayHave: Replay['has'] = (bug) => has(bug) && !(isSilent && bug === 'lostEviction');
  return (
    deletions && {
      pod,
      watches: watchesOf(pods, tolerance),
      deletions,
      cancellations,
      tolerance,
      has: mayHave,
      deletedBy,
    }
  );
}

/** An event names no UID, and in a watch no namespace either. */
function cancellationsOf(pods: readonly PodLife[], timeline: Timeline): number[] {
  const [{ name, namespace, previous, created }] = pods as [PodLife];
  if (previous || timeline.start.mode === 'watch') return [];
  const times = timeline.cancellationsOf(name, namespace);
  return isFromLogs(timeline.start) ? times.filter((at) => at > created.to).map((at) => at + EVENT_CLOCK_MS) : times;
}

/** The controller writes its events in order. So if one from before and one from afterwards are there, none is missing. */
function saidNoCancel({ name, namespace, previous, created }: PodLife, timeline: Timeline): boolean {
  if (!previous || timeline.cancellationsOf(name, namespace).length > 0) return false;
  // A pod that is evicted immediately has no timer to cancel.
  if (previous.taintIntervals.some(({ taint }) => secondsUnder(tolerationsOf(previous), taint) === 0)) return false;
  const { events } = timeline;
  const wasMarked = events.some((event) => event.object === `Pod/${name}` && event.namespace === namespace);
  return wasMarked && events.some(({ at }) => at > created.to);
}
