import type { V1ObjectMeta } from '@kubernetes/client-node';
import { flawOf } from '../../../history/read-history.js';
import { type Node, type Pod, stateOfNode, taintsOf } from '../../../kube/objects.js';
import { type DeviceObject, stateOfClaim, stateOfRule, stateOfSlice } from '../../../kube/recorder/device-states.js';
import { stateOfPod } from '../../../kube/recorder/pod-state.js';
import { stateOfObject } from '../../../kube/recorder/workload-states.js';
import { isObject, type JsonObject, valueAt } from '../../../input/json.js';
import type { DeviceResource } from '../../../model/history/device-entries.js';
import type { AuditedRequest, DeviceRecord, DeviceState, NodeRecord, PodRecord } from './records.js';
import { timeOf } from './times.js';

// Only what these functions take from an object is kept. Each throws if its object is malformed.

/** Answers with an equal value that is already in memory, or with a copy that holds on to no larger text. */
export type Share = <T>(value: T) => T;

/** The items of a list have no `kind` unless kubectl printed them, so those are known by their fields. */
export function kindOf(object: unknown): 'Pod' | 'Node' | 'Event' | undefined {
  if (!isObject(object) || !isObject(object.metadata)) return undefined;
  const { kind, apiVersion = 'v1' } = object;
  if ((kind ?? 'Event') === 'Event' && isObject(object.involvedObject ?? object.regarding)) return 'Event';
  if (apiVersion !== 'v1') return undefined;
  if (kind !== undefined) return kind === 'Pod' || kind === 'Node' ? kind : undefined;
  if (valueAt(object, ['spec', 'containers'])) return 'Pod';
  return valueAt(object, ['status', 'nodeInfo']) ? 'Node' : undefined;
}

export function textAt(root: unknown, ...path: string[]): string | undefined {
  const value = valueAt(root, path);
  return typeof value === 'string' ? value : undefined;
}

/** Some exporters write numbers as text. */
export function numberAt(root: unknown, ...path: string[]): number | undefined {
  const value = valueAt(root, path);
  if (typeof value === 'string' && /^\d+$/.test(value)) return Number(value);
  return typeof value === 'number' ? value : undefined;
}

/** What a history could not hold is refused here, where the file and the line are known. */
function checked<T extends object>(state: T): T {
  const flaw = flawOf({ ...state, at: 0 });
  if (flaw) throw new TypeError(flaw);
  return state;
}

function versionOf({ resourceVersion }: V1ObjectMeta): number | undefined {
  return Number(resourceVersion) || undefined;
}

function changeOf({ status }: Node | Pod, type: string, holds?: 'True'): number | undefined {
  const condition = status?.conditions?.find((one) => one.type === type && one.status === (holds ?? one.status));
  return timeOf(condition?.lastTransitionTime);
}

export function nodeRecordOf(object: unknown, share: Share): NodeRecord {
  const node = object as Node;
  const taintTimes = taintsOf(node).flatMap((taint, index) => {
    const addedAt = timeOf(node.spec?.taints?.[index]?.timeAdded);
    return addedAt ? { taint, addedAt } : [];
  });
  return {
    uid: share(textAt(node, 'metadata', 'uid')),
    resourceVersion: versionOf(node.metadata),
    createdAt: timeOf(node.metadata.creationTimestamp),
    state: share(checked(stateOfNode(node))),
    taintTimes: share(taintTimes),
    readyChangedAt: changeOf(node, 'Ready'),
  };
}

export function podRecordOf(object: unknown, share: Share): PodRecord {
  const pod = object as Pod;
  const { metadata } = pod;
  const state = checked(stateOfPod(pod));
  state.tolerations = share(state.tolerations);
  state.traits = share(state.traits);
  state.trouble &&= share(state.trouble.split(':', 1)[0]);
  const [goneBy, grace] = [timeOf(metadata.deletionTimestamp), numberAt(metadata, 'deletionGracePeriodSeconds')];
  return {
    resourceVersion: versionOf(metadata),
    createdAt: timeOf(metadata.creationTimestamp),
    state,
    scheduledAt: changeOf(pod, 'PodScheduled', 'True'),
    deletedAt: goneBy && goneBy - (grace ?? 0) * 1000,
    deletionGracePeriodSeconds: grace,
    disruptedAt: changeOf(pod, 'DisruptionTarget', 'True'),
    claims:
      new Set(pod.spec?.resourceClaims?.map(({ name, resourceClaimName }) => resourceClaimName ?? `/${name}`)).size ||
      undefined,
    hasFinalizers: metadata.finalizers?.length ? true : undefined,
  };
}

const DEVICE_STATES: Record<DeviceResource, (object: DeviceObject, clock: () => undefined) => DeviceState> = {
  resourceslices: stateOfSlice,
  devicetaintrules: stateOfRule,
  resourceclaims: stateOfClaim,
  deviceclasses: ({ metadata }) => ({ type: 'device-class', name: metadata.name }),
};

export function deviceRecordOf(resource: DeviceResource, object: unknown, share: Share): DeviceRecord {
  const { metadata } = object as { metadata: V1ObjectMeta };
  return {
    uid: share(metadata.uid),
    resourceVersion: versionOf(metadata),
    createdAt: timeOf(metadata.creationTimestamp),
    state: share(checked(DEVICE_STATES[resource](object as DeviceObject, () => undefined))),
    isDeleting: metadata.deletionTimestamp ? true : undefined,
    hasFinalizers: metadata.finalizers?.length ? true : undefined,
  };
}

export function workloadOf(object: JsonObject, share: Share): AuditedRequest['workload'] {
  const state = stateOfObject(object);
  return state && share(checked(state));
}
