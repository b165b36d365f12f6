import { callsThatMayHaveDeleted, deletingCallsOf } from '../../../history/deleting-calls.js';
import { TIME_ADDED_PRECISION_MS } from '../../../history/device-index.js';
import type { DeviceUse } from '../../../history/device-lives.js';
import type { CallLife, FaultLife, PodLife } from '../../../history/lives.js';
import { isFromLogs } from '../../../history/modes.js';
import type { Timeline } from '../../../history/timeline.js';
import { isNoExecute } from '../../../kubernetes/taint.js';
import type { Attribution, Behaviour, Evictor } from '../evictor.js';
import { behaviour as nodeBehaviour, holdsCall, holdsWatch } from '../node-taints/behaviour.js';
import { backOffsOf, hasWorkQueue } from './back-off.js';
import { exposuresOf, reachesPod, stayOn } from './exposures.js';

const NAME = 'the device taint controller';

/** How the device taint controller should behave, by the documentation and the API's comments. */
export const behaviour: Behaviour<'device-taint-controller'> = {
  id: 'device-taint-controller',
  account: 'device-taint-eviction-controller',
  userAgents: ['device-taint-eviction-controller'],
  reason: 'DeletionByDeviceTaintManager',
  words: { name: NAME, fullName: NAME, caller: NAME, byWhom: ` by ${NAME}`, edit: 'the toleration was edited' },
  isInControllerManager: true,
  hasOwnTimers: false,
  evictsInTurn: true,
  hasRecordedBacklog: false,
  isJudgedIn: ({ devices }) => devices.areJudged,
  isTestedBy: (action) => action.verb === 'taint-device' && action.add.some(isNoExecute),
  lastTaintAt: (_, { devices }) => devices.lastTaintAt,
  mostOtherPodsDue: (_, until, { devices }) => {
    const tainted = [...devices.all.values()].filter(({ taintIntervals }) =>
      taintIntervals.some(({ taint, arrived }) => arrived.from <= until && isNoExecute(taint)),
    );
    return Math.max(0, tainted.length - 1);
  },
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
      : nodeBehaviour
          .delaysOf(work, pod, timeline, stalls)
          .with(backOffsOf(ownCallsAbout(pod, timeline), pod, timeline)),
};

const isOwn = ({ by }: CallLife) => by === behaviour.id;

export function ownCallsAbout({ name, namespace }: PodLife, timeline: Timeline): CallLife[] {
  return timeline.callsAbout('pods', name, namespace).filter(isOwn);
}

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
  const last = calls.findLast(isOwn);
  // With a work queue, each try begins with a check that the pod is still due. A held call can make a try long.
  const beganEarlier = !hasWorkQueue(start.kubernetes) || [...faults.values()].some((one) => holdsCall(one, pod));
  return last ? { by, requestedAt: last.at, beganEarlier } : { by };
}

/** It has always marked a pod before it deletes it. The mark stays on a pod that it failed to delete. */
function deleterOf(pod: PodLife, timeline: Timeline): Attribution['by'] {
  const calls = deletingCallsOf(pod, timeline);
  if (calls.some(isOwn)) return 'evictor';
  const isAnothers = !!pod.deleter?.user || calls.some(({ by }) => by !== 'controller-manager');
  return pod.disruption === behaviour.reason && !isAnothers ? 'evictor' : 'other';
}

function holdsWatchFor(pod: PodLife, fault: FaultLife, { devices }: Timeline): boolean {
  return (
    holdsWatch(fault, 'pods', pod) ||
    devices.usesOf(pod).some(({ claim, device }) => {
      return (
        holdsWatch(fault, 'resourceclaims', claim.slice(claim.indexOf('/') + 1)) ||
        holdsWatch(fault, 'devicetaintrules', `${device.pool}/${device.device}`) ||
        holdsWatch(fault, 'resourceslices', device.slice)
      );
    })
  );
}
