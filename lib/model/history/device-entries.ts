import { z } from 'zod';
import { DEVICE_RESOURCES, type DeviceId, type DeviceSelector } from '../kubernetes/device.js';
import { entry, flag, number, TAINT, text, TOLERATION } from './fields.js';

export type { DeviceResource } from '../kubernetes/device.js';

// The objects of dynamic resource allocation, as a watch showed them.

const DEVICE_ID = z.toZod<DeviceId>()(z.object({ driver: text, pool: text, device: text }));
const DEVICE_SELECTOR = z.toZod<DeviceSelector>()(
  DEVICE_ID.partial().extend({ byAttributes: flag, className: text.optional() }),
);

const DEVICE_TAINT = z.object({
  ...TAINT.shape,
  /** As the object has it. With another `timeAdded`, it is another taint. */
  timeAdded: text.optional(),
  /** How long before this write `timeAdded` lies, by the API server's own clock. It is in whole seconds. */
  ageMs: number.optional(),
  /** `timeAdded` on the history's clock, where the cluster has the same clock as the harness. */
  addedAt: number.optional(),
});
export type DeviceTaint = z.infer<typeof DEVICE_TAINT>;

const DEVICE_OBJECT = {
  /** From a log: the change was made no sooner than this, and by this user. */
  from: number.optional(),
  user: text.optional(),
  name: text,
  /** It was already so when recording began. */
  initial: flag,
  gone: flag,
};

/** A ResourceSlice, after every write. */
export const SLICE = entry('slice', {
  ...DEVICE_OBJECT,
  driver: text,
  pool: text,
  /** Only the slices of a pool's highest generation count. */
  generation: number,
  node: text.optional(),
  devices: z.array(z.object({ name: text, taints: z.array(DEVICE_TAINT).optional() })),
});
export type SliceEntry = z.infer<typeof SLICE>;

/** A DeviceTaintRule, after every write. */
export const TAINT_RULE = entry('taint-rule', {
  ...DEVICE_OBJECT,
  selector: DEVICE_SELECTOR.optional(),
  /** Left out if its effect is one that does nothing. */
  taint: DEVICE_TAINT.optional(),
});
export type TaintRuleEntry = z.infer<typeof TAINT_RULE>;

const ALLOCATED_DEVICE = z.object({
  ...DEVICE_ID.shape,
  /** The DeviceClass that the claim's request asks for. */
  className: text.optional(),
  /** Those of the claim's request. */
  tolerations: z.array(TOLERATION),
  /** Those of the allocation, where they are not the copy that they should be. */
  allocatedTolerations: z.array(TOLERATION).optional(),
});
export type AllocatedDevice = z.infer<typeof ALLOCATED_DEVICE>;

/** A ResourceClaim, whenever its allocation or its pods changed. */
export const CLAIM = entry('claim', {
  ...DEVICE_OBJECT,
  namespace: text,
  /** Empty until it is allocated. */
  devices: z.array(ALLOCATED_DEVICE),
  /** The UIDs of the pods that may use it, in the claim's order. */
  reservedFor: z.array(text),
  /** The names of the PodGroups whose pods may use it too. */
  reservedForGroups: z.array(text).optional(),
  /** The scheduler made it for a pod that asks for an extended resource, such as `example.com/gpu`. */
  forExtendedResource: flag,
});
export type ClaimEntry = z.infer<typeof CLAIM>;

/** A DeviceClass, after every write. It changes no deadline, but it sets off a known bug. */
export const DEVICE_CLASS = entry('device-class', {
  ...DEVICE_OBJECT,
});
export type DeviceClassEntry = z.infer<typeof DEVICE_CLASS>;

/** The cluster serves these, and the harness may not read them. */
export const DEVICES_UNREAD = entry('devices-unread', {
  resources: z.array(z.enum(DEVICE_RESOURCES)),
});
export type DevicesUnreadEntry = z.infer<typeof DEVICES_UNREAD>;

export type DeviceEntry = SliceEntry | TaintRuleEntry | ClaimEntry | DeviceClassEntry | DevicesUnreadEntry;

/** One write of a rule or a slice. Without `device`, it is about the whole pool. */
export const TAINT_DEVICE_ACTION = z.object({
  ...DEVICE_ID.shape,
  verb: z.literal('taint-device'),
  device: text.optional(),
  by: z.enum(['rule', 'driver']),
  add: z.array(TAINT),
  remove: z.array(TAINT),
});
export type TaintDeviceAction = z.infer<typeof TAINT_DEVICE_ACTION>;
