import { CONTROLLER_BUGS } from '../../../model/rules/deadlines/node-taints/known-issues.js';
import type { Step } from '../../../steps/schema.js';

/** The steps that make a race go as it went. Each list belongs at one place in the replay. */
export interface Trigger {
  /** The faults for the pod that had the name before. */
  forEarlierPod?: Step[];
  /** In place of the wait for that pod's eviction. */
  earlierPodEvicted?: Step[];
  /** The moment at which its eviction took effect. */
  earlierPodDeleted?: Step[];
  /** That pod is about to be deleted by someone else. */
  beforeEarlierPodDeleted?: Step[];
  /** The faults for the wronged pod. */
  forPod?: Step[];
  /** The wronged pod has been created. */
  afterPod?: Step[];
  /** A held watch hides the last untaint before the wronged pod came to its node, and the last edit of its tolerations. */
  isStaleWatch?: true;
  /** The controller loses a race within itself only now and then. */
  isByChance?: true;
}

/** What became of the pod that had the name before. `retainted`: its node got a taint between its deadline and its deletion. */
export type EarlierPod = 'not-due' | 'due' | 'retainted';

const RELEASE_REPLY: Step[] = [{ wait: '500ms' }, { release: 'holdReply' }, { wait: '500ms' }];

/** The other known bugs need no fault, or only a restart, which the history has. */
export function triggerOf(issue: string | undefined, earlier: EarlierPod): Trigger {
  const wasEarlierPodDue = earlier !== 'not-due';
  switch (issue) {
    case CONTROLLER_BUGS.lostEviction.id:
      if (!wasEarlierPodDue) return { isByChance: true };
      return {
        forEarlierPod: [{ holdReply: 'DELETE', for: '400ms' }],
        earlierPodEvicted: [{ wait: 'released+500ms' }],
      };
    case CONTROLLER_BUGS.orphanedTimer.id:
      if (!wasEarlierPodDue) return { isByChance: true };
      if (earlier === 'retainted') {
        return {
          forEarlierPod: [{ holdRequest: 'DELETE' }],
          earlierPodEvicted: [{ wait: 'fired' }],
          earlierPodDeleted: [{ wait: '200ms' }, { release: 'holdRequest' }, { wait: 'gone' }],
        };
      }
      return {
        forEarlierPod: [{ holdReply: 'DELETE' }],
        earlierPodEvicted: [{ wait: 'fired+500ms' }],
        afterPod: RELEASE_REPLY,
      };
    case CONTROLLER_BUGS.createdDuringDelete.id:
      if (!wasEarlierPodDue) return { isByChance: true };
      return {
        forEarlierPod: [{ holdReply: 'DELETE' }, { wait: '500ms' }, { holdWatch: 'pod' }],
        earlierPodEvicted: [{ wait: 'fired', fault: 'holdReply' }],
        afterPod: [{ release: 'holdWatch' }, ...RELEASE_REPLY],
        isByChance: true,
      };
    case CONTROLLER_BUGS.deleteGivenUp.id:
      return { forPod: [{ failRequest: 'DELETE', for: '2s' }] };
    case CONTROLLER_BUGS.previousPodsTimer.id:
      if (!wasEarlierPodDue) return { beforeEarlierPodDeleted: [{ holdWatch: 'pod' }] };
      return {
        forEarlierPod: [{ holdRequest: 'DELETE' }],
        earlierPodEvicted: [{ wait: 'fired' }],
        afterPod: [{ release: 'holdRequest' }],
      };
    case CONTROLLER_BUGS.watchesOutOfOrder.id:
      return { isStaleWatch: true };
    case CONTROLLER_BUGS.patchDeletesNextPod.id:
      return { isByChance: true };
    default:
      return {};
  }
}
