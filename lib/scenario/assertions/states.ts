import type { PodLife } from '../../model/history/lives.js';
import { pendingCauseOf } from '../../model/workloads/pending.js';
import { lastChangeOf } from '../../model/workloads/reaction.js';
import type { TestNode } from '../node.js';
import { convergeMs } from './conclude.js';
import { hold, type State } from './hold.js';
import { describePods, enough, everyPart, noPod } from './objections.js';
import { activePodsOf, livePodsOf, type Subject } from './subject.js';
import { afterStalls, reactedAt, readTiming, type Timing } from './timing.js';
import { holdUnlessEvicted } from './unless-evicted.js';

// The expectations about what state pods are in. Each is about the cluster once it has reacted to the steps so far.

const runs = ({ phase, node }: PodLife) => phase === 'Running' && !node?.gone;

/** Every pod runs, and there are as many as are wanted. */
export function running(subject: Subject, given?: Timing | string): Promise<void> {
  const objection = () => everyPart(subject, (part) => enough(part, 'running', runs, 'all'));
  return holdUnlessEvicted(subject, { check: 'running', expected: 'to be running', objection }, given);
}

/** As many pods are ready as are wanted. A pod on a failed node serves nobody, whatever its condition still says. */
export function ready(subject: Subject, given?: Timing | string): Promise<void> {
  const serves = (pod: PodLife) => pod.ready && pod.node?.ready === 'True' && !pod.node.gone;
  const objection = () => everyPart(subject, (part) => enough(part, 'ready', serves, 'wanted'));
  return holdUnlessEvicted(subject, { check: 'ready', expected: 'to be ready', objection }, given);
}

/** Every pod runs, and the nodes that they run on are exactly these. */
export function runOn(subject: Subject, nodes: TestNode | TestNode[], given?: Timing | string): Promise<void> {
  const wanted = [...new Set([nodes].flat().map(({ name }) => name))].sort();
  const isWellPlaced = (pod: PodLife) => runs(pod) && wanted.includes(pod.node?.name ?? '');
  const objection = () => {
    const pods = livePodsOf(subject);
    const used = new Set(pods.map(({ node }) => node));
    const isSurging = subject.workload?.startsWith('DaemonSet/') && pods.length > used.size;
    if (!isSurging && used.size === wanted.length && pods.every(isWellPlaced)) return undefined;
    const worstFirst = () => pods.toSorted((a, b) => Number(isWellPlaced(a)) - Number(isWellPlaced(b)));
    return { observed: () => describePods(subject, worstFirst()) || 'it has no pod' };
  };
  const expected = `to run on exactly ${wanted.join(', ') || 'no node'}`;
  return holdUnlessEvicted(subject, { check: 'runOn', expected, objection }, given);
}

/** It is not true of something that has never had a pod. */
export function nothingPending(subject: Subject, given?: Timing | string): Promise<void> {
  const objection = () => {
    const waiting = livePodsOf(subject).filter(({ phase }) => phase === 'Pending');
    if (waiting.length > 0) return { observed: () => describePods(subject, waiting) };
    return subject.lives().length > 0 ? undefined : noPod(subject);
  };
  return holdUnlessEvicted(subject, { check: 'nothingPending', expected: 'to have no Pending pod', objection }, given);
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
  return hold(subject, state, readTiming('pending', given));
}
