import { createHash } from 'node:crypto';
import { faultsAt, pointsOf, type SeenPoint } from '../../../model/faults/points.js';
import { isEventPoint, nameOfFault, type SingleFault } from '../../../model/faults/single-fault.js';
import type { Timeline } from '../../../model/history/timeline.js';
import type { Settings } from '../../../settings/settings.js';
import { groupBy } from '../../../support/group-by.js';

export interface PlannedFault {
  fault: SingleFault;
  /** As `--fault` takes it. */
  name: string;
  /** The name of its point. */
  point: string;
  /** The lowest are tried first. */
  rank: number;
}

export interface Plan {
  faults: PlannedFault[];
  /** The points that only one clean run had. A fault there would seldom fire. */
  irregular: string[];
}

const CHANGES_OF_SPEC = ['tainted', 'untainted', 'modified'];

/** Every fault at every point of the clean runs, the most promising first. */
export function planOf(timelines: readonly Timeline[], operator?: string): Plan {
  const seen = timelines.flatMap((timeline) => worthTrying(pointsOf(timeline, operator)));
  const points = [...groupBy(seen, ({ name }) => name).values()];
  // Which pod is deleted may be the scheduler's choice, and no deletion is left out for that.
  const isRegular = (alike: SeenPoint[]) => alike.length > timelines.length / 2 || alike.some(removesAPod);
  const regular = points.filter(isRegular).toSorted((a, b) => b.length - a.length);
  const shapes = groupBy(regular, ([{ point }]) => [point.verb, point.resource, point.subresource].join());
  // Of ten writes that differ only in their object, the first says most of what all ten would.
  const faults = [...shapes.values()].flatMap((alike) =>
    alike.flatMap(([first], index) =>
      faultsAt(first, operator).map((fault) => {
        return { fault, name: nameOfFault(fault), point: first.name, rank: rankOf(first) + index };
      }),
    ),
  );
  return {
    faults: faults.sort((a, b) => a.rank - b.rank),
    irregular: points.filter((alike) => !isRegular(alike)).map(([{ name }]) => name),
  };
}

/** By its name alone, because each shard learns by itself, and may find other points. */
export function isInShard(name: string, shard: Settings['shard']): boolean {
  return !shard || createHash('sha256').update(name).digest().readUInt32BE() % shard.count === shard.index - 1;
}

/**
 * Each write, and the last event of each kind of object before it. A change of a taint or a spec counts wherever it is:
 * a timer acts on it much later, and a program that rightly ignores it may not do so under a fault.
 */
function worthTrying(points: readonly SeenPoint[]): SeenPoint[] {
  const [lastEvents, wanted] = [new Map<string, SeenPoint>(), new Set<SeenPoint>()];
  for (const one of points) {
    const { verb, resource } = one.point;
    if (isEventPoint(one.point)) lastEvents.set(resource, one);
    else for (const cause of [one, ...lastEvents.values()]) wanted.add(cause);
    if (CHANGES_OF_SPEC.includes(verb)) wanted.add(one);
  }
  return points.filter((one) => wanted.has(one));
}

function removesAPod({ point: { verb, resource } }: SeenPoint): boolean {
  return resource === 'pods' && (verb === 'delete' || verb === 'evict');
}

function rankOf(seen: SeenPoint): number {
  const { verb, subresource } = seen.point;
  if (removesAPod(seen)) return -2000;
  if (verb === 'delete') return -1000;
  if (isEventPoint(seen.point)) return verb === 'status' ? 4 : CHANGES_OF_SPEC.includes(verb) ? 1 : 2;
  return subresource === 'status' ? 3 : 0;
}
