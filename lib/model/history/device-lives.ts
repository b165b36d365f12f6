import type { DeviceId } from '../kubernetes/device.js';
import type { AllocatedDevice, ClaimEntry, TaintDeviceAction } from './device-entries.js';
import type { TaintInterval } from './lives.js';
import type { Span } from './span.js';

/** One stay of one taint on one device. */
export interface DeviceInterval extends TaintInterval {
  by: TaintDeviceAction['by'];
  /** The name of its DeviceTaintRule. */
  rule?: string;
  /** The class that its rule selects by. It is then `optional`, except for the claims that ask for this class. */
  className?: string;
  countsFrom: Span;
}

export interface DeviceLife extends DeviceId {
  /** `driver/pool/device`. */
  id: string;
  node?: string;
  /** The name of the ResourceSlice that last listed it. */
  slice?: string;
  taintIntervals: DeviceInterval[];
  standing: DeviceInterval[];
  /** The times in which no slice listed it. The last may be open. */
  unlisted: Span[];
}

/** The time in which a claim with this device was reserved for a pod. */
export interface DeviceUse extends Omit<AllocatedDevice, keyof DeviceId>, Pick<ClaimEntry, 'forExtendedResource'> {
  device: DeviceLife;
  /** `namespace/name`. */
  claim: string;
  since: Span;
  until?: Span;
}
