import type { ActionEntry } from '../../model/history/entry.js';
import type { PodLife } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import type { Subject } from './subject.js';

/** Whether a write is a taint, a drain, an eviction or a node failure. */
export function isDisruption(action: ActionEntry): boolean {
  if (action.verb === 'taint') return action.add.length > 0;
  if (action.verb === 'set-health') return action.health !== 'healthy';
  return action.verb === 'drain' || action.verb === 'evict' || action.verb === 'delete-node';
}

/** When the last of them began, or `-Infinity`. The evictions of a drain are a part of that drain. */
export function lastDisruptionAt({ actionEntries, pods }: Timeline): number {
  const disruptions = actionEntries.filter(isDisruption);
  const index = disruptions.findLastIndex(({ verb }) => verb !== 'evict');
  const last = disruptions[index];
  const drained = last?.verb === 'drain' ? last.node : undefined;
  const eviction = disruptions
    .slice(index + 1)
    .find((action) => action.verb === 'evict' && (!drained || pods.get(action.uid)?.node?.name !== drained));
  return (eviction ?? last)?.at ?? -Infinity;
}

/** The subject's pods that were there at a time, and were not being deleted. */
export function podsAt(subject: Subject, at: number): PodLife[] {
  return subject.lives().filter(({ created, deletedAt = Infinity }) => created.to <= at && deletedAt > at);
}
