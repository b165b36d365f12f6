import { InputError } from '../../support/input-error.js';
import type { Workload } from '../verbs/workload.js';
import { describePods } from './objections.js';
import { type Reported, untilReported } from './status.js';
import { livePodsOf, subjectOf } from './subject.js';

const KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'];

export function checkRollsOut(kind: string): void {
  if (!KINDS.includes(kind))
    throw new InputError(`a ${kind} has no rollout. Use "ready", or name one of ${KINDS.join(', ')}.`);
}

/** A DaemonSet has other names for its counters than the two other kinds. */
function countsOf({ spec, status = {} }: Reported) {
  const wanted = status.desiredNumberScheduled ?? spec?.replicas ?? 1;
  return {
    wanted,
    all: status.replicas ?? status.currentNumberScheduled ?? 0,
    updated: status.updatedReplicas ?? status.updatedNumberScheduled ?? 0,
    ready: status.readyReplicas ?? status.numberReady ?? 0,
    kept: spec?.updateStrategy?.rollingUpdate?.partition ?? 0,
  };
}

/** As `kubectl rollout status`: old pods that are still ready do not count. */
export async function rolledOut(workload: Workload, within?: string): Promise<void> {
  checkRollsOut(workload.kind);
  const subject = subjectOf(workload);
  const isMet = (object: Reported) => {
    const { wanted, all, updated, ready, kept } = countsOf(object);
    return all === wanted && ready === wanted && updated >= wanted - kept;
  };
  const observed = (object: Reported) => {
    const { wanted, all, updated, ready } = countsOf(object);
    const unready = describePods(
      subject,
      livePodsOf(subject).filter((pod) => !pod.ready),
    );
    return `wants ${wanted} of its pods, and reports ${all}, with ${updated} updated and ${ready} ready${unready && ` (${unready})`}`;
  };
  const words = { check: 'rolledOut', field: 'observedGeneration', expected: 'to be rolled out' };
  await untilReported(workload, { ...words, isMet, observed }, within);
}
