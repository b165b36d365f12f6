import { inSeconds, inWords } from '../../support/duration.js';
import { Delays } from '../history/delays.js';
import { labelOf, type NodeLife, type PodLife } from '../history/lives.js';
import type { Span } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import { type KnownIssue, upstreamIssue } from '../known-issue.js';
import { COLLECTOR_PERIOD_MS, OUT_OF_SERVICE } from '../kubernetes/pod-collector.js';
import { round, violationFrom } from '../verdict.js';
import { holdsWatch } from './deadlines/node-taints/behaviour.js';
import type { Check, Rule } from './rule.js';

export const STALE_OUT_OF_SERVICE: KnownIssue = {
  id: 'kubernetes/kubernetes#141887',
  title: 'force-delete after out-of-service is removed',
  cause:
    'The pod garbage collector reads the out-of-service taint from its cache. While the node watch is slow, it force-deletes Terminating pods for a taint that has been removed.',
  links: [upstreamIssue(141887), upstreamIssue(142331)],
  since: '1.26.0',
  fixedIn: [],
  basis:
    'Measured on 1.29.4, 1.32.3, 1.33.4 and 1.34.3. The taint has been honoured by default since 1.26. The fix, proposed in September 2026, was not merged when checked.',
};

/** With the watch held, the taint's removal cannot have been seen. Only a round that had begun before it is in doubt. */
const ROUND_MS = 100;

/** A Terminating pod that only the garbage collector could remove, on a node whose out-of-service taint has gone. */
interface Reprieve {
  pod: PodLife;
  node: NodeLife;
  removed: Span;
  /** When it was both Terminating and free of the taint. */
  from: number;
  /** When that ended, because the taint or the kubelet came back, or the node was deleted. */
  until: number;
}

function reprievesOf({ nodes }: Timeline): Reprieve[] {
  return [...nodes.values()].flatMap((node) => {
    const stays =
      node.healthSet.length > 0 ? node.taintIntervals.filter(({ taint }) => taint.key === OUT_OF_SERVICE) : [];
    // One update may remove the taint with several effects, and the collector looks only at its key.
    const removals = new Map(stays.flatMap(({ removed, removedIn = 0 }) => (removed ? [[removedIn, removed]] : [])));
    return [...removals].flatMap(([removedIn, removed]) => {
      const others = stays.filter((other) => (other.removedIn ?? Infinity) > removedIn);
      const taintedAgainAt = Math.min(...others.map(({ arrived }) => arrived.from));
      return node.left.flatMap((pod) => reprieveOf(pod, node, removed, taintedAgainAt) ?? []);
    });
  });
}

function reprieveOf(pod: PodLife, node: NodeLife, removed: Span, taintedAgainAt: number): Reprieve | undefined {
  const { deletedAt = Infinity, endedAt = Infinity, goneAt = Infinity } = pod;
  const isDown = (node.healthSet.findLast(({ at }) => at <= deletedAt)?.health ?? 'healthy') !== 'healthy';
  const recoveredAt = node.healthSet.find(({ at, health }) => at > deletedAt && health === 'healthy')?.at ?? Infinity;
  const from = Math.max(removed.to, deletedAt);
  const until = Math.min(taintedAgainAt, recoveredAt, node.gone?.from ?? Infinity);
  return isDown && from < Math.min(until, endedAt, goneAt) ? { pod, node, removed, from, until } : undefined;
}

function roundIsOverAt({ from }: Reprieve, timeline: Timeline): number {
  return Delays.ofStalls(timeline).after(from, COLLECTOR_PERIOD_MS + timeline.start.lagBudgetMs);
}

/** Until when to watch, so that the collector has a round in which it could wrongly remove each such pod. */
export function outOfServiceWatchedUntil(timeline: Timeline): number {
  const watchedUntil = (reprieve: Reprieve) => {
    const { endedAt, goneAt } = reprieve.pod;
    if (reprieve.until !== Infinity || goneAt !== undefined) return -Infinity;
    // The collector deletes a pod just after it has marked it as Failed.
    return endedAt === undefined ? roundIsOverAt(reprieve, timeline) : endedAt + timeline.start.lagBudgetMs;
  };
  return reprievesOf(timeline).reduce((last, reprieve) => Math.max(last, watchedUntil(reprieve)), -Infinity);
}

/**
 * No pod is force-deleted once the out-of-service taint has been removed. The collector first marks a pod as Failed,
 * which tells its work from anyone else's: the kubelet, which could do the same, is down.
 */
export const outOfServiceRule: Rule = (timeline) =>
  reprievesOf(timeline).flatMap((reprieve): Check[] => {
    const { pod, node, removed, until } = reprieve;
    const { endedAt: at = Infinity, goneAt = Infinity } = pod;
    if (at >= until) {
      const overAt = roundIsOverAt(reprieve, timeline);
      return overAt <= Math.min(until, goneAt, timeline.now)
        ? [{ status: 'met', at: overAt, pod, kind: 'stayed' }]
        : [];
    }

    const [stalls, { lagBudgetMs }] = [Delays.ofStalls(timeline), timeline.start];
    const wasHeld = [...timeline.faults.values()].some((fault) => {
      const { armedAt, firedAt, endedAt = Infinity } = fault;
      const covers = armedAt <= removed.to && at <= stalls.after(endedAt, lagBudgetMs);
      return firedAt !== undefined && covers && holdsWatch(fault, 'nodes', node.name);
    });
    if (at <= stalls.after(removed.to, wasHeld ? ROUND_MS : lagBudgetMs))
      return [{ status: 'met', at, pod, kind: 'closeCall' }];
    const violation = violationFrom({
      kind: 'forced',
      expected: `pod ${labelOf(pod)} to stay Terminating, as ${node.name} has no working kubelet and is no longer out of service`,
      observed: `force-deleted at ${inSeconds(at)}, ${inWords(at - removed.to)} after the out-of-service taint was removed`,
      atMs: round(at),
      pod: pod.name,
      uid: pod.uid,
    });
    const explain = (mayHave: (issue: string) => boolean) =>
      wasHeld ? [STALE_OUT_OF_SERVICE.id].find(mayHave) : undefined;
    return [{ status: 'violated', at, pod, violation, explain }];
  });
