import type { PodLife } from '../history/lives.js';
import { shownName } from '../history/namespace-index.js';
import { zoneLabelsOf } from '../kubernetes/zones.js';
import { OUT_OF_SERVICE } from '../kubernetes/pod-collector.js';
import type { Check, Rule } from './rule.js';

/**
 * On simulated nodes of an existing cluster, pods run without their volumes. Where a real volume might not have followed
 * a pod to its node, what happened next proves nothing. It has a check only there, and one for each workload.
 */
export const missingVolumeRule: Rule = ({ workloads }) =>
  workloads.all.flatMap(({ kind, pods }): Check[] => {
    const placed = pods.filter(({ traits, node }) => traits.lacksVolumeOf && node);
    for (const [index, pod] of placed.entries()) {
      const former = kind === 'StatefulSet' || kind === 'Pod' ? pod.previous : placed[index - 1];
      const doubt = former && pod.runningAt !== undefined && whyVolumeMayStay(former, pod);
      if (!doubt) continue;
      const reason = `pod ${shownName(pod)} started without its volume, which may ${doubt}. Simulated nodes of an existing cluster get no volumes, so run this on the embedded cluster`;
      return [{ status: 'unobserved', at: pod.runningAt ?? 0, reason }];
    }
    return [];
  });

function whyVolumeMayStay(former: PodLife, { node: to, traits, runningAt = 0 }: PodLife): string | undefined {
  const { node: from, deletedAt = Infinity, endedAt = Infinity } = former;
  if (!from || !to || from === to) return undefined;
  if (traits.lacksVolumeOf === 'node') return `be tied to node ${from.name}`;
  const [zone, next] = [from, to].map(({ labels }) => zoneLabelsOf(labels)[0]?.[1]);
  if (zone !== undefined && zone !== next) return `be tied to zone ${zone}`;
  if (Math.min(deletedAt, endedAt) > runningAt) return `still be in use on node ${from.name}`;
  const health = from.healthSet.findLast(({ at }) => at <= runningAt)?.health;
  const isFreed = from.taintIntervals.some(
    ({ taint, arrived }) => taint.key === OUT_OF_SERVICE && arrived.to <= runningAt,
  );
  const hasFailed = health === 'silent' || health === 'not-ready' || (from.gone?.to ?? Infinity) <= deletedAt;
  return hasFailed && !isFreed ? `still be attached to the failed node ${from.name}` : undefined;
}
