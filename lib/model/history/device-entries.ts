import type { DeviceId, DeviceSelector } from '../kubernetes/device.js';
import type { Taint } from '../kubernetes/taint.js';
import type { Toleration } from '../kubernetes/toleration.js';

// The objects of dynamic resource allocation, as a watch showed them.

export const DEVICE_RESOURCES = ['resourceslices', 'devicetaintrules', 'resourceclaims', 'deviceclasses'] as const;
export type DeviceResource = (typeof DEVICE_RESOURCES)[number];

export interface DeviceTaint extends Taint {
  /** As the object has it. With another `timeAdded`, it is another taint. */
  timeAdded?: string;
  /** How long before this write `timeAdded` lies, by the API server's own clock. It is in whole seconds. */
  ageMs?: number;
  /** `timeAdded` on the history's clock, where the cluster has the same clock as the harness. */
  addedAt?: number;
}

interface Sight {
  at: number;
  /** From a log: the change was made no sooner than this, and by this user. */
  from?: number;
  user?: string;
  name: string;
  /** It was already so when recording began. */
  initial?: true;
  gone?: true;
}

/** A ResourceSlice, after every write. */
export interface SliceEntry extends Sight {
  type: 'slice';
  driver: string;
  pool: string;
  /** Only the slices of a pool's highest generation count. */
  generation: number;
  node?: string;
  devices: { name: string; taints?: DeviceTaint[] }[];
}

/** A DeviceTaintRule, after every write. */
export interface TaintRuleEntry extends Sight {
  type: 'taint-rule';
  selector?: DeviceSelector;
  /** Left out if its effect is one that does nothing. */
  taint?: DeviceTaint;
}

export interface AllocatedDevice extends DeviceId {
  /** The DeviceClass that the claim's request asks for. */
  className?: string;
  /** Those of the claim's request. */
  tolerations: Toleration[];
  /** Those of the allocation, where they are not the copy that they should be. */
  allocatedTolerations?: Toleration[];
}

/** A ResourceClaim, whenever its allocation or its pods changed. */
export interface ClaimEntry extends Sight {
  type: 'claim';
  namespace: string;
  /** Empty until it is allocated. */
  devices: AllocatedDevice[];
  /** The UIDs of the pods that may use it, in the claim's order. */
  reservedFor: string[];
  /** The names of the PodGroups whose pods may use it too. */
  reservedForGroups?: string[];
  /** The scheduler made it for a pod that asks for an extended resource, such as `example.com/gpu`. */
  forExtendedResource?: true;
}

/** A DeviceClass, after every write. It changes no deadline, but it sets off a known bug. */
export interface DeviceClassEntry extends Sight {
  type: 'device-class';
}

/** The cluster serves these, and the harness may not read them. */
export interface DevicesUnreadEntry {
  type: 'devices-unread';
  at: number;
  resources: DeviceResource[];
}

export function describeUnread(resources: readonly DeviceResource[]): string {
  return `Device taints are not judged: that takes the permission to list and watch ${resources.join(', ')}. The role evictest-watch-devices grants it.`;
}

export type DeviceEntry = SliceEntry | TaintRuleEntry | ClaimEntry | DeviceClassEntry | DevicesUnreadEntry;

/** One write of a rule or a slice. Without `device`, it is about the whole pool. */
export interface TaintDeviceAction extends Omit<DeviceId, 'device'> {
  verb: 'taint-device';
  device?: string;
  by: 'rule' | 'driver';
  add: Taint[];
  remove: Taint[];
}
