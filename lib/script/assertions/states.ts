import type { PodLife } from '../../model/history/lives.js';
import { pendingCauseOf } from '../../model/workloads/pending.js';
import { lastChangeOf } from '../../model/workloads/reaction.js';
import type { TestNode } from '../verbs/node.js';
import { convergeMs } from '../runtime/conclude.js';
import { hold, type State } from './hold.js';
import { describePods, enough, everyPart, noPod } from './objections.js';
import { activePodsOf, livePodsOf, type Subject } from './subject.js';
import { afterStalls, reactedAt, readTiming, type Timing } from './timing.js';
import { holdUnlessEvicted } from './unless-evicted.js';

// The expectations about what state pods are in. Each is about the cluster once it has reacted to the steps so far.

const runs = ({ phase, node }: PodLife) => phase === 'Running' && !node?.gone;

/** Every pod runs, and there are as many as are wanted. */
export function running(subject: Subject, given?: Timing | string): Promise<void> {
  const stateOf = (whole: Subject): State => ({
    check: 'running',
    expected: 'to be running',
    objection: () => everyPart(whole, (part) => enough(part, 'running', runs, 'all')),
  });
  return holdUnlessEvicted(subject, stateOf, given);
}

/** As many pods are ready as are wanted. */
export function ready(subject: Subject, given?: Timing | string): Promise<void> {
  const stateOf = (whole: Subject): State => ({
    check: 'ready',
    expected: 'to be ready',
    objection: () => everyPart(whole, (part) => enough(part, 'ready', (pod) => pod.ready, 'wanted')),
  });
  return holdUnlessEvicted(subject, stateOf, given);
}

/** Every pod runs, and the nodes that they run on are exactly these. */
export function runOn(subject: Subject, nodes: TestNode | TestNode[], given?: Timing | string): Promise<void> {
  return runOnChosen(subject, () => [nodes].flat(), given);
}

/** The same where the nodes are chosen as the pods move. */
export async function runOnChosen(subject: Subject, nodes: () => TestNode[], given?: Timing | string): Promise<void> {
  const wanted = () => [...new Set(nodes().map(({ name }) => name))].sort();
  const stateOf = (whole: Subject): State => ({
    check: 'runOn',
    expected: `to run on exactly ${wanted().join(', ') || 'no node'}`,
    objection() {
      const [pods, names] = [livePodsOf(whole), wanted()];
      const isWellPlaced = (pod: PodLife) => runs(pod) && names.includes(pod.node?.name ?? '');
      const used = new Set(pods.map(({ node }) => node));
      const isSurging = whole.workload?.startsWith('DaemonSet/') && pods.length > used.size;
      if (!isSurging && used.size === names.length && pods.every(isWellPlaced)) return undefined;
      const worstFirst = () => pods.toSorted((a, b) => Number(isWellPlaced(a)) - Number(isWellPlaced(b)));
      return { observed: () => describePods(whole, worstFirst()) || 'it has no pod' };
    },
  });
  await holdUnlessEvicted(subject, stateOf, given);
}

/** It is not true of something that has never had a pod. */
export function nothingPending(subject: Subject, given?: Timing | string): Promise<void> {
  const stateOf = (whole: Subject): State => ({
    check: 'nothingPending',
    expected: 'to have no Pending pod',
    objection() {
      const waiting = livePodsOf(whole).filter(({ phase }) => phase === 'Pending');
      if (waiting.length > 0) return { observed: () => describePods(whole, waiting) };
      return whole.lives().length > 0 ? undefined : noPod(whole);
    },
  });
  return holdUnlessEvicted(subject, stateOf, given);
}

/** Every pod is Pending, and not only because it has just been made or is starting. */
export function pending(subject: Subject, given?: Timing | string): Promise<void> {
  const { runtime } = subject;
  const causeOf = (pod: PodLife) => pendingCauseOf(pod, runtime.timeline).kind;
  const state: State = {
    check: 'pending',
    expected: 'to be Pending',
    objection() {
      const pods = activePodsOf(subject);
      if (pods.length === 0) return noPod(subject);
      const others = pods.filter((pod) => pod.phase !== 'Pending' || causeOf(pod) === 'starting');
      if (others.length === 0) return undefined;
      const final = subject.type === 'pod' && others.some(({ phase }) => phase !== 'Pending');
      return { final, observed: () => describePods(subject, others) };
    },
    confirmedAt() {
      // The scheduler waits for some seconds before it tries a pod again.
      const mayBePlaced = activePodsOf(subject).some((pod) => causeOf(pod) === 'waiting');
      if (!mayBePlaced) return reactedAt(subject);
      const at = afterStalls(runtime, lastChangeOf(subject.lives(), runtime.timeline), convergeMs(runtime));
      return () => at;
    },
  };
  runtime.ending.expectedToLeave(subject.lives());
  return hold(subject, state, readTiming('pending', given));
}
