import { inSeconds } from '../../support/duration.js';
import type { NodeLife, PodLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { atLeast, isVersion } from '../kubernetes/version.js';
import type { Remark } from '../verdict.js';
import { replacementsOf } from './availability.js';

// Remarks on the times that a real cluster would not show.

interface Judged {
  timeline: Timeline;
}

/** The grace period that a scenario's pods have unless it gives them one. */
const SHORT_GRACE_SECONDS = 1;

/** The default of `--node-monitor-grace-period`. */
function usualSecondsToNotice({ start: { kubernetes } }: Timeline): number {
  return isVersion(kubernetes) && !atLeast(kubernetes, '1.32.0') ? 40 : 50;
}

/** Where a node that the scenario silenced at this time was found out far sooner than in a cluster with default flags. */
export function quickFailureOf(node: NodeLife, silencedAt: number, timeline: Timeline): string | undefined {
  const usual = usualSecondsToNotice(timeline);
  const tookMs = (node.foundSilentAt.find((at) => at >= silencedAt) ?? Infinity) - silencedAt;
  return !timeline.start.lacksReadiness && tookMs < (usual * 1000) / 2
    ? `found unreachable after ${inSeconds(tookMs)}, where a real cluster takes about ${usual} s`
    : undefined;
}

export function quickNodeFailure({ timeline }: Judged): Remark[] {
  const [words] = [...timeline.nodes.values()].flatMap((node) =>
    node.healthSet.flatMap(({ at, health }) => (health === 'silent' && quickFailureOf(node, at, timeline)) || []),
  );
  const text = `The silent node was ${words ?? ''}. This cluster is set to notice sooner, so add the difference to every time after the failure.`;
  return words ? [{ text, topic: 'quick node failure' }] : [];
}

export function quickTermination({ timeline }: Judged): Remark[] {
  const takesTime = ({ traits: { preStop, gracePeriodSeconds = 0 } }: PodLife) =>
    gracePeriodSeconds > (preStop ? 0 : SHORT_GRACE_SECONDS);
  const gone = [...timeline.pods.values()].filter(
    (pod) => pod.node?.simulated && pod.phaseWhenDeleted === 'Running' && takesTime(pod) && wasStoppedAtOnce(pod),
  );
  const pod = gone.find(({ traits }) => traits.preStop) ?? gone[0];
  if (!pod) return [];
  const { name, traits, goneAt = 0, deletedAt = 0 } = pod;
  const hook = traits.preStop ? 'runs its preStop hook, and ' : '';
  const text = `Pod ${name} was gone ${Math.round(goneAt - deletedAt)} ms after its deletion. Its node is simulated, and stops a pod immediately. A real kubelet ${hook}gives it up to its grace period of ${traits.gracePeriodSeconds ?? 0} s to stop.`;
  return [{ text, topic: traits.preStop ? 'simulated preStop' : 'simulated termination' }];
}

/** A pod on a failed node stays until it is forced, as it does in a real cluster. */
function wasStoppedAtOnce({ node, goneAt, deletedAt = 0 }: PodLife): boolean {
  const health = node?.healthSet.findLast(({ at }) => at <= deletedAt)?.health ?? 'healthy';
  return goneAt !== undefined && goneAt > deletedAt && health === 'healthy';
}

export function quickStart({ timeline }: Judged): Remark[] {
  const wasMadeReady = ({ node, readiness }: PodLife) => node?.simulated && readiness.length > 0;
  const probed = [...timeline.pods.values()].find((pod) => pod.traits.probe && wasMadeReady(pod));
  if (probed) {
    const text = `Pod ${probed.name} counted as ready as soon as it had a node, because that node is simulated. A real kubelet waits for its probes, which may take long or never pass.`;
    return [{ text, topic: 'simulated probe' }];
  }
  const replacement = timeline.workloads.all.flatMap(replacementsOf).find(wasMadeReady);
  if (!replacement) return [];
  const text = `The replacement ${replacement.name} was ready as soon as it had a node, because that node is simulated. A real kubelet first pulls its images and starts its containers.`;
  return [{ text, topic: 'simulated start' }];
}
