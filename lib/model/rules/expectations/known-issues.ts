import type { AssertionEntry } from '../../history/entry.js';
import {
  belongsTo,
  hasEnded,
  type PodLife,
  type TaintInterval,
  tolerationsOf,
  type WorkloadLife,
} from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { type KnownIssue, upstreamIssue, upstreamPull } from '../../known-issue.js';
import { UNREACHABLE } from '../../kubernetes/taint.js';
import { blockingTaints } from '../../kubernetes/toleration.js';
import { availabilityOf } from '../../workloads/availability.js';
import { heldForBackOff } from './job-finalizer.js';

/** A bug that shows as a failed expectation. `matches` looks for its trigger on what that expectation is about. */
interface ExpectationBug extends KnownIssue {
  matches: (assertion: AssertionEntry, timeline: Timeline) => boolean;
}

export const EXPECTATION_BUGS: readonly ExpectationBug[] = [
  {
    id: 'kubernetes/kubernetes#89012',
    title: 'unreachable taint not restored',
    cause:
      'The node controller remembers having tainted a failed node, and does not check that the NoExecute taint is still there.',
    links: [upstreamIssue(89012), upstreamPull(89059), upstreamPull(98943), upstreamIssue(94183), upstreamPull(96876)],
    fixedIn: ['1.18.17', '1.19.0'],
    basis:
      'A follow-up dates the fix to 1.19, and its backport, in the release notes of 1.18.17, appears to carry both; measured on 1.18.8 and gone on 1.25.3. The first fix brought a bug of its own, in which a failed node gets no NoExecute taint at all (#94183, #96183). #96876 fixed that in 1.19.9, 1.21.0 and probably 1.20.5. evictest does not recognise it, so it is a `fail`.',
    matches: unreachableNotRestored,
  },
  {
    id: 'kubernetes/kubernetes#118823',
    title: 'DaemonSet surge sticks',
    cause:
      'A surging rollout creates a new pod for a node that the new template does not tolerate, and waits for it for ever.',
    links: [upstreamIssue(118823), upstreamPull(119317)],
    since: '1.21.0',
    fixedIn: ['1.25.15', '1.26.10', '1.27.7', '1.28.3', '1.29.0'],
    basis:
      'The changelog of 1.29 lists the fix, and the backports are the first releases after its cherry-picks of September 2023; maxSurge came, as alpha, in 1.21.',
    matches: surgeOntoTaintedNode,
  },
  {
    id: 'kubernetes/kubernetes#132459',
    title: 'numberMisscheduled sticks',
    cause:
      'The DaemonSet is not synced when a taint leaves a node that already runs its pod, so its status goes stale.',
    links: [upstreamIssue(132459), upstreamPull(132477)],
    since: '1.33.0',
    fixedIn: ['1.33.6', '1.34.1'],
    basis:
      'Reported as new in 1.33; the fixed releases are inferred from the dates of the cherry-picks, which have no release note. Measured on 1.33.4 and gone on 1.34.3.',
    matches: misscheduledStuck,
  },
  {
    id: 'kubernetes/kubernetes#96363',
    title: "a Job redoes an evicted pod's finished work",
    cause:
      'The Job controller counts the Succeeded pods that still exist, so it forgets one that is evicted before the Job is complete.',
    links: [upstreamIssue(96363), upstreamPull(110948), upstreamPull(109491)],
    fixedIn: ['1.25.0'],
    basis:
      'The report was closed with no fix of its own. Tracking pods with finalizers ended it, and that is on by default from 1.25. It was also on in the first releases of 1.23, which do not show the bug. Measured on 1.18.8 and 1.22.4, and gone on 1.25.3.',
    matches: finishedWorkRedone,
  },
  {
    id: 'kubernetes/kubernetes#139428',
    title: "a parallel Job's evicted pod stays Terminating",
    cause:
      "While a Job waits for its back-off, its controller reports no active pod. If another pod of the Job is ready, the API server refuses that status. So the evicted pod keeps the Job's finalizer until the back-off ends, after 10 s to 10 minutes, and a drain waits for it.",
    links: [upstreamIssue(139428), ...[139457, 139752, 139751, 139642].map(upstreamPull)],
    since: '1.32.0',
    fixedIn: ['1.34.12', '1.35.9', '1.36.5', '1.37.0'],
    basis:
      'Measured on 1.32.3, 1.33.4 and 1.34.3, and absent on 1.29.4 and 1.31.4. The fix was merged for 1.37.0, and cherry-picked to 1.34, 1.35 and 1.36 but not to 1.33. The release notes of 1.36.3 and 1.36.4 do not list it, so the backports are taken to be in the next releases, of September 2026.',
    matches: heldForBackOff,
  },
  {
    id: 'kubernetes/kubernetes#117018',
    title: "a DaemonSet's Succeeded pod is not replaced",
    cause:
      'The DaemonSet controller replaces a pod that has Failed, but takes one that has Succeeded for a running pod.',
    links: [upstreamIssue(117018), upstreamPull(117073), upstreamPull(117496)],
    fixedIn: ['1.26.5', '1.27.0'],
    basis:
      'The fix was merged for 1.27.0, and 1.26.5 is the first release after its cherry-pick was approved, in April 2023. No older backport was found. Measured on 1.25.3 and gone on 1.29.4.',
    matches: succeededPodKept,
  },
];

function livePodsOf({ about }: AssertionEntry, timeline: Timeline): PodLife[] {
  return [...timeline.pods.values()].filter(
    (pod) =>
      pod.deletedAt === undefined &&
      (about?.workload === undefined || belongsTo(pod, about.workload, about.namespace ?? timeline.start.namespace)),
  );
}

const isOfDaemonSet = (pod: PodLife) => pod.owner?.startsWith('DaemonSet/') === true;

function isBlocked(pod: PodLife, intervals: readonly TaintInterval[] = []): boolean {
  const taints = intervals.map(({ taint }) => taint);
  return blockingTaints(tolerationsOf(pod), taints).length > 0;
}

/** Both unreachable taints were removed from a silent node, and only NoSchedule came back. */
function unreachableNotRestored({ check, about }: AssertionEntry, timeline: Timeline): boolean {
  if (check !== 'taint' || about?.taint?.key !== UNREACHABLE || about.taint.effect !== 'NoExecute') return false;
  return [...timeline.nodes.values()].some(({ name, ready, removed, standing }) => {
    const back = standing.filter(({ taint }) => taint.key === UNREACHABLE).map(({ taint }) => taint.effect);
    const lifted = removed.some(
      ({ taint, removedByUs }) => removedByUs && taint.key === UNREACHABLE && taint.effect === 'NoExecute',
    );
    return (about.node ?? name) === name && ready === 'Unknown' && lifted && back.join() === 'NoSchedule';
  });
}

/** Each pod that has no node waits for one that it does not tolerate, where its DaemonSet's old pod still runs. */
function surgeOntoTaintedNode(assertion: AssertionEntry, timeline: Timeline): boolean {
  if (assertion.check !== 'runOn' && assertion.check !== 'nothingPending') return false;
  const waiting = livePodsOf(assertion, timeline).filter(({ node }) => !node);
  const isStuck = (pod: PodLife) => {
    const node = timeline.nodes.get(pod.pinnedTo ?? '');
    return (
      !!node &&
      isOfDaemonSet(pod) &&
      isBlocked(pod, node.standing) &&
      [...node.pods].some(({ owner, namespace }) => owner === pod.owner && namespace === pod.namespace)
    );
  };
  return waiting.length > 0 && waiting.every(isStuck);
}

/** The counter is stuck above 0 though the taint that it counted has gone and every pod is where it belongs. */
function misscheduledStuck(assertion: AssertionEntry, timeline: Timeline): boolean {
  const { check, about } = assertion;
  if (check !== 'status' || about?.field !== 'numberMisscheduled' || about.value !== 0) return false;
  const pods = livePodsOf(assertion, timeline).filter(isOfDaemonSet);
  return (
    pods.some((pod) => isBlocked(pod, pod.node?.removed)) && !pods.some((pod) => isBlocked(pod, pod.node?.standing))
  );
}

/** The workloads that an assertion is about. */
function workloadsOf({ about }: AssertionEntry, { workloads }: Timeline): WorkloadLife[] {
  return about?.workload === undefined
    ? workloads.all
    : [workloads.named(about.workload, about.namespace) ?? []].flat();
}

/** The pods that a Job made beyond its completions, for Succeeded pods that had been deleted. */
function redoingPodsOf(job: WorkloadLife): PodLife[] {
  const forgottenAt = forgottenPodsOf(job).map(({ deletedAt = 0 }) => deletedAt);
  const counted = job.pods.filter(
    (pod) => (pod.phaseWhenDeleted ?? pod.phase) === 'Succeeded' || (pod.deletedAt === undefined && !hasEnded(pod)),
  );
  const extra = counted.slice(job.specs.at(-1)?.completions ?? Infinity);
  return extra.filter(({ created }, index) => created.to >= (forgottenAt[index] ?? Infinity));
}

/** In the order in which they went. */
function forgottenPodsOf({ kind, pods }: WorkloadLife): PodLife[] {
  return pods
    .filter(({ phaseWhenDeleted }) => kind === 'Job' && phaseWhenDeleted === 'Succeeded')
    .sort((a, b) => (a.deletedAt ?? 0) - (b.deletedAt ?? 0));
}

/** The assertion would have held, had the Job remembered its Succeeded pods that were deleted. */
function finishedWorkRedone(assertion: AssertionEntry, timeline: Timeline): boolean {
  const { check, about } = assertion;
  const workloads = workloadsOf(assertion, timeline);
  const pods = workloads.flatMap((workload) => workload.pods);
  const redoing = workloads.flatMap(redoingPodsOf);
  if (check === 'status') {
    const succeeded = pods.filter((pod) => (pod.phaseWhenDeleted ?? pod.phase) === 'Succeeded');
    const wasForgotten = workloads.flatMap(forgottenPodsOf).length > 0;
    return about?.field === 'succeeded' && about.value === succeeded.length && wasForgotten;
  }
  if (check !== 'nothingPending' && check !== 'running') return false;
  const pending = pods.filter(({ phase, deletedAt }) => phase === 'Pending' && deletedAt === undefined);
  const isWhole = (workload: WorkloadLife) => check === 'nothingPending' || shortfallOf(workload, timeline) === 0;
  return pending.length > 0 && pending.every((pod) => redoing.includes(pod)) && workloads.every(isWhole);
}

/** All that is wrong with the workloads is a DaemonSet's pod that has Succeeded, and was not deleted in good time. */
function succeededPodKept(assertion: AssertionEntry, timeline: Timeline): boolean {
  if (assertion.check !== 'ready' && assertion.check !== 'running') return false;
  const endedBy = assertion.at - timeline.start.lagBudgetMs;
  const isKept = (pod: PodLife) => {
    const { phase, deletedAt, endedAt = Infinity } = pod;
    return isOfDaemonSet(pod) && phase === 'Succeeded' && deletedAt === undefined && endedAt <= endedBy;
  };
  const workloads = workloadsOf(assertion, timeline);
  return (
    workloads.some(({ pods }) => pods.some(isKept)) &&
    workloads.every((workload) => shortfallOf(workload, timeline) === workload.pods.filter(isKept).length)
  );
}

/** How many of the pods that it wants are not ready on a healthy node. */
function shortfallOf(workload: WorkloadLife, timeline: Timeline): number {
  const serving = workload.pods.filter(({ ready, node }) => ready && node?.ready === 'True');
  return Math.max(0, (availabilityOf(workload, timeline).wanted ?? Infinity) - serving.length);
}
