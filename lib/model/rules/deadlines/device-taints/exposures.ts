import type { DeviceInterval, DeviceUse } from '../../../history/device-lives.js';
import type { PodLife } from '../../../history/lives.js';
import { later, overlap, type Span } from '../../../history/span.js';
import type { Timeline } from '../../../history/timeline.js';
import type { Taint } from '../../../kubernetes/taint.js';
import { tolerates, type Toleration } from '../../../kubernetes/toleration.js';
import type { Stay } from '../evictor.js';

/** One stay of a NoExecute taint on a device, as it concerns one pod that has that device. */
export interface Exposure extends DeviceInterval {
  use: DeviceUse;
  /** The stay on the device itself. */
  source: DeviceInterval;
  /** The name of its rule, if only CEL could tell whether that rule selects the device. */
  unevaluatedRule?: string;
}

/** Those that ended before the pod had the device too. Each begins when the pod, its claim and the taint are all there. */
export function exposuresOf(pod: PodLife, { devices, start }: Timeline): Exposure[] {
  const { bound } = pod;
  if (!bound) return [];
  const exposures = devices.usesOf(pod).flatMap((use) =>
    use.device.taintIntervals
      .filter(({ taint, arrived }) => taint.effect === 'NoExecute' && arrived.from <= (use.until?.to ?? Infinity))
      .map((source): Exposure => {
        const arrived = later(source.arrived, later(use.since, bound));
        const dueAt = Math.max(arrived.to, source.countsFrom.to + 1000 * stayOn(use.tolerations, source.taint).seconds);
        // The API does not say whether a rule taints a device that its driver no longer lists.
        const isUnlisted = use.device.unlisted.some((gap) =>
          overlap(gap, { from: dueAt, to: dueAt + start.lagBudgetMs }),
        );
        // Every claim is released when its pod has gone. That withdraws nothing.
        const released = (use.until?.to ?? Infinity) < (pod.deletedAt ?? Infinity) ? use.until : undefined;
        const removed = sooner(source.removed, released);
        // The scheduler gives a claim only the devices of the class that it asks for.
        const isSelected = !source.optional || (!!source.className && source.className === use.className);
        const optional = isUnlisted || !isSelected || undefined;
        return {
          ...source,
          use,
          source,
          arrived,
          removed,
          optional,
          ...(!isSelected && { unevaluatedRule: source.rule }),
        };
      }),
  );
  return exposures.sort((a, b) => a.arrivedIn - b.arrivedIn);
}

/** Whether the taint may still have been there when the pod got the device. */
export function reachesPod({ arrived, removed }: Exposure): boolean {
  return arrived.from <= (removed?.to ?? Infinity);
}

function sooner(a?: Span, b?: Span): Span | undefined {
  return a && b ? { from: Math.min(a.from, b.from), to: Math.min(a.to, b.to) } : (a ?? b);
}

/** Every toleration that matches counts, whatever its place in the list. One with no limit wins, and else the shortest. */
export function stayOn(tolerations: readonly Toleration[], taint: Taint): Stay {
  const limits = tolerations
    .filter((toleration) => tolerates(toleration, taint))
    // The API says that the seconds are ignored under any other effect.
    .map(({ effect, tolerationSeconds = Infinity }) => (effect === 'NoExecute' ? tolerationSeconds : Infinity));
  if (taint.effect !== 'NoExecute' || limits.includes(Infinity)) return { seconds: Infinity, tolerated: true };
  return limits.length === 0
    ? { seconds: 0, tolerated: false }
    : { seconds: Math.max(0, Math.min(...limits)), tolerated: true };
}
