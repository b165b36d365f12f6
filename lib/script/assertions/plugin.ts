import { Assertion, expect as chaiExpect, util } from 'chai';
import { InputError } from '../../support/input-error.js';
import { Context } from '../context.js';
import { TestNode } from '../verbs/node.js';
import { TestObject } from '../verbs/objects/object.js';
import { TestPod } from '../verbs/pod.js';
import { currentPlace, placeIn } from '../runtime/conclude.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { Selection } from '../verbs/selection.js';
import { currentScript } from '../runtime/stopping.js';
import { Workload } from '../verbs/workload.js';
import type { TolerationSpec } from '../../install/idle-pod.js';
import { type DepartureOptions, evicted, gone } from './departures.js';
import { goneAfter } from './gone-after.js';
import { keepItsPods, keepReady } from './keeping.js';
import * as onNodes from './on-nodes.js';
import * as onPods from './on-pods.js';
import { absent, present, type PresenceOptions } from './presence.js';
import { nothingPending, pending, ready, running, runOn } from './states.js';
import { rolledOut } from './rolled-out.js';
import { status } from './status.js';
import { type Subject, subjectOf } from './subject.js';
import type { Timing } from './timing.js';
import { haveToleration, lackToleration, tolerate } from './tolerations.js';

/** Each is recorded in the history, and must be awaited. `within` is how long the cluster has to get there. */
export interface EvictionAssertions {
  /** The pod runs, or each pod of the workload does and it has all that it wants. With `expect(t)`, everything. */
  running(timing?: Timing | string): Promise<void>;
  /** The workload has all the ready pods that it wants. With `expect(t)`, every workload and pod. */
  ready(timing?: Timing | string): Promise<void>;
  /** The pod, or each pod of the workload, cannot be placed or started. */
  pending(timing?: Timing | string): Promise<void>;
  /** The pod is evicted, or each pod that the workload had before the last taint, drain or node failure is. */
  evicted(options?: DepartureOptions | string): Promise<void>;
  /** The same pods have vanished. */
  gone(options?: DepartureOptions | string): Promise<void>;
  /** From now to the end of the scenario, the workload never has fewer ready pods than this. With `expect(t)`, each workload. */
  keepReady(least: number): Promise<void>;
  /** The pod vanishes this long after its eviction: not sooner, and not later than `atMost`. It needs a real kubelet. */
  goneAfter(duration: string, options?: { atMost?: string }): Promise<void>;
  /** Every pod has exactly this toleration, with these seconds. */
  haveToleration(toleration: TolerationSpec | TolerationSpec[], timing?: Timing | string): Promise<void>;
  /** No pod has such a toleration. */
  lackToleration(toleration: TolerationSpec | TolerationSpec[], timing?: Timing | string): Promise<void>;
  /** The pod is evicted this long after a moment (the last taint, unless said): not sooner, and at most a budget later. */
  evictedAfter(duration: string, since?: Moment): Promise<void>;
  /** The pod runs, and is not evicted, for this long from now. */
  keepRunning(duration: string): Promise<void>;
  /** The pod starts to run. */
  startRunning(within?: string): Promise<void>;
  /** The pod gets no node for this long, and this taint bars it from every node that it could have. */
  stayUnschedulable(becauseOf: string, duration: string): Promise<void>;
  /** Once the pod is evicted, its owner runs a new one on another node. */
  replacedElsewhere(within?: string): Promise<void>;
  /** The workload comes to run on exactly these nodes, with nothing Pending. */
  runOn(nodes: TestNode | TestNode[], timing?: Timing | string): Promise<void>;
  /** No pod of the workload stays Pending. With `expect(t)`, none in the namespace. */
  nothingPending(timing?: Timing | string): Promise<void>;
  /** The workload, or with `expect(t)` the namespace, does not churn for this long. */
  keepItsPods(duration?: Timing | string): Promise<void>;
  /** Every pod of the workload, or with `expect(t)` of the namespace, tolerates these taints. */
  tolerate(...taints: (string | string[])[]): Promise<void>;
  /** Its rollout is over: it has the pods that it wants, and each is updated and ready. */
  rolledOut(within?: string): Promise<void>;
  /** A counter in the workload's status comes to have this value. */
  reportStatus(field: string, value: number, within?: string): Promise<void>;
  /** There is such an object, with the fields of `matching`. `t.object()` takes hold of one. */
  present(options?: PresenceOptions | string): Promise<void>;
  /** There is no such object, or none with the fields of `matching`. */
  absent(options?: PresenceOptions | string): Promise<void>;
  /** The node comes to have this taint. */
  taint(taint: string, within?: string): Promise<void>;
  /** The node has this taint for this long from now. */
  keepTaint(taint: string, duration: string): Promise<void>;
}

/** What each assertion can be about. */
type Subjects = { [Name in keyof typeof CHECKS]: InstanceType<(typeof CHECKS)[Name][0]['classes'][number]> };
type Word =
  'to' | 'be' | 'been' | 'is' | 'that' | 'which' | 'and' | 'has' | 'have' | 'with' | 'at' | 'of' | 'but' | 'does';

/** Chai's assertions, and only those of ours that fit the subject. */
type About<Given> = { [One in Word]: About<Given> } & Omit<Chai.Assertion, Word | keyof Subjects> & {
    [Name in keyof Subjects as [Given] extends [Subjects[Name]] ? Name : never]: EvictionAssertions[Name];
  };

type Expect = <Given extends Subjects[keyof Subjects]>(subject: Given, message?: string) => About<Given>;

/** Chai's own, with types that know what each of our assertions is about. */
export const expect = chaiExpect as unknown as Expect & typeof chaiExpect;

declare global {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- chai's types can be extended in no other way
  namespace Chai {
    // eslint-disable-next-line @typescript-eslint/no-empty-object-type -- it merges into chai's own
    interface Assertion extends EvictionAssertions {}
  }
}

type Check = (subject: never, ...args: never[]) => Promise<void>;

const POD = { classes: [TestPod], noun: 'a pod' };
const NODE = { classes: [TestNode], noun: 'a node' };
const OBJECT = { classes: [TestObject], noun: 'what t.object() gives' };
const WORKLOAD = { classes: [Workload], noun: 'a workload' };
const REPLICAS = { classes: [Workload, Selection], noun: 'a workload' };
const PODS = { classes: [TestPod, Workload, Selection], noun: 'a pod or a workload' };
const GROUP = { classes: [TestPod, Workload, Selection, Context], noun: 'a pod, a workload, or t itself' };

type Grouped = Parameters<typeof subjectOf>[0];

function ofSubject(check: (subject: Subject, ...args: never[]) => Promise<void>): Check {
  return (object: Grouped, ...args) => check(subjectOf(object), ...args);
}

const CHECKS = {
  running: [GROUP, ofSubject(running)],
  ready: [GROUP, ofSubject(ready)],
  pending: [PODS, ofSubject(pending)],
  evicted: [PODS, ofSubject(evicted)],
  gone: [PODS, ofSubject(gone)],
  keepReady: [GROUP, ofSubject(keepReady)],
  goneAfter: [POD, goneAfter],
  haveToleration: [GROUP, ofSubject(haveToleration)],
  lackToleration: [GROUP, ofSubject(lackToleration)],
  evictedAfter: [POD, onPods.evictedAfter],
  keepRunning: [POD, onPods.keepRunning],
  startRunning: [POD, onPods.startRunning],
  stayUnschedulable: [POD, onPods.stayUnschedulable],
  replacedElsewhere: [POD, onPods.replacedElsewhere],
  runOn: [REPLICAS, ofSubject(runOn)],
  nothingPending: [GROUP, ofSubject(nothingPending)],
  keepItsPods: [GROUP, ofSubject(keepItsPods)],
  tolerate: [GROUP, ofSubject((subject, ...taints: (string | string[])[]) => tolerate(subject, taints.flat()))],
  rolledOut: [WORKLOAD, rolledOut],
  reportStatus: [WORKLOAD, status],
  present: [OBJECT, present],
  absent: [OBJECT, absent],
  taint: [NODE, onNodes.taint],
  keepTaint: [NODE, onNodes.keepTaint],
} satisfies Record<keyof EvictionAssertions, [{ classes: (new (...args: never[]) => unknown)[]; noun: string }, Check]>;

for (const [name, [{ classes, noun }, check]] of Object.entries(CHECKS)) {
  Assertion.addMethod(name, function (this: object, ...args: unknown[]) {
    const subject: unknown = util.flag(this, 'object');
    if (!classes.some((Class) => subject instanceof Class))
      throw new InputError(`${name}() is about ${noun}. Is an await missing?`);
    // "Not evicted after 8 s" would hold of a pod evicted after 1 s.
    if (util.flag(this, 'negate')) throw new InputError(`${name}() cannot be negated. Say what should happen instead.`);
    const { verbs, reach } = (subject as { runtime: ScenarioRuntime }).runtime;
    if (!(subject instanceof TestNode || subject instanceof TestObject))
      reach.expectedOf(subjectOf(subject as Grouped).lives);
    const place = currentPlace.getStore() ?? placeIn(currentScript.getStore()?.file, new Error());
    const start = () => (check as Check)(subject as never, ...(args as never[]));
    return verbs.trackAssertion(`The assertion ${name}()`, () => currentPlace.run(place, start));
  });
}

// Each of chai's own assertions ends in `assert`, which throws unless it holds.
const assert = Reflect.get(Assertion.prototype, 'assert') as (this: object, ...args: unknown[]) => void;
Reflect.set(Assertion.prototype, 'assert', function (this: object, ...args: unknown[]) {
  assert.apply(this, args);
  currentScript.getStore()?.onAssertionHeld?.();
});
