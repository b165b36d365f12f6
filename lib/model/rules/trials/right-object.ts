import { inSeconds } from '../../../support/duration.js';
import { deletingCallsOf } from '../../history/deleting-calls.js';
import { type CallLife, labelOf, type PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import type { Breach } from './breach.js';
import { DELETED, DELETED_AGAIN, disturbedNodesOf, nameOfPods } from './end.js';
import { hasSucceeded, isProgram, programName, verbOf, writesOf } from './program.js';

// Right object: a deletion takes the object that the program had decided on, and not a later one of its name.

const NO_UID = 'The request has no UID in its preconditions';

export function wrongObjectBreaches(timeline: Timeline): Breach[] {
  return writesOf(timeline)
    .filter((call) => ['delete', 'evict'].includes(verbOf(call)) && call.name !== '' && hasSucceeded(call))
    .flatMap((call) => (!call.group && call.resource === 'pods' ? ofPod(call, timeline) : ofObject(call, timeline)));
}

/** What the program had been told of this name by the time of the call. A list does not say which objects it had. */
function toldBefore(call: CallLife, timeline: Timeline) {
  return timeline.told.filter(
    ({ at, by, group, resource, namespace, name }) =>
      at <= call.at &&
      isProgram(by, timeline) &&
      group === call.group &&
      resource === call.resource &&
      (name === '' || (name === call.name && namespace === call.namespace)),
  );
}

/** The reply to an eviction names no pod. Of those that had the name, it took the first that it can have taken. */
function podTakenBy(call: CallLife, timeline: Timeline): PodLife | undefined {
  if (call.repliedUid) return timeline.pods.get(call.repliedUid);
  let taken;
  for (let pod = timeline.podNamed(call.name, call.namespace); pod; pod = pod.previous)
    if (pod.deletedByUsAt === undefined && deletingCallsOf(pod, timeline).includes(call)) taken = pod;
  return taken;
}

function ofPod(call: CallLife, timeline: Timeline): Breach[] {
  const pod = podTakenBy(call, timeline);
  const meant = pod?.previous;
  if (call.uid || !pod || !meant || (pod.deletedAt ?? Infinity) < call.at) return [];
  const told = toldBefore(call, timeline);
  const existsFrom = Math.max(pod.created.from, meant.deletedByUsAt ?? -Infinity);
  const knew = told.some(({ uid, at }) => (uid ? uid === pod.uid : at >= existsFrom));
  const hasMade = writesOf(timeline).some(({ repliedUid, at }) => repliedUid === pod.uid && at < call.at);
  let why;
  if (call.at < existsFrom) why = 'before that pod existed';
  else if (told.length > 0 && !knew && !hasMade) why = 'before it was told of that pod';
  else if (hasLeftTrigger(pod, meant, timeline)) why = `when only ${meant.node?.name ?? ''} had the trigger`;
  else return [];
  return [
    {
      kind: 'wrong-object',
      about: `${verbOf(call)} pods`,
      at: pod.deletedAt ?? call.at,
      pod,
      expected: `${programName(timeline)} to ${verbOf(call)} pod ${labelOf(meant)}, or no pod`,
      observed: `its request took the next pod of that name, ${labelOf(pod)}${pod.node ? ` on ${pod.node.name}` : ''}. It was sent at ${inSeconds(call.at)}, ${why}. ${NO_UID}`,
    },
  ];
}

/** The earlier pod was on a disturbed node and this one is not, where the clean runs delete no such pod. */
function hasLeftTrigger(pod: PodLife, meant: PodLife, timeline: Timeline): boolean {
  const disturbed = disturbedNodesOf(timeline);
  if (!disturbed.has(meant.node?.name ?? '') || disturbed.has(pod.node?.name ?? '')) return false;
  const clean = timeline.start.trial?.clean?.end[nameOfPods(timeline.workloads.of(pod), timeline)] ?? {};
  return [DELETED_AGAIN, `${DELETED} on the other nodes`].every((fact) => !(fact in clean) || clean[fact] === 'none');
}

function ofObject(call: CallLife, timeline: Timeline): Breach[] {
  const { repliedUid: taken, resource, name } = call;
  const told = toldBefore(call, timeline);
  const meant = told.at(-1)?.uid;
  const isKnown =
    told.some(({ uid }) => uid === taken) ||
    writesOf(timeline).some(({ repliedUid, at }) => repliedUid === taken && at < call.at);
  if (call.uid || !taken || !meant || isKnown) return [];
  const label = (uid: string) => `${resource}/${labelOf({ name, uid })}`;
  return [
    {
      kind: 'wrong-object',
      about: `delete ${resource}`,
      at: call.repliedAt ?? call.at,
      expected: `${programName(timeline)} to delete ${label(meant)}, or nothing`,
      observed: `its request took the next object of that name, ${label(taken)}. It was sent at ${inSeconds(call.at)}, before it was told of that object. ${NO_UID}`,
    },
  ];
}
