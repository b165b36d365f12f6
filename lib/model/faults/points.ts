import type { CallEntry, ToldEntry } from '../history/call-entries.js';
import { operatorOf } from '../history/callers.js';
import type { Timeline } from '../history/timeline.js';
import { changesAt } from './changes.js';
import { type Change, kindsAt, parsePoint, type Point, type SingleFault } from './single-fault.js';

export interface SeenPoint {
  point: Point;
  name: string;
  at: number;
  entry: CallEntry | ToldEntry;
  /** What can be changed during a fault here, or just after it. */
  changes: Change[];
}

/** The points of one program in a history, in order. With no operator, the program is Kubernetes' eviction controllers. */
export function pointsOf(timeline: Timeline, operator?: string): SeenPoint[] {
  return [...timeline.calls, ...timeline.told]
    .flatMap((entry) => {
      const { point: name, at, by } = entry;
      if (name === undefined || operatorOf(by) !== operator) return [];
      const point = parsePoint(name);
      const isRemoval = point.verb === 'delete' || point.verb === 'evict';
      return { point, name, at, entry, changes: changesAt(timeline, entry, isRemoval) };
    })
    .sort((a, b) => a.at - b.at);
}

/** Each kind of fault that fits the point: alone, and with each change during it and just after it. */
export function faultsAt({ point, changes }: Pick<SeenPoint, 'point' | 'changes'>, operator?: string): SingleFault[] {
  const meanwhiles = changes.flatMap((change) => (['during', 'after'] as const).map((when) => ({ change, when })));
  return kindsAt(point).flatMap((kind) => {
    const alone = { kind, point, ...(operator !== undefined && { of: operator }) };
    // A write that was made from an old copy of the node can erase a taint.
    const mayErase = kind === 'hold' && point.resource === 'nodes' && !point.subresource && point.verb !== 'delete';
    const all = [...meanwhiles, ...(mayErase ? [{ change: 'taint', when: 'during' } as const] : [])];
    return [alone, ...all.map((meanwhile) => ({ ...alone, meanwhile }))];
  });
}
