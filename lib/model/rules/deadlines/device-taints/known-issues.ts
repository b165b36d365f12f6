import { type KnownIssue, upstreamIssue, upstreamPull } from '../../../known-issue.js';

export const SINCE = '1.33.0';

/** The device taint controller's bugs. Each has its trigger in flaws.ts. Of several that act together, the first is named. */
export const DEVICE_BUGS = {
  extendedResource: {
    id: 'kubernetes/kubernetes#141290',
    title: 'a pod that asks for an extended resource is not evicted',
    cause:
      "The controller looks for a pod's claims only in the pod's spec. The claim that the scheduler makes for an extended resource, such as example.com/gpu, is named in the pod's status. So no taint of that device evicts the pod.",
    links: [upstreamIssue(141290), upstreamPull(142289)],
    since: '1.34.0',
    fixedIn: ['1.38.0'],
    basis:
      'Measured on 1.34.3, the first minor version with the gate DRAExtendedResource, and reported on 1.36. The fix was merged for 1.38, and no backport was found.',
  },
  deletedRule: {
    id: 'evictest/deleted-device-rule',
    title: 'eviction for a DeviceTaintRule that was deleted',
    cause:
      'If a DeviceClass or a rule is written while a rule taints a device, and no taint changes, the controller keeps an old copy of the ResourceSlice. It goes on seeing the taints in that copy, so deleting the rule cancels nothing.',
    links: [upstreamPull(134152)],
    since: SINCE,
    fixedIn: ['1.35.0'],
    basis:
      'Measured on 1.33.4 and 1.34.3. The source of 1.35 keeps slices by name and reads the rules itself; no report was found.',
  },
  hiddenTaint: {
    id: 'evictest/hidden-device-taint',
    title: 'an old copy of a ResourceSlice hides a new device taint',
    cause:
      'After the same write of a DeviceClass or a rule, the controller looks each device up in the old copy or the new one, by chance. In the old copy it misses every later taint of that pool, and the pod is not evicted.',
    links: [upstreamPull(134152)],
    since: SINCE,
    fixedIn: ['1.35.0'],
    basis:
      'Measured on 1.33.4 and 1.34.3. The source of 1.35 keeps slices by name and reads the rules itself; no report was found.',
  },
  deleteGivenUp: {
    id: 'evictest/device-delete-given-up',
    title: 'failed DELETE for a device taint is given up',
    cause: 'The device taint controller tries a deletion five times, 10 ms apart, and then forgets the pod.',
    links: [upstreamPull(134152)],
    since: SINCE,
    fixedIn: ['1.35.0'],
    basis: 'Measured on 1.33.4 and 1.34.3. The source of 1.35 tries again with a back-off; no report was found.',
  },
  orphanedTimer: {
    id: 'evictest/orphaned-device-timer',
    title: 'timer for a device taint that nothing can cancel',
    cause:
      'Timers are kept by name. When the DELETE of a pod returns, the controller forgets any timer that it has set for the next pod of that name. That timer runs on, and evicts the pod even after the taint was removed.',
    links: [upstreamPull(134152)],
    since: SINCE,
    fixedIn: ['1.35.0'],
    basis: 'Measured on 1.33.4 and 1.34.3. The source of 1.35 keeps timers by UID; no report was found.',
  },
  sharerSkipped: {
    id: 'evictest/shared-claim-skipped',
    title: 'a missing pod hides the later pods of a shared claim',
    cause:
      "The controller goes through a claim's reservedFor and stops at the first pod that it does not find. The pods after that one get no timer, and keep a timer that should be cancelled.",
    links: [upstreamPull(135686)],
    since: SINCE,
    fixedIn: ['1.37.0'],
    basis:
      'Measured on 1.33.4 and 1.34.3. A fix proposed in December 2025 was closed. The source for 1.37 no longer has it; 1.36 was not read.',
  },
  watchesOutOfOrder: {
    id: 'evictest/device-watches-out-of-order',
    title: 'eviction from a clean device',
    cause:
      'The watches of rules, slices, claims and pods are not ordered with each other, so a new pod can be evicted for a device taint that was already removed.',
    links: [upstreamIssue(139992)],
    since: SINCE,
    fixedIn: [],
    basis: 'Measured on 1.33.4 and 1.34.3. The linked report is of the same race in the controller for node taints.',
  },
  tolerationsNotCopied: {
    id: 'kubernetes/kubernetes#134434',
    title: "the scheduler drops a claim's tolerations",
    cause:
      "The controller reads the tolerations in a claim's allocation, and the scheduler does not copy them there. So a pod is evicted immediately, though its claim tolerates the taint.",
    links: [upstreamIssue(134434), upstreamPull(134479)],
    since: SINCE,
    fixedIn: ['1.35.0'],
    basis: 'Measured on 1.33.4 and 1.34.3; the fix dates from October 2025, before 1.35.0, and no backport was found.',
  },
  emptyEffect: {
    id: 'evictest/empty-device-toleration',
    title: 'a device toleration with no effect is ignored',
    cause:
      'The documentation says that an empty toleration matches all taints, and the API that an empty effect matches all effects. The controller counts only the tolerations whose effect is NoExecute.',
    links: [],
    since: SINCE,
    fixedIn: [],
    basis: 'Measured on 1.33.4 and 1.34.3, and still in the source of 1.37; no report was found.',
  },
  secondsOverflow: {
    id: 'evictest/device-toleration-overflow',
    title: 'huge tolerationSeconds of a claim overflows',
    cause:
      'The seconds are multiplied into 64 bits of nanoseconds, so more than 292 years can overflow to a very short time, or to a time in the past.',
    links: [],
    since: SINCE,
    fixedIn: [],
    basis: 'Measured on 1.33.4 and 1.34.3, and still in the source of 1.37; no report was found.',
  },
} satisfies Record<string, KnownIssue>;

export type DeviceBug = keyof typeof DEVICE_BUGS;
