import { callsThatMayHaveDeleted, deletingCallsOf } from '../../../history/deleting-calls.js';
import { TIME_ADDED_PRECISION_MS } from '../../../history/device-index.js';
import type { DeviceUse } from '../../../history/device-lives.js';
import type { FaultLife, PodLife } from '../../../history/lives.js';
import { isFromLogs } from '../../../history/modes.js';
import type { Timeline } from '../../../history/timeline.js';
import type { Attribution, Evictor } from '../evictor.js';
import { conduct as nodeConduct, holdsCall, holdsWatch } from '../node-taints/conduct.js';
import { backOffsOf, hasWorkQueue } from './back-off.js';
import { exposuresOf, reachesPod, stayOn } from './exposures.js';

/** The reason of the DisruptionTarget condition that it gives a pod. */
export const DEVICE_REASON = 'DeletionByDeviceTaintManager';

/** How the device taint controller should behave, by the documentation and the API's comments. */
export const conduct: Omit<Evictor, 'explain' | 'predict'> = {
  kind: 'device',
  name: 'the device taint controller',
  taintsOf: (pod, _, timeline) => exposuresOf(pod, timeline).filter(reachesPod),
  termsOf: (pod, { devices }) => termsWith(pod, devices.usesOf(pod)),
  stayUnder: ({ devices = [] }, taint) =>
    devices
      .filter(({ device }) => device === taint.device)
      .map(({ tolerations }) => stayOn(tolerations, taint))
      .reduce((a, b) => (b.seconds < a.seconds ? b : a), { seconds: Infinity, tolerated: true }),
  precisionMs: TIME_ADDED_PRECISION_MS,
  mayUseOldTerms: false,
  // A deadline follows from `timeAdded`, so neither a new taint nor a new controller can take over or lose a timer.
  mayKeepTimer: () => false,
  restartsIn: () => [],
  drainRateIn: ({ start }) => start.drainPodsPerSecond,
  isBlocked: () => false,
  attribute,
  delaysOf: (work, pod, timeline, stalls) =>
    work === 'seeing'
      ? stalls.withFaults(timeline, (fault) => holdsWatchFor(pod, fault, timeline))
      : nodeConduct.delaysOf(work, pod, timeline, stalls).with(backOffsOf(pod, timeline)),
};

/** An allocation cannot be edited, so they never change. */
export function termsWith({ created }: PodLife, uses: readonly DeviceUse[]): ReturnType<Evictor['termsOf']> {
  return [{ since: created, devices: uses.map(({ device, tolerations }) => ({ device: device.id, tolerations })) }];
}

/** As for node taints, the relay shows an early DELETE that the watch's delay would hide. */
function attribute(pod: PodLife, timeline: Timeline): Attribution {
  const { start, faults } = timeline;
  const by = deleterOf(pod, timeline);
  const isRelayed = by === 'evictor' && start.callsRecorded && !isFromLogs(start);
  const calls = isRelayed ? callsThatMayHaveDeleted(pod, timeline) : [];
  const last = calls.findLast(({ byDeviceController }) => byDeviceController);
  // With a work queue, each try begins with a check that the pod is still due. A held call can make a try long.
  const beganEarlier = !hasWorkQueue(start.kubernetes) || [...faults.values()].some((one) => holdsCall(one, pod.name));
  return last ? { by, requestedAt: last.at, beganEarlier } : { by };
}

/** It has always marked a pod before it deletes it. The mark stays on a pod that it failed to delete. */
function deleterOf(pod: PodLife, timeline: Timeline): Attribution['by'] {
  const calls = deletingCallsOf(pod, timeline);
  if (calls.some(({ byDeviceController }) => byDeviceController)) return 'evictor';
  const isAnothers =
    !!pod.deleter?.user || calls.some(({ byTaintController, operator }) => byTaintController || operator);
  return pod.disruption === DEVICE_REASON && !isAnothers ? 'evictor' : 'other';
}

function holdsWatchFor(pod: PodLife, fault: FaultLife, { devices }: Timeline): boolean {
  return (
    holdsWatch(fault, 'pods', pod.name) ||
    devices.usesOf(pod).some(({ claim, device }) => {
      return (
        holdsWatch(fault, 'resourceclaims', claim.slice(claim.indexOf('/') + 1)) ||
        holdsWatch(fault, 'devicetaintrules', `${device.pool}/${device.device}`) ||
        holdsWatch(fault, 'resourceslices', device.slice)
      );
    })
  );
}
