import { erasedByController } from '../inconclusive-reasons.js';
import { type PodLife, tolerationsOf } from '../history/lives.js';
import { formatTaint, UNREACHABLE } from '../kubernetes/taint.js';
import type { Timeline } from '../history/timeline.js';
import { blockingTaints } from '../kubernetes/toleration.js';
import type { Signature } from './known-issue.js';

function livePods(timeline: Timeline): PodLife[] {
  return [...timeline.pods.values()].filter(({ deletedAt }) => deletedAt === undefined);
}

function daemonPods(timeline: Timeline): PodLife[] {
  return livePods(timeline).filter(({ owner }) => owner?.startsWith('DaemonSet/'));
}

/** A new pod Pending for a node that it does not tolerate, where its DaemonSet's old pod still runs. */
export const surgeOntoTaintedNode: Signature = {
  matches: ({ assertion, timeline }) =>
    (assertion?.check === 'runOn' || assertion?.check === 'nothingPending') &&
    daemonPods(timeline).some((pod) => {
      const node = timeline.nodes.get(pod.pinnedTo ?? '');
      if (pod.node || !node) return false;
      const blocked =
        blockingTaints(
          tolerationsOf(pod),
          node.standing.map(({ taint }) => taint),
        ).length > 0;
      return blocked && [...node.pods].some(({ owner }) => owner === pod.owner);
    }),
};

/** The counter is stuck above 0 though the taint that it counted has gone and every pod is where it belongs. */
export const misscheduledStuck: Signature = {
  matches: ({ assertion, timeline }) => {
    if (assertion?.check !== 'status' || !assertion.expected.endsWith('numberMisscheduled 0')) return false;
    const barred = (pod: PodLife, when: 'standing' | 'removed') =>
      blockingTaints(tolerationsOf(pod), pod.node?.[when].map(({ taint }) => taint) ?? []).length > 0;
    const pods = daemonPods(timeline);
    return pods.some((pod) => barred(pod, 'removed')) && !pods.some((pod) => barred(pod, 'standing'));
  },
};

export const taintErased: Signature = {
  matches: ({ assertion, timeline }) =>
    assertion?.check === 'keepTaint' &&
    [...timeline.nodes.values()].some(({ name, removed }) =>
      removed.some(
        (interval) =>
          interval.ours &&
          !interval.removedByUs &&
          assertion.expected.includes(formatTaint(interval.taint)) &&
          erasedByController(timeline, name, interval),
      ),
    ),
};

/** Both unreachable taints were removed from a silent node, and only NoSchedule came back. */
export const unreachableNotRestored: Signature = {
  matches: ({ assertion, timeline }) =>
    assertion?.check === 'taint' &&
    assertion.expected.includes(`${UNREACHABLE}:NoExecute`) &&
    [...timeline.nodes.values()].some(({ ready, removed, standing }) => {
      const back = standing.filter(({ taint }) => taint.key === UNREACHABLE).map(({ taint }) => taint.effect);
      const lifted = removed.some(
        ({ taint, removedByUs }) => removedByUs && taint.key === UNREACHABLE && taint.effect === 'NoExecute',
      );
      return ready === 'Unknown' && lifted && back.join() === 'NoSchedule';
    }),
};
