import { type PodLife, removedAt, wasEvictedByKubelet } from '../../model/history/lives.js';
import { nextDueAt } from '../../model/waits.js';
import { describePod, listPods, wasDeletedByScenario } from '../../model/workloads/pod-state.js';
import { inSeconds } from '../../support/duration.js';
import type { TestNode } from '../verbs/node.js';
import { lastDisruptionAt } from './disruptions.js';
import { hold, type Objection } from './hold.js';
import type { Subject } from './subject.js';
import { readTiming, type Timing } from './timing.js';

export interface DepartureOptions extends Timing {
  /** Only the pods that were on these nodes. */
  on?: TestNode | TestNode[];
}

/** By a taint, the Eviction API or anything else, but not because the scenario deleted them. */
export function evicted(subject: Subject, given?: DepartureOptions | string): Promise<void> {
  const { timeline } = subject.runtime;
  const isOurs = (pod: PodLife) => wasDeletedByScenario(pod, timeline);
  return leave(
    subject,
    'evicted',
    given,
    (pod) => wasEvictedByKubelet(pod) || (pod.deletedAt !== undefined && !isOurs(pod)),
  );
}

export function gone(subject: Subject, given?: DepartureOptions | string): Promise<void> {
  return leave(subject, 'gone', given, ({ goneAt }) => goneAt !== undefined);
}

function leave(
  subject: Subject,
  check: 'evicted' | 'gone',
  given: DepartureOptions | string | undefined,
  hasLeft: (pod: PodLife) => boolean,
): Promise<void> {
  const { timeline } = subject.runtime;
  const options = readTiming(check, given, 'within', ['on']);
  const find = departingPods(subject, check, options);
  expectToLeave(subject);
  const describe = (pod: PodLife) => {
    const due = pod.deletedAt === undefined && pod.node ? nextDueAt(pod, timeline) : undefined;
    const why = due === Infinity ? ', and no taint evicts it' : due ? `, and its deadline is ${inSeconds(due)}` : '';
    return `${describePod(pod, timeline)}${why}`;
  };
  const isOurs = (pod: PodLife) => check === 'evicted' && wasDeletedByScenario(pod, timeline);
  const describeReplaced = (pods: PodLife[]) => {
    const replaced = pods.some(isOurs) ? [] : subject.lives().filter(isOurs);
    return replaced.length > 0 ? `. Before that, ${listPods(replaced, describe)}` : '';
  };
  const objection = (): Objection | undefined => {
    const pods = find();
    if (pods.length === 0) return { observed: () => noneWasThere(options) };
    const left = pods.filter((pod) => !hasLeft(pod));
    if (left.length === 0) return undefined;
    const figures = pods.length > 1 ? `${pods.length - left.length} of ${pods.length} pods are ${check}: ` : '';
    const hint = left.length < pods.length && !options.on ? '. To expect it of some nodes only, name those nodes' : '';
    return {
      final: check === 'evicted' && !mayRollOut(subject) && left.some(({ deletedAt }) => deletedAt !== undefined),
      observed: () => `${figures}${listPods(left, describe)}${describeReplaced(pods)}${hint}`,
      pods: left.every(({ deletedAt }) => deletedAt === undefined) ? { lives: left, outcome: 'evicted' } : undefined,
      stillThere: check === 'gone' ? left : undefined,
    };
  };
  return hold(subject, { check, expected: `to be ${check}`, objection }, options);
}

/** A rollout deletes the old pods some time after its step, so it is not yet known which pods will be evicted. */
export function mayRollOut({ type, runtime }: Subject): boolean {
  return type !== 'pod' && runtime.timeline.actionEntries.some(({ verb }) => verb === 'update');
}

/** For each assertion that pods leave. */
export function expectToLeave({ runtime, lives }: Subject): void {
  runtime.reach.endIfMissed(lives());
  runtime.ending.expectedToLeave(lives());
}

function noneWasThere({ on }: DepartureOptions): string {
  const nodes = on ? [on].flat().map(({ name }) => name) : ['a node'];
  return `it had no pod on ${nodes.join(' or ')}, so there is nothing to check`;
}

/**
 * The pods that were on a node before the last disruption. If there were none, or the scenario has replaced them itself
 * since then, they are the first that came after. The result gives none until there are some.
 */
export function departingPods(subject: Subject, check: 'evicted' | 'gone', options: DepartureOptions): () => PodLife[] {
  const { timeline } = subject.runtime;
  const since = options.since?.from ?? lastDisruptionAt(timeline);
  const names = options.on && [options.on].flat().map(({ name }) => name);
  const isThere = ({ node }: PodLife) => names?.includes(node?.name ?? '') ?? !!node;
  if (subject.type === 'pod') return () => subject.lives().filter((pod) => !names || isThere(pod));

  const isReplaced = (pod: PodLife) => check === 'evicted' && wasDeletedByScenario(pod, timeline);
  // A pod that was Terminating was there too: it is what an out-of-service taint is for.
  const wasThere = (pod: PodLife) =>
    (pod.bound?.to ?? Infinity) <= since && ((isReplaced(pod) ? pod.deletedAt : pod.goneAt) ?? Infinity) > since;
  const hadFailed = (pod: PodLife) => wasEvictedByKubelet(pod) && (removedAt(pod) ?? Infinity) <= since;
  const before = subject.lives().filter((pod) => isThere(pod) && wasThere(pod) && !hadFailed(pod));
  let after: PodLife[] = [];
  return () => {
    // In a rollout, this may change while an expectation waits.
    if (!before.every(isReplaced)) return before;
    if (after.length === 0)
      after = subject.lives().filter((pod) => isThere(pod) && (removedAt(pod) ?? Infinity) > since && !isReplaced(pod));
    return after.length > 0 ? after : before;
  };
}
