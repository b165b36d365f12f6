import type { ActionEntry } from '../history/entry.js';
import type { NodeLife, PodLife } from '../history/lives.js';
import type { ObjectEntry } from '../history/object-entries.js';
import type { Timeline } from '../history/timeline.js';
import { selects, type Taint } from '../kubernetes/taint.js';
import type { Change } from './single-fault.js';

// What the scenario can change during a fault, so that the program's decision is out of date.

/** Something that the scenario has done, and can undo. */
export type Trigger =
  | { kind: 'taint'; node: string; taint: Taint }
  | { kind: 'device-taint'; pool: string; device?: string; taint: Taint }
  | { kind: 'cordon' | 'failure'; node: string }
  | { kind: 'resource'; object: ObjectEntry };

/** What a call or an event is about, by its names in the cluster. */
export interface Place {
  at: number;
  group?: string;
  resource: string;
  namespace?: string;
  name: string;
}

/** Every taint, cordon and failure that stands. A custom resource is one too, if its creation was the last step. */
export function triggersAt(timeline: Timeline, at: number): Trigger[] {
  const actions = timeline.actionEntries.filter((action) => action.at <= at);
  const object = customResourceOf(actions.at(-1), timeline);
  return [...actions.reduce(standingAfter, []), ...(object ? [{ kind: 'resource', object } as const] : [])];
}

function standingAfter(standing: Trigger[], action: ActionEntry): Trigger[] {
  const set = (kind: 'cordon' | 'failure', node: string, isSet: boolean) => [
    ...standing.filter((one) => one.kind !== kind || one.node !== node),
    ...(isSet ? [{ kind, node }] : []),
  ];
  const without = (removed: Taint[], isThere: (one: Trigger) => boolean) =>
    standing.filter((one) => !('taint' in one && isThere(one) && removed.some((taint) => selects(taint, one.taint))));
  switch (action.verb) {
    case 'taint': {
      const { node, add, remove } = action;
      const kept = without([...add, ...remove], (one) => one.kind === 'taint' && one.node === node);
      return [...kept, ...add.map((taint) => ({ kind: 'taint', node, taint }) as const)];
    }
    case 'taint-device': {
      const { pool, device, add, remove } = action;
      const isThere = (one: Trigger) => one.kind === 'device-taint' && one.pool === pool && one.device === device;
      const kept = without([...add, ...remove], isThere);
      return [...kept, ...add.map((taint) => ({ kind: 'device-taint', pool, device, taint }) as const)];
    }
    case 'cordon':
    case 'uncordon':
      return set('cordon', action.node, action.verb === 'cordon');
    case 'set-health':
      return set('failure', action.node, action.health !== 'healthy');
    case 'set-pressure':
      return set('failure', action.node, action.pressure !== undefined);
    case 'delete-node':
      return standing.filter((one) => !('node' in one) || one.node !== action.node);
    default:
      return standing;
  }
}

function customResourceOf(action: ActionEntry | undefined, { objects, start }: Timeline): ObjectEntry | undefined {
  if (action?.verb !== 'apply') return undefined;
  const uid = objects.uidOf(action.object, action.namespace ?? start.namespace) ?? objects.uidOf(action.object);
  const object = objects.at(uid ?? '');
  return object?.group.includes('.') && !object.group.endsWith('.k8s.io') ? object : undefined;
}

/** The pod of that place, or the pods of its node, if a successor can have the same name. */
export function podsToReplace(timeline: Timeline, { at, group, resource, name, ...place }: Place): PodLife[] {
  const namespace = place.namespace ?? timeline.start.namespace;
  const pods = [...timeline.pods.values()].filter(
    (pod) => !group && pod.created.from <= at && (isBare(pod) || pod.owner?.startsWith('StatefulSet/')),
  );
  if (resource === 'nodes') return pods.filter((pod) => pod.node?.name === name && (pod.deletedAt ?? Infinity) > at);
  return pods.filter((pod) => resource === 'pods' && pod.name === name && pod.namespace === namespace).slice(-1);
}

export function isBare({ ours, owner }: PodLife): boolean {
  return ours && !owner;
}

/** Another node than the pod's, which the scenario has not disturbed by then. */
export function quietNodeFor(pod: PodLife, timeline: Timeline, at: number): NodeLife | undefined {
  const disturbed = triggersAt(timeline, at).flatMap((one) => ('node' in one ? one.node : []));
  const isThere = ({ addedAt = 0, gone }: NodeLife) => addedAt <= at && !gone;
  return [...timeline.nodes.values()].find((one) => one !== pod.node && isThere(one) && !disturbed.includes(one.name));
}

/** Those that are worth trying at this place of a clean run. Before any trigger, the program has nothing to decide. */
export function changesAt(timeline: Timeline, place: Place, isRemoval: boolean): Change[] {
  const hasTrigger = triggersAt(timeline, place.at).length > 0;
  const pods = hasTrigger || isRemoval ? podsToReplace(timeline, place) : [];
  const canMove = pods.some((pod) => isBare(pod) && !pod.traits.claims && quietNodeFor(pod, timeline, place.at));
  return [
    hasTrigger && ('undo' as const),
    pods.length > 0 && ('replace' as const),
    canMove && ('move' as const),
  ].filter((change) => change !== false);
}
