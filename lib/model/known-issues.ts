import { atLeast, isVersion, parseVersion } from './kubernetes/version.js';
import {
  misscheduledStuck,
  surgeOntoTaintedNode,
  taintErased,
  unreachableNotRestored,
} from './known/assertion-signatures.js';
import type { KnownIssue } from './known/known-issue.js';
import {
  deleteGivenUp,
  liveEntryBlocksNamesake,
  namesakesTimer,
  orphanedTimer,
  spentEntryBlocksNamesake,
  staleTaint,
} from './known/race-signatures.js';
import {
  secondsOverflow,
  timerNeverRescheduled,
  timerOutlivesLimit,
  timerRestarted,
} from './known/timer-signatures.js';

const UPSTREAM = 'https://github.com/kubernetes/kubernetes';
const issue = (number: number) => `${UPSTREAM}/issues/${number}`;
const pull = (number: number) => `${UPSTREAM}/pull/${number}`;

/** A violation takes the first entry that matches it and affects the version. */
export const KNOWN_ISSUES: readonly KnownIssue[] = [
  {
    id: 'kubernetes/kubernetes#107543',
    title: 'lost eviction',
    cause:
      "If a pod is seen to go before the reply to its DELETE arrives, the controller keeps a spent entry under the pod's name, and sets no timer for the next pod of that name.",
    links: [issue(107543), issue(125332), pull(129577)],
    fixedIn: ['1.33.0'],
    basis: 'Measured on 1.32.3 and gone on 1.33.4; the fix is taken to date from 1.33.0, and no backport was found.',
    ...spentEntryBlocksNamesake,
  },
  {
    id: 'evictest/namesake-during-delete',
    title: 'no timer for a pod created during its namesake’s eviction',
    cause:
      'While a DELETE is in flight its entry holds the name, so a new pod of that name gets no timer, and the controller does not look at it again until its taints or tolerations change.',
    links: [],
    fixedIn: [],
    basis:
      "Met by hunts on 1.32.3, measured on 1.34.3 and read in the controller's source; no report or fix was found.",
    ...liveEntryBlocksNamesake,
  },
  {
    id: 'kubernetes/kubernetes#140639',
    title: 'failed DELETE is given up',
    cause: 'The controller tries a deletion five times, 10 ms apart, and then forgets the pod.',
    links: [issue(140639), pull(141568)],
    fixedIn: [],
    basis: 'Measured from 1.25.3 to 1.34.3; the fix, proposed in August 2026, was not merged when checked.',
    ...deleteGivenUp,
  },
  {
    id: 'kubernetes/kubernetes#108982',
    title: 'timer never rescheduled',
    cause:
      'A running timer is kept as long as the pod has any deadline, though a second taint, a removed taint or an edited toleration has moved that deadline.',
    links: [issue(108982), issue(102993), pull(109226), pull(85980)],
    fixedIn: [],
    basis: 'Measured on every version tried, up to 1.34.3; the proposed fixes were closed unmerged.',
    ...timerNeverRescheduled,
  },
  {
    id: 'kubernetes/kubernetes#90794',
    title: 'timer outlives its taint',
    cause: 'The timer is not cancelled when every taint that remains is tolerated for ever.',
    links: [issue(90794), pull(93722)],
    fixedIn: ['1.16.15', '1.17.12', '1.18.9', '1.19.0'],
    basis: 'The release notes of 1.16.15, 1.17.12 and 1.18.9 list the fix, which was merged before 1.19.0.',
    ...timerOutlivesLimit,
  },
  {
    id: 'kubernetes/kubernetes#108268',
    title: 'timer restarts with the controller',
    cause: 'Timers live only in memory, so a restarted controller counts the whole toleration again.',
    links: [issue(108268)],
    fixedIn: [],
    basis: 'Measured from 1.25.3 to 1.34.3; the report was closed as stale, with no fix.',
    ...timerRestarted,
  },
  {
    id: 'kubernetes/kubernetes#139992',
    title: 'eviction from a clean node',
    cause:
      'The node and pod watches are not ordered with each other, so a pod can be held to a taint that has already gone, or to a toleration that it has already changed.',
    links: [issue(139992), issue(119862), pull(140198)],
    fixedIn: [],
    basis:
      'Measured from 1.25.3 to 1.34.3 and reported on 1.35; the fix, proposed in July 2026, was not merged when checked.',
    ...staleTaint,
  },
  {
    id: 'evictest/stale-pod-watch',
    title: 'eviction by a namesake’s timer',
    cause:
      "Timers are kept by name and the DELETE names no UID, so an old pod's timer evicts a new pod of the same name.",
    links: [pull(141568)],
    fixedIn: [],
    basis: 'Measured on 1.25.3 and 1.34.3; a change that would name the UID was not merged when checked.',
    ...namesakesTimer,
  },
  {
    id: 'evictest/orphaned-timer',
    title: 'timer that nothing can cancel',
    cause:
      "When a DELETE returns, the controller clears whatever entry then stands under the pod's name. If that is a successor's, its timer runs on unlisted, and evicts even after the taint has gone.",
    links: [],
    fixedIn: [],
    basis: "Found by a hunt, measured on 1.32.3 and 1.34.3, and read in the controller's source; no report was found.",
    ...orphanedTimer,
  },
  {
    id: 'evictest/toleration-overflow',
    title: 'huge tolerationSeconds overflows',
    cause: 'The seconds are multiplied into 64 bits of nanoseconds, so more than 292 years can wrap round to a moment.',
    links: [],
    fixedIn: [],
    basis: 'Measured on every version tried, up to 1.34.3, and read in the source; no report or fix was found.',
    ...secondsOverflow,
  },
  {
    id: 'kubernetes/kubernetes#128304',
    title: 'taint erased by the node controller',
    cause:
      "The node controller's PATCH replaces the whole list of taints with no resourceVersion, and so undoes a concurrent write.",
    links: [issue(128304), pull(113136)],
    fixedIn: ['1.23.14', '1.24.8', '1.25.4', '1.26.0'],
    basis:
      'Each is the first release after the fix or its cherry-pick was approved, in October 2022; measured on 1.25.3 and gone on 1.29.4.',
    ...taintErased,
  },
  {
    id: 'kubernetes/kubernetes#89012',
    title: 'unreachable taint not restored',
    cause:
      'The node controller remembers having tainted a failed node, and does not check that the NoExecute taint is still there.',
    links: [issue(89012), pull(89059), pull(98943)],
    fixedIn: ['1.18.17', '1.19.0'],
    basis:
      'A follow-up dates the fix to 1.19, and its backport, in the release notes of 1.18.17, appears to carry both; measured on 1.18.8 and gone on 1.25.3.',
    ...unreachableNotRestored,
  },
  {
    id: 'kubernetes/kubernetes#118823',
    title: 'DaemonSet surge sticks',
    cause:
      'A surging rollout creates a new pod for a node that the new template does not tolerate, and waits for it for ever.',
    links: [issue(118823), pull(119317)],
    since: '1.21.0',
    fixedIn: ['1.25.15', '1.26.10', '1.27.7', '1.28.3', '1.29.0'],
    basis:
      'The changelog of 1.29 lists the fix, and the backports are the first releases after its cherry-picks of September 2023; maxSurge came, as alpha, in 1.21.',
    ...surgeOntoTaintedNode,
  },
  {
    id: 'kubernetes/kubernetes#132459',
    title: 'numberMisscheduled sticks',
    cause:
      'The DaemonSet is not synced when a taint leaves a node that already runs its pod, so its status goes stale.',
    links: [issue(132459), pull(132477)],
    since: '1.33.0',
    fixedIn: ['1.33.6', '1.34.1'],
    basis:
      'Reported as new in 1.33; the fixed releases are inferred from the dates of the cherry-picks, which have no release note. Measured on 1.33.4 and gone on 1.34.3.',
    ...misscheduledStuck,
  },
];

export function findIssue(id: string): KnownIssue | undefined {
  return KNOWN_ISSUES.find((known) => known.id === id);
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
