import { type KnownIssue, upstreamIssue, upstreamPull } from '../../../known-issue.js';

/** The taint controller's bugs. Each has its place in controller.ts. Of two that explain equally well, the first is named. */
export const CONTROLLER_BUGS = {
  lostEviction: {
    id: 'kubernetes/kubernetes#107543',
    title: 'lost eviction',
    cause:
      'If the controller sees a pod vanish before the reply to its DELETE arrives, the controller still lists that name as being evicted, and sets no timer for the next pod of that name.',
    links: [upstreamIssue(107543), upstreamIssue(125332), upstreamPull(129577)],
    fixedIn: ['1.33.0'],
    basis: 'Measured on 1.32.3 and gone on 1.33.4; the fix is taken to date from 1.33.0, and no backport was found.',
  },
  createdDuringDelete: {
    id: 'evictest/namesake-during-delete',
    title: 'no timer for a pod that is created while its name is being evicted',
    cause:
      'While a DELETE is in flight, a new pod of the same name gets no timer, and the controller does not look at it again until its taints or tolerations change.',
    links: [],
    fixedIn: [],
    basis: "Measured on 1.32.3 and 1.34.3, and read in the controller's source; no report or fix was found.",
  },
  deleteGivenUp: {
    id: 'kubernetes/kubernetes#140639',
    title: 'failed DELETE is given up',
    cause: 'The controller tries a deletion five times, 10 ms apart, and then forgets the pod.',
    links: [upstreamIssue(140639), upstreamPull(141568)],
    fixedIn: [],
    basis: 'Measured from 1.25.3 to 1.34.3; the fix, proposed in August 2026, was not merged when checked.',
  },
  timerKept: {
    id: 'kubernetes/kubernetes#108982',
    title: 'timer never rescheduled',
    cause:
      'A running timer is kept as long as the pod has any deadline, though a second taint, a removed taint or an edited toleration has moved that deadline.',
    links: [upstreamIssue(108982), upstreamIssue(102993), upstreamPull(109226), upstreamPull(85980)],
    fixedIn: [],
    basis: 'Measured on every version tried, up to 1.34.3; the proposed fixes were closed unmerged.',
  },
  timerOutlivesTaint: {
    id: 'kubernetes/kubernetes#90794',
    title: 'timer outlives its taint',
    cause: 'The timer is not cancelled when every taint that remains is tolerated for ever.',
    links: [upstreamIssue(90794), upstreamPull(93722)],
    fixedIn: ['1.16.15', '1.17.12', '1.18.9', '1.19.0'],
    basis: 'The release notes of 1.16.15, 1.17.12 and 1.18.9 list the fix, which was merged before 1.19.0.',
  },
  timerRestarted: {
    id: 'kubernetes/kubernetes#108268',
    title: 'timer restarts with the controller',
    cause: 'Timers live only in memory, so a restarted controller counts the whole toleration again.',
    links: [upstreamIssue(108268)],
    fixedIn: [],
    basis: 'Measured from 1.25.3 to 1.34.3; the report was closed as stale, with no fix.',
  },
  watchesOutOfOrder: {
    id: 'kubernetes/kubernetes#139992',
    title: 'eviction from a clean node',
    cause:
      'The node and pod watches are not ordered with each other, so a pod can be evicted for a taint that was already removed, or by a toleration that it has already changed.',
    links: [upstreamIssue(139992), upstreamIssue(119862), upstreamPull(140198)],
    fixedIn: [],
    basis:
      'Measured from 1.25.3 to 1.34.3 and reported on 1.35; the fix, proposed in July 2026, was not merged when checked.',
  },
  previousPodsTimer: {
    id: 'evictest/stale-pod-watch',
    title: 'eviction by the timer of an earlier pod with the same name',
    cause:
      "Timers are kept by name and the DELETE names no UID, so an old pod's timer evicts a new pod of the same name. That happens if the pod watch is slow, if the reply to a DELETE is lost and the controller tries again, or if it sees the deletion together with a new pod on another node, and so ignores the deletion.",
    links: [upstreamPull(141568)],
    fixedIn: [],
    basis: 'Measured on 1.25.3 and 1.34.3; a change that would name the UID was not merged when checked.',
  },
  orphanedTimer: {
    id: 'evictest/orphaned-timer',
    title: 'timer that nothing can cancel',
    cause:
      'When a DELETE returns, the controller forgets any timer that was set for that name in the meantime, for the same pod or for the next one. That timer runs on, and evicts whichever pod then has the name, even after the taint was removed.',
    links: [],
    fixedIn: [],
    basis: "Measured on 1.32.3 and 1.34.3, and read in the controller's source; no report was found.",
  },
  patchDeletesNextPod: {
    id: 'evictest/patch-deletes-next-pod',
    title: 'a PATCH of a deleted pod removes the next pod of that name',
    cause:
      "If the controller's PATCH of a pod's status meets a pod that is being deleted with no grace period left, the API server finishes that deletion. It does so by name and with no UID, so on a busy server it can remove a new pod of the same name.",
    links: [],
    fixedIn: [],
    basis:
      "Seen twice in one hunt on 1.34.3, and read in the API server's source (Store.Update). The race is inside the API server, so no scenario provokes it. No report was found.",
  },
  secondsOverflow: {
    id: 'evictest/toleration-overflow',
    title: 'huge tolerationSeconds overflows',
    cause:
      'The seconds are multiplied into 64 bits of nanoseconds, so more than 292 years can overflow to a very short time.',
    links: [],
    fixedIn: [],
    basis: 'Measured on every version tried, up to 1.34.3, and read in the source; no report or fix was found.',
  },
} satisfies Record<string, KnownIssue>;

export type ControllerBug = keyof typeof CONTROLLER_BUGS;
