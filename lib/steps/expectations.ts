import { at } from '../input/field-error.js';
import type { PodLife } from '../model/history/lives.js';
import { departingPods, mayRollOut, evicted, gone } from '../script/assertions/departures.js';
import { goneAfter } from '../script/assertions/gone-after.js';
import { keepItsPods } from '../script/assertions/keeping.js';
import * as onNodes from '../script/assertions/on-nodes.js';
import * as onPods from '../script/assertions/on-pods.js';
import { absent, present, type PresenceOptions } from '../script/assertions/presence.js';
import { nothingPending, pending, ready, running, runOnChosen } from '../script/assertions/states.js';
import { checkRollsOut, rolledOut } from '../script/assertions/rolled-out.js';
import { checkCounter, status } from '../script/assertions/status.js';
import { livePodsOf, type Subject } from '../script/assertions/subject.js';
import type { Timing } from '../script/assertions/timing.js';
import { haveToleration, lackToleration, tolerate } from '../script/assertions/tolerations.js';
import type { TestNode } from '../script/verbs/node.js';
import type { TestObject } from '../script/verbs/objects/object.js';
import { TestPod } from '../script/verbs/pod.js';
import type { Workload } from '../script/verbs/workload.js';
import type { EvictionAssertions } from '../script/assertions/plugin.js';

/** An `expect` step, with its names looked up. */
export interface Expected {
  subject: Subject;
  workload: () => Workload;
  object: () => Promise<TestObject>;
  matching: PresenceOptions['matching'];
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

export type Field =
  'pod' | 'object' | 'matching' | 'within' | 'for' | 'node' | 'after' | 'taints' | 'toleration' | 'status';

/** What may follow `expect:`. Each runs the same code as the assertion that a script has. */
export interface Expectation {
  /** For the manual. It completes "It holds if …". */
  holds: string;
  /** The assertions of a script that run the same check. */
  assertions: [keyof EvictionAssertions, ...(keyof EvictionAssertions)[]];
  /** `anything` is the whole namespace where no `pod` is named. */
  of: 'anything' | 'pods' | 'workload' | 'nodes' | 'object';
  takes: Field[];
  needs?: Field;
  /** It says what state things are in, and so may follow any other at the end of the steps. */
  isState?: true;
  /** It can be true only where a disturbance has met the pods. */
  isEffect?: true;
  /** For one that reads one workload's status. Throws if a workload of this kind does not report that. */
  checkStatusOf?: (kind: string, counters: string[]) => void;
  /** It says that pods cannot start, so a `create` before it does not wait for them. */
  expectsPending?: true;
  /** It cannot be true before the pods are evicted. */
  waitsForEviction?: true;
  /**
   * What its `after` counts from. From the `taint`, that says when, and there is no `within`. From the `eviction`, it
   * is a real kubelet's time, which the time scale does not change. From the last `write`, it is an operator's time.
   */
  afterCountsFrom?: 'taint' | 'eviction' | 'write';
  check: (expected: Expected) => Promise<unknown>;
}

type Checked = Omit<Expectation, 'holds' | 'assertions'>;

const TIMED: Field[] = ['pod', 'within', 'for'];

function state(of: Expectation['of'], check: (subject: Subject, timing: Timing) => Promise<void>): Checked {
  return { of, takes: TIMED, isState: true, check: ({ subject, timing }) => check(subject, timing) };
}

function departure(
  check: typeof evicted,
  timed: (pod: TestPod, after: string, within?: string) => Promise<void>,
): Checked {
  return {
    of: 'pods',
    takes: [...TIMED, 'node', 'after'],
    isEffect: true,
    waitsForEviction: true,
    check: (expected) => {
      const { subject, timing, since, nodes, after } = expected;
      if (after === undefined) return check(subject, { ...timing, since, on: nodes() });
      return ofDeparting(expected, (pod) => timed(pod, after, timing.within));
    },
  };
}

function ofTolerations(check: typeof haveToleration): Checked {
  return {
    of: 'anything',
    takes: [...TIMED, 'toleration'],
    needs: 'toleration',
    check: ({ subject, tolerations, timing }) => check(subject, tolerations, timing),
  };
}

function ofObject(check: typeof present): Checked {
  return {
    of: 'object',
    takes: ['object', 'matching', 'within', 'for', 'after'],
    needs: 'object',
    isState: true,
    afterCountsFrom: 'write',
    check: async ({ object, matching, after, timing }) =>
      check(await object(), { within: timing.within, for: timing.for, matching, after }),
  };
}

export const EXPECTATIONS = {
  running: {
    holds: 'every pod runs, and a workload has as many as it wants',
    assertions: ['running'],
    ...state('anything', running),
  },
  ready: {
    holds: 'a workload has all the ready pods that it wants',
    assertions: ['ready'],
    ...state('anything', ready),
  },
  pending: {
    holds: 'every pod is Pending, and not only because it has just been made',
    assertions: ['pending'],
    ...state('pods', pending),
    isEffect: true,
    expectsPending: true,
  },
  nothingPending: {
    holds: 'no pod stays Pending',
    assertions: ['nothingPending'],
    ...state('anything', nothingPending),
  },
  keepsItsPods: {
    holds: 'no pod is created or deleted. Without `for`, it watches for two lag budgets',
    assertions: ['keepItsPods'],
    ...state('anything', keepItsPods),
  },
  evicted: {
    holds:
      "each pod is being deleted, and not by a `delete` or a `rollOut` of the scenario's. With `after`, each is evicted that long after the taint",
    assertions: ['evicted', 'evictedAfter'],
    ...departure(evicted, (pod, after) => onPods.evictedAfter(pod, after)),
    afterCountsFrom: 'taint',
  },
  gone: {
    holds: "each pod's object has vanished. With `after`, each takes that long to stop",
    assertions: ['gone', 'goneAfter'],
    ...departure(gone, (pod, after, atMost) => goneAfter(pod, after, { atMost })),
    afterCountsFrom: 'eviction',
  },
  replacedElsewhere: {
    holds: "the workload runs a new pod on another node than the evicted pod's",
    assertions: ['replacedElsewhere'],
    waitsForEviction: true,
    of: 'workload',
    takes: ['pod', 'within', 'node'],
    isEffect: true,
    check: (expected) => ofDeparting(expected, (pod) => onPods.replacedElsewhere(pod, expected.timing.within)),
  },
  runsOn: {
    holds: "the workload's pods all run, on exactly these nodes",
    assertions: ['runOn'],
    of: 'workload',
    takes: [...TIMED, 'node'],
    needs: 'node',
    isState: true,
    check: ({ subject, following, timing }) => following((nodes) => runOnChosen(subject, nodes, timing)),
  },
  unschedulable: {
    holds: 'these taints keep each pod off every node',
    assertions: ['stayUnschedulable'],
    expectsPending: true,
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
    holds: 'every pod tolerates these taints, for any length of time',
    assertions: ['tolerate'],
    of: 'anything',
    takes: [...TIMED, 'taints'],
    needs: 'taints',
    check: ({ subject, taints, timing }) => tolerate(subject, taints, timing),
  },
  hasToleration: {
    holds: 'every pod has exactly this toleration. With no `for 300s`, it must have no limit',
    assertions: ['haveToleration'],
    ...ofTolerations(haveToleration),
  },
  lacksToleration: {
    holds: 'no pod has a toleration of this key. A value, an effect or seconds narrow that',
    assertions: ['lackToleration'],
    ...ofTolerations(lackToleration),
  },
  rolledOut: {
    holds: 'the rollout of a Deployment, a StatefulSet or a DaemonSet is over, and each pod is updated and ready',
    assertions: ['rolledOut'],
    of: 'workload',
    takes: ['pod', 'within'],
    checkStatusOf: (kind) => at(['pod'], () => checkRollsOut(kind)),
    check: ({ workload, timing }) => rolledOut(workload(), timing.within),
  },
  status: {
    holds: "a counter in the workload's status has this value, as in `status: { succeeded: 1 }`",
    assertions: ['reportStatus'],
    of: 'workload',
    takes: ['pod', 'within', 'status'],
    needs: 'status',
    checkStatusOf: (kind, counters) => counters.forEach((one) => at(['status', one], () => checkCounter(kind, one))),
    isEffect: true,
    async check({ workload, status: counters, timing }) {
      for (const [field, value] of Object.entries(counters)) await status(workload(), field, value, timing.within);
    },
  },
  exists: {
    holds: 'there is such an object, with the fields of `matching`',
    assertions: ['present'],
    ...ofObject(present),
  },
  absent: {
    holds: 'there is no such object, or none with the fields of `matching`',
    assertions: ['absent'],
    ...ofObject(absent),
  },
  tainted: {
    holds: 'the nodes have these taints',
    assertions: ['taint', 'keepTaint'],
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
  if (find().length === 0 || mayRollOut(subject)) await evicted(subject, options);
  return ofEach(subject, find(), check);
}

function ofEach({ runtime }: Subject, lives: PodLife[], check: (pod: TestPod) => Promise<unknown>) {
  return Promise.all(lives.map((life) => check(new TestPod(runtime, life))));
}
