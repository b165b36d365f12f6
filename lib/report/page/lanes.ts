import type { DeviceLife } from '../../model/history/device-lives.js';
import { shownName } from '../../model/history/namespace-index.js';
import type { FaultLife, NodeLife, WorkloadLife } from '../../model/history/lives.js';
import { isEvicting } from '../../model/history/operators.js';
import type { Timeline } from '../../model/history/timeline.js';
import { formatTaint, type Taint } from '../../model/kubernetes/taint.js';
import { shortfallsOf } from '../../model/rules/budgets/shortfalls.js';
import { groupBy } from '../../support/group-by.js';
import { describeSource, devicesOf } from '../devices.js';
import { drainsOf, type Happening, isOurCordon } from '../disruptions.js';
import type { Focus } from '../focus.js';
import { byOthers, describeFault, describeStall, isFence, timeOf } from '../happenings.js';
import { stallsThatMatter } from '../stalls.js';
import { between, type Lane, type Mark, MOST_MARKS } from './marks.js';
import { podLane } from './pod-lane.js';

const MOST_ROWS = 4;
const MOST_TAINT_LANES = 8;
const MOST_WORKLOADS = 8;
/** The text of such a happening is only the name of an object. */
const VERBS = ['cordon', 'uncordon', 'delete', 'apply', 'update', 'remove', 'touch'];

function nodeLanes({ name, taintIntervals }: NodeLife, timeline: Timeline): Lane[] {
  const { now, start } = timeline;
  const evicts = (taint: Taint) => isEvicting(taint, start.operators);
  const byTaint = [
    ...groupBy(
      taintIntervals.filter(({ taint }) => !isFence(taint)),
      ({ taint }) => formatTaint(taint),
    ),
  ]
    .sort(([, [a]], [, [b]]) => Number(evicts(b.taint)) - Number(evicts(a.taint)))
    .slice(0, MOST_TAINT_LANES);
  if (byTaint.length === 0) return [{ kind: 'node', name, marks: [] }];
  return byTaint.map(([label, alike], index) => ({
    kind: 'node',
    name: index === 0 ? name : '',
    marks: alike.slice(-MOST_MARKS).map(({ taint, arrived, removed, ours, removedByUs, appliedBy }) => {
      const [from, to] = [timeOf(arrived, ours), removed ? timeOf(removed, removedByUs) : now];
      const detail = `${label} on ${name} ${between(from, to, timeline.clock)}${ours || isOurCordon(taint, name, timeline) ? '' : byOthers(appliedBy, timeline, 'set ')}`;
      return { kind: evicts(taint) ? 'taint' : 'soft-taint', from, to, label, detail };
    }),
  }));
}

/** "Marking for deletion" and "Cancelling deletion" come moments apart, and each needs room for its label. */
function rowsOf(marks: Mark[]): Mark[][] {
  const rows = [...groupBy(marks, ({ label = '' }) => label.split(' ', 1).join()).values()];
  return rows.length > MOST_ROWS ? [...rows.slice(0, MOST_ROWS - 1), rows.slice(MOST_ROWS - 1).flat()] : rows;
}

function otherLanes(focus: Focus, happenings: Happening[]): Lane[] {
  const { timeline } = focus;
  const { faults, assertions, now } = timeline;
  const points = (...words: string[]) =>
    happenings
      .filter(({ word }) => words.includes(word))
      .map(({ at, word, text, wrong }): Mark => {
        const label = VERBS.includes(word) ? `${word} ${text}` : text;
        return { kind: wrong ? 'wrong' : 'event', from: at, label, detail: `${timeline.clock(at)}: ${label}` };
      });
  const markOf = (fault: FaultLife): Mark => {
    const [from, label] = [fault.firedAt ?? fault.armedAt, describeFault(fault)];
    const to = fault.firedAt === undefined ? from : (fault.endedAt ?? now);
    return { kind: 'fault', from, to, label, detail: `${timeline.clock(from)}: ${label}` };
  };
  const expected = assertions.flatMap(({ passed, claim, during, subject, expected: what }): Mark[] => {
    const label = `expected ${subject} ${what}`;
    return !passed && !claim && during ? [{ kind: 'expected', ...during, label, detail: label }] : [];
  });
  const stalled = stallsThatMatter(focus).map((stall): Mark => {
    const label = describeStall(stall);
    return { kind: 'stall', from: stall.from, to: stall.at, label, detail: `${timeline.clock(stall.from)}: ${label}` };
  });
  const lanes = {
    'injected faults': [...faults.values()].filter(({ observed }) => !observed).map(markOf),
    'observed restarts': [...faults.values()].filter(({ observed }) => observed).map(markOf),
    [timeline.start.operators ? 'calls' : 'controller’s calls']: points('call'),
    'what it was told': points('told'),
    violation: points('wrong'),
    'cluster’s events': points('event'),
    expectation: expected,
    evictest: [...points('assert', 'doubt', 'health', 'edited', ...VERBS), ...stalled],
  };
  return Object.entries(lanes).flatMap(([name, marks]) =>
    rowsOf(marks).map((row, index): Lane => ({
      kind: 'other',
      name: index === 0 ? name : '',
      marks: row.slice(0, MOST_MARKS),
    })),
  );
}

/** The workloads, then each node with its devices and its pods below it, then pods with no node, then what else happened. */
export function lanesOf(focus: Focus, happenings: Happening[]): Lane[] {
  const { nodes, outcomes, timeline } = focus;
  const podsOn = (node?: NodeLife) =>
    outcomes.filter(({ pod }) => pod.node === node).map((outcome) => podLane(outcome, focus));
  const drains = drainsOf(focus.entries, timeline);
  const drainLanes = ({ name }: NodeLife): Lane[] => {
    const marks = drains
      .filter(({ node }) => node === name)
      .map(({ from, to, words }): Mark => {
        return {
          kind: 'drain',
          from,
          to,
          label: `drain, ${words}`,
          detail: `drain of ${name} ${between(from, to)}, ${words}`,
        };
      });
    return marks.length > 0 ? [{ kind: 'node', name: '', marks: marks.slice(0, MOST_MARKS) }] : [];
  };
  const devices = devicesOf(focus);
  const devicesOn = (name?: string) =>
    devices.filter(({ node }) => node === name).flatMap((device) => deviceLanes(device, timeline));
  const unbound = podsOn(undefined);
  return [
    ...workloadLanes(focus),
    ...nodes
      .toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
      .flatMap((node) => [...nodeLanes(node, timeline), ...drainLanes(node), ...devicesOn(node.name), ...podsOn(node)]),
    ...devicesOn(undefined),
    ...(unbound.length > 0 ? [{ kind: 'node' as const, name: 'no node', marks: [] }, ...unbound] : []),
    ...otherLanes(focus, happenings),
  ];
}

/** One lane for the device, and one more for each further taint that it has had. */
function deviceLanes({ id, device, taintIntervals }: DeviceLife, { now, clock }: Timeline): Lane[] {
  const name = `device ${device}`;
  const byTaint = groupBy(taintIntervals, (interval) => `${formatTaint(interval.taint)}, ${describeSource(interval)}`);
  if (byTaint.size === 0) return [{ kind: 'device', name, marks: [] }];
  return [...byTaint].slice(0, MOST_TAINT_LANES).map(([label, alike], index) => ({
    kind: 'device',
    name: index === 0 ? name : '',
    marks: alike.slice(-MOST_MARKS).map(({ taint, arrived, removed, ours, removedByUs, rule }) => {
      const [from, to] = [timeOf(arrived, ours), removed ? timeOf(removed, removedByUs) : now];
      const detail = `${formatTaint(taint)} on ${id} ${between(from, to, clock)}, ${rule ? `by DeviceTaintRule ${rule}` : 'in its ResourceSlice'}`;
      return { kind: taint.effect === 'NoExecute' ? 'taint' : 'soft-taint', from, to, label, detail };
    }),
  }));
}

/** For each controller of the pods in focus: how many of its pods were ready, and when that was below its budget. */
function workloadLanes({ timeline, outcomes }: Focus): Lane[] {
  if (timeline.start.lacksReadiness) return [];
  const shortfalls = shortfallsOf(timeline);
  const workloads = [...new Set(outcomes.map(({ pod }) => timeline.workloads.of(pod)))];
  return workloads
    .filter(({ kind }) => kind !== 'Pod')
    .slice(0, MOST_WORKLOADS)
    .map((workload) => {
      const below = (shortfalls.get(workload) ?? []).slice(0, MOST_MARKS).map(({ from, to }): Mark => {
        return { kind: 'below-budget', from, to, detail: `below its disruption budget ${between(from, to)}` };
      });
      return {
        kind: 'workload',
        name: shownName(workload),
        marks: [...below, ...readyMarksOf(workload, timeline.now)],
      };
    });
}

function readyMarksOf({ kind, name, readyCounts }: WorkloadLife, now: number): Mark[] {
  const most = readyCounts.reduce((greatest, { ready }) => Math.max(greatest, ready), 1);
  // Of thousands of changes, an even sample and the last one show the shape.
  const every = Math.ceil(readyCounts.length / MOST_MARKS);
  const counts = readyCounts.filter((_, index) => index % every === 0 || index === readyCounts.length - 1);
  return counts.map(({ at: from, ready }, index) => {
    const to = counts[index + 1]?.at ?? now;
    const detail = `${kind} ${name}: ${ready} ready ${between(from, to)}`;
    return { kind: 'ready', from, to, share: ready / most, label: `${ready}${to === now ? ' ready' : ''}`, detail };
  });
}
