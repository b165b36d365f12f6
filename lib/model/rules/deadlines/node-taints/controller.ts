import type { PodLife } from '../../../history/lives.js';
import type { Span } from '../../../history/span.js';
import { wrappedSeconds } from '../../../kubernetes/toleration.js';
import { behaviour } from './behaviour.js';
import type { Deletion } from './deletions.js';
import type { ControllerBug } from './known-issues.js';
import type { Tolerance, ControllerWatch, WatchEvent } from './watches.js';

// A model of the real taint controller, bugs included, for one pod name. Kubernetes has the original in
// pkg/controller/tainteviction. Where the history does not say what came first, it takes every way.

/** What the model is run against. */
export interface Replay {
  /** The pod in question. Only what the bugs do to this one is noted. */
  pod: PodLife;
  watches: ControllerWatch[];
  deletions: Deletion[];
  /** When the cluster's events showed that a timer had been dropped. Events get lost, so there may have been more. */
  cancellations: number[];
  tolerance: Tolerance;
  has: (bug: ControllerBug) => boolean;
  /** By when the DELETE shows of a timer that was set for this event. */
  deletedBy: (event: WatchEvent, delayMs: number) => number;
}

interface Timer {
  /** The pod that it was set for, and when that pod was first being deleted. */
  uid: string;
  leavesAt: number;
  /** It fires no sooner than `from`, and its DELETE shows by `to`. Once it has fired: when that DELETE returns. */
  when: Span;
  /** The controller keeps one entry for each name, and can stop only the timer that the entry lists. */
  listed: boolean;
  /** It was set with no delay, so it is too late to stop it. */
  immediate: boolean;
  /** Set once it has fired. */
  result?: Deletion['result'];
  replyLost?: boolean;
  bugs: ControllerBug[];
}

export interface ControllerState {
  /** It is no earlier than this. */
  now: number;
  /** For each watch, how many events are in the controller's cache, and how many it has acted on. */
  cached: number[];
  handled: number[];
  timers: Timer[];
  /** Since when the entry has held the name, though it lists no timer. */
  nameHeldSince?: number;
  /** The indexes of the deletions that timers have made. */
  made: number[];
  /** How many of the cancellations it has made. */
  cancelled: number;
  /** The bugs that have touched the pod in question. */
  bugs: ControllerBug[];
}

export function initialState({ watches }: Replay): ControllerState {
  const none = watches.map(() => 0);
  return { now: -Infinity, cached: none, handled: none, timers: [], made: [], cancelled: 0, bugs: [] };
}

/** By when the controller must take its next step. */
export function nextStepBy(
  { watches, deletions, cancellations }: Replay,
  { handled, timers, made, cancelled }: ControllerState,
): number {
  return Math.min(
    ...watches.map(({ events }, index) => events[handled[index] ?? 0]?.handledBy ?? Infinity),
    ...timers.map(({ when }) => when.to),
    cancellations[cancelled] ?? Infinity,
    ...deletions.map(({ certain, at }, index) => (certain && !made.includes(index) ? at.to : Infinity)),
  );
}

/** Each state that one step can lead to. */
export function* nextStates(replay: Replay, state: ControllerState): Generator<ControllerState> {
  const due = state.timers.find(({ immediate, result }) => immediate && !result);
  if (due) {
    yield* fire(replay, state, due);
    return;
  }
  const latest = nextStepBy(replay, state);
  const at = (earliest: number) => ({ ...state, now: Math.max(state.now, earliest) });

  for (const [index, { events }] of replay.watches.entries()) {
    const [cached = 0, handled = 0] = [state.cached[index], state.handled[index]];
    const event = events[cached];
    const after = handled < cached && handle(replay, { ...state, handled: state.handled.with(index, cached) }, index);
    if (after) yield after;
    if (event && event.happened.from <= latest) yield* receive(replay, at(event.happened.from), index, event);
  }
  for (const timer of state.timers) {
    if (timer.when.from > latest) continue;
    yield* timer.result ? finish(replay, at(timer.when.from), timer) : fire(replay, at(timer.when.from), timer);
  }
}

const union = (bugs: ControllerBug[], more: ControllerBug[]) => [...new Set([...bugs, ...more])].sort();

function* receive(
  replay: Replay,
  state: ControllerState,
  index: number,
  event: WatchEvent,
): Generator<ControllerState> {
  const { events, delays } = replay.watches[index] as ControllerWatch;
  const [cached = 0, handled = 0] = [state.cached[index], state.handled[index]];
  const next = { ...state, cached: state.cached.with(index, cached + 1) };
  if (event.restart) {
    const lost = event.pod?.life === replay.pod && state.timers.length > 0;
    yield { ...next, timers: [], nameHeldSince: undefined, bugs: union(state.bugs, lost ? ['timerRestarted'] : []) };
    return;
  }
  const leaving = index === 0 && !event.pod ? events[cached - 1]?.pod?.life : undefined;
  const itsEviction = replay.deletions.findIndex(({ evicts, certain }) => certain && leaving && evicts === leaving);
  if (itsEviction >= 0 && !state.made.includes(itsEviction)) return;
  // A deletion goes unnoticed if the name is already on another node. That takes the two events in one batch.
  const gone = events[cached - 1];
  const moves =
    handled < cached && gone && !gone.pod && event.pod && event.pod.life.node !== events[cached - 2]?.pod?.node;
  if (!moves || event.happened.from <= delays.after(gone.happened.to, replay.tolerance.stepMs)) yield next;
}

/** It acts on what its caches hold now, and so does not notice a change that a later one has undone. */
function handle(replay: Replay, state: ControllerState, index: number): ControllerState | undefined {
  const { watches, tolerance } = replay;
  const [pods, podIndex] = [watches[0] as ControllerWatch, (state.cached[0] ?? 0) - 1];
  const podEvent = pods.events[podIndex];
  if (!podEvent?.pod) return index === 0 ? cancel(replay, state) : state;
  const { life, node, tolerations } = podEvent.pod;
  const place = watches.findIndex((watch) => node && watch.node === node);
  if (place < 0 || (index !== 0 && index !== place)) return state;

  const [nodes, nodeIndex] = [watches[place] as ControllerWatch, (state.handled[place] ?? 0) - 1];
  const nodeEvent = nodes.events[nodeIndex];
  if (!nodeEvent?.taints?.length) return index === 0 ? state : cancel(replay, state);

  const blame = (of: ControllerState, ...bugs: ControllerBug[]) =>
    life === replay.pod ? { ...of, bugs: union(of.bugs, bugs) } : of;
  const stays = nodeEvent.taints.map((taint) => behaviour.stayUnder({ tolerations }, taint));
  const seconds = Math.min(...stays.map((stay) => stay.seconds));
  const delayMs = seconds === Infinity ? -1 : wrappedSeconds(seconds) * 1000;
  if (delayMs < 0) {
    const outlives = replay.has('timerOutlivesTaint') && state.timers.some(({ listed }) => listed);
    return outlives ? blame(state, 'timerOutlivesTaint') : cancel(replay, state);
  }

  const current = stays.every(({ tolerated }) => tolerated) ? state : cancel(replay, state);
  if (current.nameHeldSince !== undefined)
    return blame(
      current,
      (life.bound?.to ?? Infinity) < current.nameHeldSince ? 'createdDuringDelete' : 'lostEviction',
    );
  const kept = current.timers.find(({ listed }) => listed);
  if (kept?.uid === life.uid) return blame(current, 'timerKept');
  if (kept && !kept.result) return blame(current, 'previousPodsTimer');
  if (kept) {
    // Every replaced pod comes soon after a DELETE, so this bug needs the two to have been seen together.
    const { from, to } = life.bound ?? life.created;
    const during = Math.max(from, tolerance.stalls.before(to, tolerance.stepMs)) <= kept.when.to;
    return during || life !== replay.pod ? blame(current, 'createdDuringDelete') : undefined;
  }

  const [nextOfNode, nextOfPod] = [nodes.events[nodeIndex + 1], pods.events[podIndex + 1]];
  const outOfOrder =
    (nextOfNode && nextOfNode.happened.to <= podEvent.happened.to) ||
    (nextOfPod?.pod?.life === life && nextOfPod.happened.to <= nodeEvent.happened.to);
  const bugs: ControllerBug[] = [
    ...(outOfOrder ? ['watchesOutOfOrder' as const] : []),
    ...(delayMs < (seconds - 1) * 1000 ? ['secondsOverflow' as const] : []),
  ];
  const to = replay.deletedBy(index === 0 ? podEvent : nodeEvent, delayMs);
  const timer = {
    uid: life.uid,
    leavesAt: life.deletedByUsAt ?? life.deletedAt ?? Infinity,
    when: { from: current.now + delayMs, to },
    listed: true,
    immediate: delayMs === 0,
    bugs,
  };
  return blame({ ...current, timers: [...current.timers, timer] }, ...bugs);
}

function cancel({ cancellations }: Replay, state: ControllerState): ControllerState {
  const dropped = state.timers.some(({ listed }) => listed);
  const cancelled = Math.min(cancellations.length, state.cancelled + Number(dropped));
  const running = state.timers.filter(({ listed, immediate, result }) => !listed || immediate || result);
  return {
    ...state,
    cancelled,
    nameHeldSince: undefined,
    timers: running.map((timer) => ({ ...timer, listed: false })),
  };
}

/** The DELETE names no UID, so it meets whichever pod has the name. */
function* fire(replay: Replay, state: ControllerState, timer: Timer): Generator<ControllerState> {
  const { pod, tolerance } = replay;
  // An eviction may take the whole budget. A DELETE that left no trace, or that outlived its pod, has to be prompt.
  const promptBy = timer.when.to - tolerance.timeline.start.lagBudgetMs + tolerance.raceMs;
  for (const [index, { at, returns, result, evicts, certain, byPatch, replyLost }] of replay.deletions.entries()) {
    const ofAnotherPod = evicts !== undefined && evicts.uid !== timer.uid;
    const mustBePrompt = (result === 'nothing' && !returns) || (ofAnotherPod && timer.immediate);
    if (at.to < state.now || at.from > (mustBePrompt ? promptBy : timer.when.to)) continue;
    if (evicts ? state.made.includes(index) : result !== 'refused' && (returns?.to ?? at.to) < timer.leavesAt) continue;

    const bugs: ControllerBug[] = evicts === pod ? [...timer.bugs] : [];
    if (evicts === pod && ofAnotherPod) bugs.push('previousPodsTimer');
    if (evicts === pod && byPatch) bugs.push('patchDeletesNextPod');
    if (result === 'refused' && at.to >= pod.created.from) bugs.push('deleteGivenUp');
    const when = returns ?? { from: at.from, to: Math.max(promptBy, at.from + tolerance.raceMs) };
    yield {
      ...state,
      timers: state.timers.map((other) => (other === timer ? { ...timer, when, result, replyLost, bugs: [] } : other)),
      made: evicts || certain ? [...new Set([...state.made, index])].sort() : state.made,
      bugs: union(state.bugs, bugs),
    };
  }
}

/** When a DELETE returns, the controller clears the entry of its name, whatever that entry lists by now. */
function* finish(replay: Replay, state: ControllerState, timer: Timer): Generator<ControllerState> {
  if (timer.replyLost) {
    const when = { from: timer.when.from, to: timer.when.to + replay.tolerance.timeline.start.lagBudgetMs };
    const again = { ...timer, when, immediate: true, result: undefined, replyLost: undefined };
    yield { ...state, timers: state.timers.map((other) => (other === timer ? again : other)) };
  }
  const orphan = (other: Timer): Timer =>
    other.listed
      ? { ...other, listed: false, bugs: union(other.bugs, other.immediate || other.result ? [] : ['orphanedTimer']) }
      : other;
  const timers = state.timers.filter((other) => other !== timer).map(orphan);
  yield { ...state, timers, nameHeldSince: undefined };
  if (timer.result === 'deleted' && replay.has('lostEviction'))
    yield { ...state, timers, nameHeldSince: timer.when.from };
}
