import type { PodLife } from '../model/history/lives.js';
import { departingPods, evicted, gone } from '../script/assertions/departures.js';
import { goneAfter } from '../script/assertions/gone-after.js';
import { keepItsPods } from '../script/assertions/keeping.js';
import * as onNodes from '../script/assertions/on-nodes.js';
import * as onPods from '../script/assertions/on-pods.js';
import { nothingPending, pending, ready, running, runOnChosen } from '../script/assertions/states.js';
import { status } from '../script/assertions/status.js';
import { livePodsOf, type Subject } from '../script/assertions/subject.js';
import type { Timing } from '../script/assertions/timing.js';
import { haveToleration, lackToleration, tolerate } from '../script/assertions/tolerations.js';
import type { TestNode } from '../script/verbs/node.js';
import { TestPod } from '../script/verbs/pod.js';
import type { Workload } from '../script/verbs/workload.js';

/** An `expect` step, with its names looked up. */
export interface Expected {
  subject: Subject;
  workload: () => Workload;
  /** Those that the step names, if it names any. */
  nodes: () => TestNode[] | undefined;
  /** The same for a check that the pods come to run on them. */
  following: (check: (nodes: () => TestNode[]) => Promise<unknown>) => Promise<void>;
  /** Its `since` is the last disruption, if no step has come between. */
  timing: Timing;
  /** The last disruption, however long ago it was. */
  since: Timing['since'];
  after?: string;
  taints: string[];
  tolerations: string[];
  status: Record<string, number>;
}

export type Field = 'pod' | 'within' | 'for' | 'node' | 'after' | 'taints' | 'toleration' | 'status';

/** What may follow `expect:`. Each runs the same code as the assertion that a script has. */
export interface Expectation {
  /** `anything` is the whole namespace where no `pod` is named. */
  of: 'anything' | 'pods' | 'workload' | 'nodes';
  takes: Field[];
  needs?: Field;
  /** It says what state things are in, and so may follow any other at the end of the steps. */
  isState?: true;
  /** It can be true only where a disturbance has met the pods. */
  isEffect?: true;
  check: (expected: Expected) => Promise<unknown>;
}

const TIMED: Field[] = ['pod', 'within', 'for'];

function state(of: Expectation['of'], check: (subject: Subject, timing: Timing) => Promise<void>): Expectation {
  return { of, takes: TIMED, isState: true, check: ({ subject, timing }) => check(subject, timing) };
}

function departure(
  check: typeof evicted,
  timed: (pod: TestPod, after: string, within?: string) => Promise<void>,
): Expectation {
  return {
    of: 'pods',
    takes: [...TIMED, 'node', 'after'],
    isEffect: true,
    check: (expected) => {
      const { subject, timing, since, nodes, after } = expected;
      if (after === undefined) return check(subject, { ...timing, since, on: nodes() });
      return ofDeparting(expected, (pod) => timed(pod, after, timing.within));
    },
  };
}

function ofTolerations(check: typeof haveToleration): Expectation {
  return {
    of: 'anything',
    takes: [...TIMED, 'toleration'],
    needs: 'toleration',
    check: ({ subject, tolerations, timing }) => check(subject, tolerations, timing),
  };
}

export const EXPECTATIONS = {
  running: state('anything', running),
  ready: state('anything', ready),
  pending: { ...state('pods', pending), isEffect: true },
  nothingPending: state('anything', nothingPending),
  keepsItsPods: state('anything', keepItsPods),
  evicted: departure(evicted, (pod, after) => onPods.evictedAfter(pod, after)),
  gone: departure(gone, (pod, after, atMost) => goneAfter(pod, after, { atMost })),
  replacedElsewhere: {
    of: 'workload',
    takes: ['pod', 'within', 'node'],
    isEffect: true,
    check: (expected) => ofDeparting(expected, (pod) => onPods.replacedElsewhere(pod, expected.timing.within)),
  },
  runsOn: {
    of: 'workload',
    takes: [...TIMED, 'node'],
    needs: 'node',
    isState: true,
    check: ({ subject, following, timing }) => following((nodes) => runOnChosen(subject, nodes, timing)),
  },
  unschedulable: {
    of: 'pods',
    takes: [...TIMED, 'taints'],
    needs: 'taints',
    isEffect: true,
    async check({ subject, taints, timing }) {
      await pending(subject, { within: timing.within });
      await ofEach(subject, livePodsOf(subject), (pod) =>
        Promise.all(taints.map((taint) => onPods.stayUnschedulable(pod, taint, timing.for ?? '0'))),
      );
    },
  },
  tolerates: {
    of: 'anything',
    takes: [...TIMED, 'taints'],
    needs: 'taints',
    check: ({ subject, taints, timing }) => tolerate(subject, taints, timing),
  },
  hasToleration: ofTolerations(haveToleration),
  lacksToleration: ofTolerations(lackToleration),
  status: {
    of: 'workload',
    takes: ['pod', 'within', 'status'],
    needs: 'status',
    isEffect: true,
    async check({ workload, status: counters, timing }) {
      for (const [field, value] of Object.entries(counters)) await status(workload(), field, value, timing.within);
    },
  },
  tainted: {
    of: 'nodes',
    takes: ['node', 'within', 'for', 'taints'],
    needs: 'taints',
    async check({ nodes, taints, timing: { within, for: duration } }) {
      const pairs = (nodes() ?? []).flatMap((node) => taints.map((taint) => [node, taint] as const));
      for (const [node, taint] of pairs) await onNodes.taint(node, taint, within);
      if (duration) await Promise.all(pairs.map(([node, taint]) => onNodes.keepTaint(node, taint, duration)));
    },
  },
} satisfies Record<string, Expectation>;

/** With no pod to speak of, `evicted` fails and says why. */
async function ofDeparting(
  { subject, since, nodes }: Expected,
  check: (pod: TestPod) => Promise<unknown>,
): Promise<unknown> {
  const options = { since, on: nodes() };
  const find = departingPods(subject, 'evicted', options);
  if (find().length === 0) await evicted(subject, options);
  return ofEach(subject, find(), check);
}

function ofEach({ runtime }: Subject, lives: PodLife[], check: (pod: TestPod) => Promise<unknown>) {
  return Promise.all(lives.map((life) => check(new TestPod(runtime, life))));
}
