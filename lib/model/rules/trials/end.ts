import { groupBy } from '../../../support/group-by.js';
import { stableName } from '../../faults/stable-names.js';
import { callsThatMayHaveDeleted } from '../../history/deleting-calls.js';
import type { PodLife, WorkloadLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import type { CleanOutcome, Facts } from '../../history/trial-entries.js';
import { firedFaultsOf, hasSucceeded, isProgram, stableNameOf, verbOf, writesOf } from './program.js';

// How a run ended, in terms that do not depend on its names or on where the scheduler put its pods.

/** How many objects have the name. */
export const COUNT = 'count';
export const DELETED = 'deleted';
export const DELETED_AGAIN = 'replacements deleted';

/** If an object has none of these facts, that is a fact too. Any other may only record how the run went. */
function isMark(fact: string): boolean {
  return /^(taint|finalizer|label) |^(cordon|deleting)$/.test(fact);
}

/** The objects and the pods at the last read. */
export function endOf(timeline: Timeline): Record<string, Facts> {
  const { objects, at } = timeline.endState ?? { at: timeline.now };
  const disturbed = disturbedNodesOf(timeline);
  const pods = timeline.workloads.all.flatMap((workload) => podFactsOf(workload, disturbed, at, timeline));
  return { ...objects, ...mergedByName(pods) };
}

/** Objects with generated names share a name, and so a fact has the values of them all. */
export function mergedByName(objects: readonly (readonly [name: string, facts: Facts])[]): Record<string, Facts> {
  const merged = (alike: Facts[]) =>
    [...groupBy(alike.flatMap(Object.entries<string>), ([fact]) => fact)].map(
      ([fact, all]) =>
        [
          fact,
          all
            .map(([, value]) => value)
            .sort()
            .join(', '),
        ] as const,
    );
  return Object.fromEntries(
    [...groupBy(objects, ([name]) => name)].map(([name, alike]) => [
      name,
      { ...Object.fromEntries(merged(alike.map(([, facts]) => facts))), [COUNT]: String(alike.length) },
    ]),
  );
}

/** The nodes that the scenario or the program has written to. */
export function disturbedNodesOf(timeline: Timeline): Set<string> {
  return new Set([
    ...timeline.actionEntries.flatMap((action) => ('node' in action ? action.node : [])),
    ...writesOf(timeline).flatMap(({ group, resource, name }) => (!group && resource === 'nodes' ? name : [])),
  ]);
}

/** As in `the pods of Deployment web`. */
export function nameOfPods(workload: WorkloadLife, timeline: Timeline): string {
  const name = stableNameOf({ ...workload, resource: workload.kind }, timeline).replace('/', ' ');
  return workload.kind === 'Pod' ? name.replace('Pod', 'pod') : `the pods of ${name}`;
}

function podFactsOf(workload: WorkloadLife, disturbed: Set<string>, at: number, timeline: Timeline): [string, Facts][] {
  const pods = workload.pods.filter(({ created }) => created.to <= at);
  if (pods.length === 0) return [];
  const isDeleted = ({ deletedAt = Infinity }: PodLife) => deletedAt <= at;
  const firstLossAt = Math.min(...pods.map(({ deletedAt = Infinity }) => deletedAt));
  // A StatefulSet that starts one pod at a time may make the first pod of a name at any time.
  const isNamed = ({ owner = 'StatefulSet/' }: PodLife) => owner.startsWith('StatefulSet/');
  const isFirst = (pod: PodLife) => (isNamed(pod) ? !pod.previous : pod.created.to <= firstLossAt);
  const byProgram = (pod: PodLife) =>
    callsThatMayHaveDeleted(pod, timeline).some((call) => hasSucceeded(call) && isProgram(call.by, timeline));
  const groupOf = (pod: PodLife) => {
    if (disturbed.size === 0) return isNamed(pod) && workload.kind !== 'Pod' ? ` (${pod.name})` : '';
    const node = pod.node?.name ?? '';
    return disturbed.has(node) ? ` on ${stableName(timeline, node)}` : ' on the other nodes';
  };
  const judged = pods.filter((pod) => isFirst(pod) && pod.deletedByUsAt === undefined && pod.bound);
  const shares = [...groupBy(judged, groupOf)].map(([group, alike]) => {
    const share = alike.every(isDeleted) ? 'all' : alike.some(isDeleted) ? 'some' : 'none';
    return [`${DELETED}${group}`, share] as const;
  });
  const isReady = ({ readiness }: PodLife) => readiness.findLast((change) => change.at <= at)?.ready;
  const isHeld = (pod: PodLife) =>
    isDeleted(pod) && (pod.goneAt ?? Infinity) > at && !!pod.finalizers?.at(-1)?.names[0];
  const facts = {
    ...Object.fromEntries(shares),
    [DELETED_AGAIN]: pods.some((pod) => !isFirst(pod) && isDeleted(pod) && byProgram(pod)) ? 'some' : 'none',
    ready: String(pods.filter(isReady).length),
    'held by a finalizer': String(pods.filter(isHeld).length),
  };
  return [[nameOfPods(workload, timeline), facts]];
}

/** One fact in which a trial has ended otherwise than the clean runs. A value is absent where there is no such fact. */
export interface Difference {
  object: string;
  fact: string;
  clean?: string;
  seen?: string;
}

export function isAboutPods({ object }: Pick<Difference, 'object'>): boolean {
  return object.includes(' ') && !/^\S+\//.test(object);
}

export function differencesOf(timeline: Timeline, clean: CleanOutcome): Difference[] {
  const end = endOf(timeline);
  const known = Object.entries(clean.end).flatMap(([object, agreed]): Difference[] => {
    const facts: Partial<Facts> = { [COUNT]: '0', ...end[object] };
    if (agreed[COUNT] === null) return [];
    const isCounted = agreed[COUNT] === facts[COUNT];
    const compared = isCounted ? [...Object.keys(agreed), ...Object.keys(facts).filter(isMark)] : [COUNT];
    return [...new Set(compared)].flatMap((fact) => {
      const [expected, seen] = [agreed[fact], facts[fact]];
      if (expected === null || expected === seen) return [];
      if (seen === undefined && isOfFalseCondition(fact, agreed)) return [];
      // No pod was in that place. And a program that gets two changes at once may replace a pod only once.
      if (fact.startsWith(DELETED) && (seen === undefined || expected === 'some')) return [];
      if (fact === DELETED_AGAIN && expected === 'some') return [];
      return { object, fact, clean: expected, seen };
    });
  });
  // Before the first step, an operator on a new control plane may still be making what it needs for itself.
  const from = Math.max(timeline.actionEntries[0]?.at ?? 0, firedFaultsOf(timeline)[0]?.firedAt ?? 0);
  const made = writesOf(timeline)
    .filter((call) => verbOf(call) === 'create' && !call.subresource && (call.repliedAt ?? Infinity) >= from)
    .filter(({ resource }) => !clean.resources.some((one) => one.resource === resource && one.namesVary))
    .map((call) => stableNameOf(call, timeline));
  const extra = [...new Set(made)].flatMap((object) => {
    const seen = end[object]?.[COUNT] ?? '0';
    return object in clean.end || seen === '0' ? [] : { object, fact: COUNT, clean: '0', seen };
  });
  return [...known, ...extra];
}

/** Many programs add a condition only when it first becomes true, and a fault may let them pass over that state. */
function isOfFalseCondition(fact: string, facts: CleanOutcome['end'][string]): boolean {
  const [condition] = /^status\..*conditions\[[^\]]+\]/.exec(fact) ?? [];
  return condition !== undefined && facts[`${condition}.status`] === 'False';
}

/** How the object is with this value of the fact: `nodes/node-1 has the taint k:NoSchedule`. */
export function describeFact(object: string, fact: string, value: string | undefined): string {
  if (fact === COUNT)
    return value === '0'
      ? `${object} does not exist`
      : value === '1'
        ? `${object} exists`
        : `${value} of ${object} exist`;
  if (isAboutPods({ object })) {
    if (fact === DELETED_AGAIN) return `the program deleted ${value} of the replacements for ${object}`;
    if (!fact.startsWith(DELETED)) return `${value} of ${object.replace(/^pod /, 'the pods called ')} are ${fact}`;
    const place = fact.slice(DELETED.length);
    if (object.startsWith('pod ')) return `${object}${place} was ${value === 'none' ? 'not ' : ''}deleted`;
    return `${value} of ${object}${place} were deleted`;
  }
  if (fact === 'cordon') return `${object} is ${value ? '' : 'not '}cordoned`;
  if (fact === 'deleting') return `${object} is ${value ? '' : 'not '}being deleted`;
  if (value === undefined) return `${object} has no ${fact}`;
  if (/^(taint|finalizer) /.test(fact)) return `${object} has the ${fact}`;
  return `${object} has ${fact} ${value.startsWith('#') ? `with the digest ${value.slice(1, 5)}…` : `= ${value}`}`;
}
