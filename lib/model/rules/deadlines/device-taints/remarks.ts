import { describeUnread } from '../../../kubernetes/device.js';
import { labelOf } from '../../../history/lives.js';
import type { Timeline } from '../../../history/timeline.js';
import type { Remark } from '../../../verdict.js';
import type { PodOutcome } from '../pod-outcome.js';
import { undecidedRuleOf } from './unevaluated-rules.js';

/** Where device taints were not judged, though a reader would take it that they were. */
export function deviceRemarks({
  timeline,
  outcomes,
}: {
  timeline: Timeline;
  outcomes: readonly PodOutcome[];
}): Remark[] {
  const { unread } = timeline.devices;
  if (unread.length > 0) return [{ text: describeUnread(unread), topic: 'devices unread' }];
  const undecided = new Set(outcomes.flatMap((outcome) => undecidedRuleOf(outcome, timeline) ?? []));
  return [
    ...[...undecided].map((rule) => ({
      text: `The DeviceTaintRule ${rule} selects by a class or by CEL. The pods that it did not evict are not judged, as it may not select their devices.`,
    })),
    ...releasedClaims(timeline),
  ];
}

function releasedClaims({ devices, pods, clock }: Timeline): Remark[] {
  const running = [...pods.values()].filter(({ bound, deletedAt, endedAt }) => bound && !deletedAt && !endedAt);
  return running.flatMap((pod) => {
    const uses = devices.usesOf(pod);
    const { until } = uses.at(-1) ?? {};
    if (!until || uses.some((use) => !use.until)) return [];
    const text = `From ${clock(until.to)}, no claim was reserved for pod ${labelOf(pod)}, though it was still there. No device taint counted for it after that.`;
    return { text, topic: 'claim released', measured: true as const };
  });
}
