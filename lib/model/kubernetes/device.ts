import { formatTaint, type PlacedTaint } from './taint.js';

export const DEVICE_RESOURCES = ['resourceslices', 'devicetaintrules', 'resourceclaims', 'deviceclasses'] as const;
export type DeviceResource = (typeof DEVICE_RESOURCES)[number];

export function describeUnread(resources: readonly DeviceResource[]): string {
  return `Device taints are not judged: that takes the permission to list and watch ${resources.join(', ')}. The role evictest-watch-devices grants it.`;
}

/** A device's name is unique only in its pool, and a pool's only among those of its driver. */
export interface DeviceId {
  driver: string;
  pool: string;
  device: string;
}

/** A field that is left out matches all. */
export interface DeviceSelector extends Partial<DeviceId> {
  /** It also selects by a DeviceClass or by CEL expressions, which evictest does not evaluate. */
  byAttributes?: true;
  /** That class, if it has no CEL expression besides. */
  className?: string;
}

/** `driver/pool/device`, as Kubernetes writes it. */
export function formatDevice({ driver, pool, device }: DeviceId): string {
  return `${driver}/${pool}/${device}`;
}

/** The last part of `driver/pool/device`. */
function shortDeviceName(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

export function formatPlacedTaint(taint: PlacedTaint): string {
  return `${formatTaint(taint)}${taint.device ? ` on device ${shortDeviceName(taint.device)}` : ''}`;
}

/** A rule with no selector selects no device, and one with an empty selector selects all. */
export function maySelect(selector: DeviceSelector | undefined, id: Partial<DeviceId>): boolean {
  const fits = (field: keyof DeviceId) => id[field] === undefined || (selector?.[field] ?? id[field]) === id[field];
  return selector !== undefined && fits('driver') && fits('pool') && fits('device');
}
