import type { PodLife } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { isDisruption } from '../runtime/is-disruption.js';
import type { Subject } from './subject.js';

/** When the last disruption began, or `-Infinity`. The evictions of a drain are a part of that drain. */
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
