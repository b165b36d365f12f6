import type { ActionEntry } from '../history/entry.js';
import { isAbout } from '../history/namespace-index.js';
import { areOfSeveralRevisions, isWorking, livePodsOf, type PodLife, type WorkloadLife } from '../history/lives.js';
import { Delays } from '../history/delays.js';
import type { Timeline } from '../history/timeline.js';
import { missingFrom } from './availability.js';
import { type PendingCause, pendingCauseFinder } from './pending.js';
import { nextTurnAt } from './reaction.js';

/** The scheduler, and the Job controller after a first failure, wait for up to this long before they try again. */
const BACK_OFF_MS = 10_000;
/** For a real kubelet to stop a pod and to start the next. */
const KUBELET_MS = 30_000;

/** Until when the harness goes on watching, as things stand, so that the result shows what became of the workloads. */
export function replacementsSettleAt(timeline: Timeline): number {
  const { cutoffAt = timeline.now, start, nodes, workloads } = timeline;
  // A generated history has only bare pods, which nothing replaces.
  if (start.mode === 'hunt' && !start.trial) return -Infinity;
  const hasRealNodes = [...nodes.values()].some(({ simulated }) => !simulated);
  // Probes and hooks may take minutes, which is not worth it once an expectation has failed.
  const clock = Delays.NONE.with(hasFailed(timeline) ? [] : timeline.kubelets.spans);
  const patienceMs = start.lagBudgetMs + (hasRealNodes ? KUBELET_MS : BACK_OFF_MS);
  const latest = Math.min(timeline.timeoutAt, clock.after(cutoffAt, patienceMs));
  const causeOf = pendingCauseFinder(timeline);
  const wanted = workloads.all.reduce(
    (last, one) => Math.max(last, settlesAt(one, causeOf, timeline), stoppedBy(one, start.lagBudgetMs)),
    waitsEndAt(timeline, latest),
  );
  return Math.min(latest, wanted);
}

/** Until when simulated kubelets or `minReadySeconds` hold up a workload, so that its end cannot be judged yet. */
export function kubeletsSettleAt(timeline: Timeline): number {
  return hasFailed(timeline) ? -Infinity : waitsEndAt(timeline, timeline.timeoutAt);
}

function hasFailed({ assertions }: Timeline): boolean {
  return assertions.some(({ passed }) => !passed);
}

/** Of the waits that end in time. A workload that goes on only after a wait gets a lag budget to do so. */
function waitsEndAt(timeline: Timeline, latest: number): number {
  const { kubelets, workloads, start } = timeline;
  if (kubelets.spans.length === 0) return -Infinity;
  const ends = workloads.all.flatMap((workload) => {
    if (kubelets.loops(workload) || !workload.pods.some((pod) => pod.start ?? pod.stop)) return [];
    const goesOn =
      workload.kind !== 'Pod' && (missingFrom(workload, timeline) > 0 || areOfSeveralRevisions(livePodsOf(workload)));
    return workload.pods.flatMap((pod) => {
      const [wait, doneAt] =
        pod.deletedAt === undefined ? [pod.start, pod.readiness[0]?.at ?? pod.endedAt] : [pod.stop, pod.goneAt];
      if (!wait || !isWorking(pod.node)) return [];
      return doneAt === undefined ? wait.to : goesOn ? doneAt : [];
    });
  });
  const last = ends.reduce((most, at) => (at <= latest ? Math.max(most, at) : most), -Infinity);
  const reactedAt = last === -Infinity ? last : Delays.ofStalls(timeline).after(last, start.lagBudgetMs);
  return Math.min(latest, Math.max(reactedAt, nextTurnAt([...timeline.pods.values()], timeline)));
}

function settlesAt(workload: WorkloadLife, causeOf: (pod: PodLife) => PendingCause, timeline: Timeline): number {
  const { kind, pods, specs } = workload;
  const { settlingAt = Infinity, actionEntries, start } = timeline;
  // A workload that loops never settles.
  if (pods.filter(({ created, deletedAt }) => created.to > settlingAt && deletedAt !== undefined).length > 1)
    return -Infinity;

  const live = livePodsOf(workload);
  const unready = live.filter(({ ready }) => !ready);
  // When a simulated kubelet will be done with a pod is known, and is waited for by itself.
  const causes = unready.filter(({ phase, start }) => phase === 'Pending' && !start).map((pod) => causeOf(pod).kind);
  const isMissingPods = kind !== 'Pod' && missingFrom(workload, timeline) > 0 && !specs.at(-1)?.failed;
  if (
    causes.some((cause) => cause === 'waiting' || cause === 'starting') ||
    unready.some((pod) => pod.phase === 'Running' && !pod.trouble && isOnRealKubelet(pod))
  )
    return Infinity;

  // Nothing shows that a controller will not act. It has had its time when nothing has changed for a lag budget.
  const mayRecover = unready.some(({ phase, node }) => phase === 'Running' && node?.ready === 'True' && !node.gone);
  const isScalingDown = live.length > (specs.at(-1)?.replicas ?? Infinity);
  const isUpdate = (action: ActionEntry) => action.verb === 'update' && isAbout(action, workload, timeline);
  const updatedAt = kind === 'Pod' ? undefined : actionEntries.findLast(isUpdate)?.at;
  const isRollingOut = (updatedAt ?? -Infinity) > (pods.at(-1)?.created.to ?? 0) || areOfSeveralRevisions(live);
  if (!isMissingPods && !mayRecover && !isScalingDown && !isRollingOut && !causes.includes('scheduler'))
    return -Infinity;
  const changedAt = pods.reduce(
    (last, { created, readiness, endedAt = 0, deletedAt = 0, goneAt = 0 }) =>
      Math.max(last, created.to, readiness.at(-1)?.at ?? 0, endedAt, deletedAt, goneAt),
    Math.max(actionEntries.at(-1)?.at ?? 0, specs.at(-1)?.at ?? 0),
  );
  return changedAt + start.lagBudgetMs + (kind === 'Job' && isMissingPods ? BACK_OFF_MS : 0);
}

/** A real kubelet may take a pod's whole grace period, and a StatefulSet makes the next pod only then. */
function stoppedBy({ pods }: WorkloadLife, lagBudgetMs: number): number {
  return pods
    .filter((pod) => pod.goneAt === undefined && isOnRealKubelet(pod))
    .reduce((last, { deletedAt = -Infinity, traits }) => {
      return Math.max(last, deletedAt + (traits.gracePeriodSeconds ?? 0) * 1000 + 2 * lagBudgetMs);
    }, -Infinity);
}

function isOnRealKubelet({ node }: PodLife): boolean {
  return node?.ready === 'True' && !node.gone && !node.simulated;
}
