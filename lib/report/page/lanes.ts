import { type Deadline, permitted } from '../../model/rules/deadlines/deadlines.js';
import { inSeconds } from '../../support/duration.js';
import type { PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { type FaultLife, labelOf, type NodeLife, tolerationsOf } from '../../model/history/lives.js';
import { formatTaint } from '../../model/kubernetes/taint.js';
import { describeWindow } from '../../model/rules/deadlines/violations.js';
import type { Focus } from '../focus.js';
import { groupBy } from '../grid.js';
import {
  departureOf,
  describeFault,
  describeStall,
  describeTolerations,
  isFence,
  type Happening,
  timeOf,
} from '../happenings.js';

export type BarKind =
  'taint' | 'soft-taint' | 'window' | 'withdrawn' | 'pending' | 'running' | 'overdue' | 'fault' | 'stall';
export type PointKind = 'evicted' | 'wrong' | 'deleted' | 'event';

export interface Mark {
  kind: BarKind | PointKind;
  from: number;
  /** Absent for a point. */
  to?: number;
  /** Written beside it if there is room. */
  label?: string;
  detail: string;
}

export interface Lane {
  kind: 'node' | 'pod' | 'other';
  name: string;
  /** In the order in which they are painted. */
  marks: Mark[];
}

const MOST_TAINT_LANES = 8;
const MOST_ROWS = 4;
const MOST_MARKS = 100;

const between = (from: number, to: number) => `from ${inSeconds(from)} to ${inSeconds(to)}`;

function nodeLanes({ name, taintIntervals }: NodeLife, now: number): Lane[] {
  const byTaint = [
    ...groupBy(
      taintIntervals.filter(({ taint }) => !isFence(taint)),
      ({ taint }) => formatTaint(taint),
    ),
  ]
    .sort(([a], [b]) => Number(b.endsWith(':NoExecute')) - Number(a.endsWith(':NoExecute')))
    .slice(0, MOST_TAINT_LANES);
  if (byTaint.length === 0) return [{ kind: 'node', name, marks: [] }];
  return byTaint.map(([label, alike], index) => ({
    kind: 'node',
    name: index === 0 ? name : '',
    marks: alike.slice(-MOST_MARKS).map(({ taint, arrived, removed, ours, removedByUs }) => {
      const [from, to] = [timeOf(arrived, ours), removed ? timeOf(removed, removedByUs) : now];
      const detail = `${label} on ${name} ${between(from, to)}${ours ? '' : ', not set by the scenario'}`;
      return { kind: taint.effect === 'NoExecute' ? 'taint' : 'soft-taint', from, to, label, detail };
    }),
  }));
}

function windowsOf(deadline: Deadline, { lagBudget, deadline: decisive }: PodOutcome): Mark[] {
  const { windows, withdrawn, interval, seconds, tolerated } = deadline;
  const possible = permitted(deadline, lagBudget);
  const cause = `${formatTaint(interval.taint)}, ${tolerated ? `tolerated for ${seconds} s` : 'not tolerated'}`;
  const outcome = withdrawn ? `; withdrawn at ${inSeconds(withdrawn.to)}` : '';
  return windows
    .slice(0, 3)
    .filter(({ window }) => Number.isFinite(window.to))
    .map((allowed) => {
      const window = { from: Math.max(0, allowed.window.from), to: allowed.window.to };
      const timer = { own: '', old: ', by the old timer', edit: ', counted from the edit' }[allowed.timer];
      if (!possible.includes(allowed)) {
        return {
          kind: 'withdrawn',
          ...window,
          label: 'withdrawn deadline',
          detail: `was to be ${describeWindow(window)} (${cause})${outcome}`,
        };
      }
      const verb = deadline === decisive && windows.length === 1 && !withdrawn ? 'must' : 'may';
      return {
        kind: 'window',
        ...window,
        label: `${verb} go here`,
        detail: `${verb} be ${describeWindow(window)}${timer} (${cause})${outcome}`,
      };
    });
}

function podLane(outcome: PodOutcome, now: number): Lane {
  const { pod, deadlines, deadline, kind, at } = outcome;
  const departure = departureOf(outcome);
  const [born, left] = [timeOf(pod.created, pod.ours), departure?.at ?? now];
  const running = Math.min(pod.runningAt ?? left, left);
  const tolerations = describeTolerations(pod, tolerationsOf(pod));
  const about = `${pod.namespace}/${pod.name}, UID ${pod.uid}${pod.owner ? `, of ${pod.owner}` : ''}, ${tolerations}`;
  const shown = deadlines.filter((one, index) => one === deadline || index >= deadlines.length - MOST_MARKS / 3);

  const marks: Mark[] = shown.flatMap((one) => windowsOf(one, outcome));
  marks.push({ kind: 'pending', from: born, to: running, detail: `pending ${between(born, running)}: ${about}` });
  if (running < left)
    marks.push({ kind: 'running', from: running, to: left, detail: `running ${between(running, left)}: ${about}` });
  if ((kind === 'never' || kind === 'late') && at < left) {
    marks.push({ kind: 'overdue', from: at, to: left, detail: `overdue ${between(at, left)}` });
  }
  if (kind === 'never') {
    marks.push({
      kind: 'wrong',
      from: now,
      label: 'never evicted',
      detail: `still there at ${inSeconds(now)}, when the history ends`,
    });
  }
  if (departure) {
    const { word, text, wrong } = departure;
    const gone = pod.goneAt === undefined ? '' : `; the object was gone at ${inSeconds(pod.goneAt)}`;
    marks.push({
      kind: wrong ? 'wrong' : word === 'evicted' ? 'evicted' : 'deleted',
      from: left,
      label: wrong ? `evicted: ${kind}` : word,
      detail: `${word} at ${inSeconds(left)}: ${text}${gone}`,
    });
  }
  return { kind: 'pod', name: labelOf(pod), marks };
}

/** "Marking for deletion" and "Cancelling deletion" come moments apart, and each needs room for its label. */
function rowsOf(marks: Mark[]): Mark[][] {
  const rows = [...groupBy(marks, ({ label = '' }) => label.split(' ', 1).join()).values()];
  return rows.length > MOST_ROWS ? [...rows.slice(0, MOST_ROWS - 1), rows.slice(MOST_ROWS - 1).flat()] : rows;
}

function otherLanes({ timeline }: Focus, happenings: Happening[]): Lane[] {
  const { faults, stalls, now } = timeline;
  const points = (...words: string[]) =>
    happenings
      .filter(({ word }) => words.includes(word))
      .map(({ at, text, wrong }): Mark => ({
        kind: wrong ? 'wrong' : 'event',
        from: at,
        label: text,
        detail: `${inSeconds(at)}: ${text}`,
      }));
  const markOf = (fault: FaultLife): Mark => {
    const [from, label] = [fault.firedAt ?? fault.armedAt, describeFault(fault)];
    const to = fault.firedAt === undefined ? from : (fault.endedAt ?? now);
    return { kind: 'fault', from, to, label, detail: `${inSeconds(from)}: ${label}` };
  };
  const stalled = stalls.map((stall): Mark => {
    const label = describeStall(stall);
    return { kind: 'stall', from: stall.from, to: stall.at, label, detail: `${inSeconds(stall.from)}: ${label}` };
  });
  const lanes = {
    'injected faults': [...faults.values()].filter(({ observed }) => !observed).map(markOf),
    'observed restarts': [...faults.values()].filter(({ observed }) => observed).map(markOf),
    'controller’s calls': points('call'),
    'cluster’s events': points('event'),
    harness: [
      ...points('assert', 'doubt', 'health', 'cordon', 'uncordon', 'delete', 'apply', 'update', 'remove', 'edited'),
      ...stalled,
    ],
  };
  return Object.entries(lanes).flatMap(([name, marks]) =>
    rowsOf(marks).map((row, index): Lane => ({
      kind: 'other',
      name: index === 0 ? name : '',
      marks: row.slice(0, MOST_MARKS),
    })),
  );
}

/** Each node with its pods below it, then pods with no node, then what else happened. */
export function lanesOf(focus: Focus, happenings: Happening[]): Lane[] {
  const { nodes, outcomes, timeline } = focus;
  const podsOn = (node?: NodeLife) =>
    outcomes.filter(({ pod }) => pod.node === node).map((outcome) => podLane(outcome, timeline.now));
  const unbound = podsOn(undefined);
  return [
    ...nodes.flatMap((node) => [...nodeLanes(node, timeline.now), ...podsOn(node)]),
    ...(unbound.length > 0 ? [{ kind: 'node' as const, name: 'no node', marks: [] }, ...unbound] : []),
    ...otherLanes(focus, happenings),
  ];
}
