import { isWorking, type PodLife } from '../../model/history/lives.js';
import { afterKubelets } from '../../model/waits.js';
import { backOffEndOf } from '../../model/workloads/job-back-off.js';
import { lastChangeOf } from '../../model/workloads/reaction.js';
import { convergeMs } from '../runtime/conclude.js';
import { activePodsOf, partsOf, type Subject } from './subject.js';
import { afterStalls, reactedAt } from './timing.js';

// How long a workload has to replace the pods that it has lost.

/** A workload that is short of pods may be about to make them, and a StatefulSet does so only when the old are gone. */
export function untilReplaced(subject: Subject, limit: () => number): () => number {
  const { runtime } = subject;
  const reacted = reactedAt(subject);
  const isLeaving = ({ deletedAt, goneAt, node }: PodLife) =>
    deletedAt !== undefined && goneAt === undefined && isWorking(node);
  return () => {
    const short = partsOf(subject).filter(
      (part) => part.type !== 'pod' && activePodsOf(part).length < (part.wanted() ?? 0),
    );
    const mustWait = short.some((part) => part.lives().some(isLeaving));
    return Math.max(
      reacted(),
      ...short.map(madeBy),
      mustWait ? Math.min(limit(), runtime.now() + runtime.budgetMs) : 0,
    );
  };
}

/** Extends a limit, so that a Job has its back-off and then the usual time to start its new pod. */
export function withBackOff(subject: Subject, limit: () => number): () => number {
  const { runtime } = subject;
  const { timeline } = runtime;
  return () => {
    const parts = timeline.workloads.all.some(({ kind }) => kind === 'Job') ? partsOf(subject) : [];
    const endsAt = Math.min(timeline.timeoutAt, Math.max(...parts.map(backOffEndsAt)));
    return Math.max(limit(), endsAt > 0 ? afterKubelets(timeline, endsAt, convergeMs(runtime)) : endsAt);
  };
}

/** By when a workload has made a pod that it lacks. A DaemonSet that is thrown off a node makes none, nor does a failed Job. */
function madeBy(part: Subject): number {
  const { runtime, workload = '', namespace } = part;
  const { kind, specs = [] } = runtime.timeline.workloads.named(workload, namespace) ?? {};
  const changedAt = lastChangeOf(part.lives(), runtime.timeline);
  if (kind === 'DaemonSet' || specs.at(-1)?.failed) return afterStalls(runtime, changedAt, runtime.budgetMs);
  return afterKubelets(runtime.timeline, Math.max(changedAt, backOffEndsAt(part)), convergeMs(runtime));
}

function backOffEndsAt({ runtime: { timeline }, workload = '', namespace }: Subject): number {
  const job = workload.startsWith('Job/') ? timeline.workloads.named(workload, namespace) : undefined;
  return job && !job.specs.at(-1)?.failed ? backOffEndOf(job, timeline.now) : -Infinity;
}
