import { atLeast, isVersion, parseVersion } from '../version.js';
import {
  misscheduledStuck,
  surgeOntoTaintedNode,
  taintErased,
  unreachableNotRestored,
} from './assertion-signatures.js';
import type { KnownIssue } from './known-issue.js';
import {
  deleteGivenUp,
  liveEntryBlocksNamesake,
  namesakesTimer,
  spentEntryBlocksNamesake,
  staleTaint,
} from './race-signatures.js';
import { secondsOverflow, timerNeverRescheduled, timerOutlivesLimit, timerRestarted } from './timer-signatures.js';

const upstream = (...numbers: number[]) =>
  numbers.map((number) => `https://github.com/kubernetes/kubernetes/issues/${number}`);

/** A violation takes the first entry that matches it and affects the version. */
export const KNOWN_ISSUES: readonly KnownIssue[] = [
  {
    id: 'kubernetes/kubernetes#107543',
    title: 'lost eviction',
    cause:
      "If a pod is seen to go before the reply to its DELETE arrives, the controller keeps a spent entry under the pod's name, and sets no timer for the next pod of that name.",
    links: upstream(107543, 125332, 129577),
    fixedIn: ['1.33.0'],
    ...spentEntryBlocksNamesake,
  },
  {
    id: 'evictest/namesake-during-delete',
    title: 'no timer for a pod created during its namesake’s eviction',
    cause:
      'While a DELETE is in flight its entry holds the name, so a new pod of that name gets no timer, and nothing looks at it again.',
    links: [],
    fixedIn: [],
    ...liveEntryBlocksNamesake,
  },
  {
    id: 'kubernetes/kubernetes#140639',
    title: 'failed DELETE is given up',
    cause: 'The controller tries a deletion five times, 10 ms apart, and then forgets the pod.',
    links: upstream(140639),
    fixedIn: [],
    ...deleteGivenUp,
  },
  {
    id: 'kubernetes/kubernetes#108982',
    title: 'timer never rescheduled',
    cause:
      'A running timer is kept as long as the pod has any deadline, though a second taint, a removed taint or an edited toleration has moved that deadline.',
    links: upstream(108982, 102993, 85980),
    fixedIn: [],
    ...timerNeverRescheduled,
  },
  {
    id: 'kubernetes/kubernetes#90794',
    title: 'timer outlives its taint',
    cause: 'The timer is not cancelled when every taint that remains is tolerated for ever.',
    links: upstream(90794, 93722),
    fixedIn: ['1.17.12', '1.18.9', '1.19.0'],
    ...timerOutlivesLimit,
  },
  {
    id: 'kubernetes/kubernetes#108268',
    title: 'timer restarts with the controller',
    cause: 'Timers live only in memory, so a restarted controller counts the whole toleration again.',
    links: upstream(108268),
    fixedIn: [],
    ...timerRestarted,
  },
  {
    id: 'kubernetes/kubernetes#139992',
    title: 'eviction from a clean node',
    cause:
      'The node and pod watches are not ordered with each other, so a new pod can be held to a taint that has already gone.',
    links: upstream(139992, 119862),
    fixedIn: [],
    ...staleTaint,
  },
  {
    id: 'evictest/stale-pod-watch',
    title: 'eviction by a namesake’s timer',
    cause:
      "Timers are kept by name and the DELETE names no UID, so an old pod's timer evicts a new pod of the same name.",
    links: upstream(141568),
    fixedIn: [],
    ...namesakesTimer,
  },
  {
    id: 'evictest/toleration-overflow',
    title: 'huge tolerationSeconds overflows',
    cause: 'The seconds are multiplied into 64 bits of nanoseconds, so more than 292 years can wrap round to a moment.',
    links: [],
    fixedIn: [],
    ...secondsOverflow,
  },
  {
    id: 'kubernetes/kubernetes#128304',
    title: 'taint erased by the node controller',
    cause:
      "The node controller's PATCH replaces the whole list of taints with no resourceVersion, and so undoes a concurrent write.",
    links: upstream(128304, 113136),
    fixedIn: ['1.26.0'],
    ...taintErased,
  },
  {
    id: 'kubernetes/kubernetes#89012',
    title: 'unreachable taint not restored',
    cause:
      'The node controller remembers having tainted a failed node, and does not check that the NoExecute taint is still there.',
    links: upstream(89012, 89059),
    fixedIn: ['1.19.0'],
    ...unreachableNotRestored,
  },
  {
    id: 'kubernetes/kubernetes#118823',
    title: 'DaemonSet surge sticks',
    cause:
      'A surging rollout creates a new pod for a node that the new template does not tolerate, and waits for it for ever.',
    links: upstream(118823, 119317),
    fixedIn: ['1.28.0'],
    ...surgeOntoTaintedNode,
  },
  {
    id: 'kubernetes/kubernetes#132459',
    title: 'numberMisscheduled sticks',
    cause:
      'The DaemonSet is not synced when a taint leaves a node that already runs its pod, so its status goes stale.',
    links: upstream(132459, 132477),
    since: '1.33.0',
    fixedIn: ['1.34.0'],
    ...misscheduledStuck,
  },
];

export function findIssue(id: string): KnownIssue | undefined {
  return KNOWN_ISSUES.find((issue) => issue.id === id);
}

export function affects({ since, fixedIn }: KnownIssue, version: string): boolean {
  if (!isVersion(version) || (since && !atLeast(version, since))) return false;
  const fix = fixedIn.find((release) => parseVersion(release)[1] === parseVersion(version)[1]) ?? fixedIn.at(-1);
  return fix === undefined || !atLeast(version, fix);
}

/** `fixed in 1.33.0`, or that it is not. */
export function describeFix({ fixedIn }: KnownIssue): string {
  return fixedIn.length > 0 ? `fixed in ${fixedIn.join(', ')}` : 'not fixed in any release';
}
