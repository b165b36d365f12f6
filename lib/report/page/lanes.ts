import { type Deadline, permitted } from '../../model/deadlines.js';
import { inSeconds } from '../../model/duration.js';
import type { Fate } from '../../model/fate.js';
import { labelOf, type NodeLife, tolerationsOf } from '../../model/lives.js';
import { formatTaint } from '../../model/taint.js';
import { describeWindow } from '../../model/violations.js';
import type { Focus } from '../focus.js';
import { groupBy } from '../grid.js';
import {
  departureOf,
  describeFault,
  describeStall,
  describeTolerations,
  isFence,
  type Moment,
  timeOf,
} from '../moments.js';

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

function nodeLanes({ name, spells }: NodeLife, now: number): Lane[] {
  const byTaint = [
    ...groupBy(
      spells.filter(({ taint }) => !isFence(taint)),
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

function windowsOf(deadline: Deadline, { patience, deadline: decisive }: Fate): Mark[] {
  const { readings, withdrawn, spell, seconds, tolerated } = deadline;
  const allowed = permitted(deadline, patience);
  const cause = `${formatTaint(spell.taint)}, ${tolerated ? `tolerated for ${seconds} s` : 'not tolerated'}`;
  const fate = withdrawn ? `; withdrawn at ${inSeconds(withdrawn.to)}` : '';
  return readings
    .slice(0, 3)
    .filter(({ window }) => Number.isFinite(window.to))
    .map((reading) => {
      const window = { from: Math.max(0, reading.window.from), to: reading.window.to };
      const timer = { own: '', old: ', by the old timer', edit: ', counted from the edit' }[reading.timer];
      if (!allowed.includes(reading)) {
        return {
          kind: 'withdrawn',
          ...window,
          label: 'withdrawn deadline',
          detail: `was to be ${describeWindow(window)} (${cause})${fate}`,
        };
      }
      const verb = deadline === decisive && readings.length === 1 && !withdrawn ? 'must' : 'may';
      return {
        kind: 'window',
        ...window,
        label: `${verb} go here`,
        detail: `${verb} be ${describeWindow(window)}${timer} (${cause})${fate}`,
      };
    });
}

function podLane(fate: Fate, now: number): Lane {
  const { pod, deadlines, deadline, outcome, at } = fate;
  const departure = departureOf(fate);
  const [born, left] = [timeOf(pod.created, pod.ours), departure?.at ?? now];
  const running = Math.min(pod.runningAt ?? left, left);
  const tolerations = describeTolerations(pod, tolerationsOf(pod));
  const about = `${pod.namespace}/${pod.name}, UID ${pod.uid}${pod.owner ? `, of ${pod.owner}` : ''}, ${tolerations}`;
  const shown = deadlines.filter((one, index) => one === deadline || index >= deadlines.length - MOST_MARKS / 3);

  const marks: Mark[] = shown.flatMap((one) => windowsOf(one, fate));
  marks.push({ kind: 'pending', from: born, to: running, detail: `pending ${between(born, running)}: ${about}` });
  if (running < left)
    marks.push({ kind: 'running', from: running, to: left, detail: `running ${between(running, left)}: ${about}` });
  if ((outcome === 'never' || outcome === 'late') && at < left) {
    marks.push({ kind: 'overdue', from: at, to: left, detail: `overdue ${between(at, left)}` });
  }
  if (outcome === 'never') {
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
      label: wrong ? `evicted: ${outcome}` : word,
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

function otherLanes({ timeline }: Focus, moments: Moment[]): Lane[] {
  const { faults, stalls, now } = timeline;
  const points = (...words: string[]) =>
    moments
      .filter(({ word }) => words.includes(word))
      .map(({ at, text, wrong }): Mark => ({
        kind: wrong ? 'wrong' : 'event',
        from: at,
        label: text,
        detail: `${inSeconds(at)}: ${text}`,
      }));
  const injected = [...faults.values()].map((fault): Mark => {
    const [from, label] = [fault.firedAt ?? fault.armedAt, describeFault(fault)];
    const to = fault.firedAt === undefined ? from : (fault.endedAt ?? now);
    return { kind: 'fault', from, to, label, detail: `${inSeconds(from)}: ${label}` };
  });
  const stalled = stalls.map((stall): Mark => {
    const label = describeStall(stall);
    return { kind: 'stall', from: stall.from, to: stall.at, label, detail: `${inSeconds(stall.from)}: ${label}` };
  });
  const lanes = {
    'injected faults': injected,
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
export function lanesOf(focus: Focus, moments: Moment[]): Lane[] {
  const { nodes, fates, timeline } = focus;
  const podsOn = (node?: NodeLife) =>
    fates.filter(({ pod }) => pod.node === node).map((fate) => podLane(fate, timeline.now));
  const unbound = podsOn(undefined);
  return [
    ...nodes.flatMap((node) => [...nodeLanes(node, timeline.now), ...podsOn(node)]),
    ...(unbound.length > 0 ? [{ kind: 'node' as const, name: 'no node', marks: [] }, ...unbound] : []),
    ...otherLanes(focus, moments),
  ];
}
