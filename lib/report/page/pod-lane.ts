import type { AssertionEntry } from '../../model/history/entry.js';
import { labelOf, type PodLife, tolerationsOf } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { formatPlacedTaint } from '../../model/kubernetes/device.js';
import { partsOf } from '../../model/rules/deadlines/combined.js';
import { type Deadline, permitted, type TimerKind } from '../../model/rules/deadlines/deadlines.js';
import { isWrong, type PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { describeWindow } from '../../model/rules/deadlines/violations.js';
import type { Clock } from '../../support/moments.js';
import { describeClaims } from '../devices.js';
import { pendingOf, refusalOf } from '../disruptions.js';
import type { Focus } from '../focus.js';
import { departureOf, describeSelection, describeTolerations, timeOf } from '../happenings.js';
import { between, type Lane, type Mark, MOST_MARKS, type PointKind } from './marks.js';

const DEPARTURES: Record<string, PointKind> = { evicted: 'evicted', evict: 'api-evicted' };
const TIMERS: Record<TimerKind, string> = {
  own: '',
  old: ', by the old timer',
  edit: ', counted from the edit',
  restart: ', counted from the restart',
};

function windowsOf(deadline: Deadline, judged: PodOutcome, clock: Clock): Mark[] {
  const { evictor, lagBudget, deadline: decisive, pod } = judged;
  const { windows, withdrawn, interval, seconds, tolerated } = deadline;
  const possible = permitted(deadline, lagBudget);
  const stay = tolerated ? `tolerated for ${seconds} s` : 'not tolerated';
  const cause = `${formatPlacedTaint(interval.taint)}, ${evictor.hasOwnTimers ? `after ${seconds} s` : stay}`;
  const outcome = withdrawn ? `; cancelled at ${clock(withdrawn.to)}` : '';
  return windows
    .slice(0, 3)
    .filter(({ window }) => Number.isFinite(window.to))
    .map((allowed) => {
      const window = { from: Math.max(0, allowed.window.from), to: allowed.window.to };
      const timer = TIMERS[allowed.timer];
      // An early eviction is shown beside the window that it missed.
      const isMoot = !isWrong(judged) && judged.kind !== 'on-time' && (pod.deletedAt ?? Infinity) < window.from;
      if (isMoot || !possible.includes(allowed)) {
        return {
          kind: 'withdrawn',
          ...window,
          label: 'cancelled deadline',
          detail: `was to be ${describeWindow(window, evictor, clock)} (${cause})${outcome}`,
        };
      }
      const verb = deadline === decisive && windows.length === 1 && !withdrawn ? 'must' : 'may';
      return {
        kind: 'window',
        ...window,
        label: evictor.hasOwnTimers ? `${evictor.words.name} ${verb} evict here` : `${verb} be evicted here`,
        detail: `${verb} be ${describeWindow(window, evictor, clock)}${timer} (${cause})${outcome}`,
      };
    });
}

function expectedOf({ claim, subject, expected }: AssertionEntry, born: number, { now }: Timeline): Mark[] {
  if (!claim) return [];
  const { outcome, window } = claim;
  const [from, to] = [Math.max(born, window.from), outcome === 'stays' ? Math.min(now, window.to) : window.to];
  const label = outcome === 'stays' ? 'expected to stay' : 'expected to be evicted here';
  return [{ kind: 'expected', from: Math.min(from, to), to, label, detail: `expected ${subject} ${expected}` }];
}

export function podLane(outcome: PodOutcome, focus: Focus): Lane {
  const { now, clock } = focus.timeline;
  const { pod, kind, at } = outcome;
  const departure = departureOf(outcome, focus);
  const [born, left] = [timeOf(pod.created, pod.ours), departure?.at ?? now];
  const running = Math.min(pod.runningAt ?? left, left);
  const tolerations = describeTolerations(pod, tolerationsOf(pod));
  const about = `${pod.namespace}/${pod.name}, UID ${pod.uid}${pod.owner ? `, of ${pod.owner}` : ''}, ${tolerations}${describeSelection(pod.traits.labels, focus.timeline)}${describeClaims(pod, focus.timeline)}`;
  const shownOf = ({ deadlines, deadline }: PodOutcome) =>
    deadlines.filter((one, index) => one === deadline || index >= deadlines.length - MOST_MARKS / 3);

  const marks: Mark[] = partsOf(outcome).flatMap((part) => shownOf(part).flatMap((one) => windowsOf(one, part, clock)));
  const missed = focus.timeline.assertions.filter(({ passed, claim }) => !passed && claim?.uid === pod.uid);
  // The rule's own violation says the same as such an expectation.
  if (!isWrong(outcome)) marks.unshift(...missed.flatMap((assertion) => expectedOf(assertion, born, focus.timeline)));
  const why = pendingOf(pod, focus.timeline);
  const detail = `pending ${between(born, running, clock)}${why ? `, ${why}` : ''}: ${about}`;
  marks.push({ kind: 'pending', from: born, to: running, label: why && `Pending, ${why}`, detail });
  const stopped = Math.min(pod.endedAt ?? left, left);
  if (running < stopped)
    marks.push({
      kind: 'running',
      from: running,
      to: stopped,
      detail: `running ${between(running, stopped, clock)}: ${about}`,
    });
  marks.push(...conditionsOf(pod, left, focus.timeline));
  const refusal = refusalOf(pod);
  if (refusal)
    marks.push({
      kind: 'refused',
      from: refusal.from,
      to: refusal.to,
      label: 'eviction refused',
      detail: refusal.text,
    });
  if ((kind === 'never' || kind === 'late') && at < left) {
    marks.push({ kind: 'overdue', from: at, to: left, detail: `overdue ${between(at, left, clock)}` });
  }
  if (kind === 'never') {
    marks.push({
      kind: 'wrong',
      from: now,
      label: 'never evicted',
      detail: `still there at ${clock(now)}, when the history ends`,
    });
  }
  if (departure) {
    const { word, text, wrong } = departure;
    const gone = pod.goneAt === undefined ? '' : `; the object was gone at ${clock(pod.goneAt)}`;
    const isUnexpected = !wrong && missed.length > 0;
    const label =
      word === 'evict'
        ? `Eviction API${wrong ? ': against the budget' : ''}`
        : isWrong(outcome)
          ? `evicted: ${kind === 'spurious' ? 'no taint required it' : kind}`
          : word;
    marks.push({
      kind: wrong || isUnexpected ? 'wrong' : (DEPARTURES[word] ?? 'deleted'),
      from: left,
      label: isUnexpected ? `${label}, not as expected` : label,
      detail: `${word} at ${clock(left)}: ${text}${gone}`,
    });
  }
  return { kind: 'pod', name: labelOf(pod), marks };
}

/** While it was running and not ready, while it was being deleted, and its ending. */
function conditionsOf(pod: PodLife, left: number, { now, clock, start }: Timeline): Mark[] {
  const { readiness, runningAt = left, endedAt, deletedAt, goneAt = now } = pod;
  const stopped = Math.min(endedAt ?? left, left);
  const unready = [{ at: runningAt, ready: false }, ...readiness]
    .map(({ at, ready }, index) => ({ ready, from: at, to: Math.min(readiness[index]?.at ?? stopped, stopped) }))
    .filter(({ ready, from, to }) => !start.lacksReadiness && !ready && from < to)
    .slice(0, MOST_MARKS);
  const marks = unready.map(({ from, to }): Mark => ({
    kind: 'unready',
    from,
    to,
    detail: `not ready ${between(from, to, clock)}`,
  }));
  if (deletedAt !== undefined && goneAt > deletedAt) {
    const label = pod.goneAt === undefined ? 'still Terminating' : undefined;
    const detail = `Terminating ${between(deletedAt, goneAt, clock)}`;
    marks.push({ kind: 'terminating', from: deletedAt, to: goneAt, label, detail });
  }
  if (endedAt !== undefined && endedAt < left) {
    const phase = pod.phaseWhenDeleted ?? pod.phase;
    marks.push({ kind: 'finished', from: endedAt, label: phase, detail: `${phase} at ${clock(endedAt)}` });
  }
  return marks;
}
