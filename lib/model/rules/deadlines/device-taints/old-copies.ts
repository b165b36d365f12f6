import type { Delays } from '../../../history/delays.js';
import type { DeviceEntry, SliceEntry, TaintRuleEntry } from '../../../history/device-entries.js';
import type { DeviceLife } from '../../../history/device-lives.js';
import { isAimedAt } from '../../../history/lives.js';
import type { Timeline } from '../../../history/timeline.js';
import { maySelect } from '../../../kubernetes/device.js';
import { holdsWatch } from '../node-taints/behaviour.js';

/**
 * Before 1.35, the rules are applied to a new copy of a slice at every write of a class, or of a rule for that slice.
 * The controller is told of the new copy only if its taints differ. It keeps slices by address, so it then never
 * removes the copy that it has.
 */
export interface OldCopy {
  /** The number of the entry that made it, as a taint's `arrivedIn` counts. */
  madeIn: number;
  /** The number of the entry that gave the pool a higher generation. */
  endedIn: number;
  /** When that, or a new controller, put an end to it. */
  until: number;
}

export interface CopyCase {
  timeline: Timeline;
  stalls: Delays;
  /** Writes that are this close are taken to have reached the controller together. Without it, none are. */
  bunchedMs?: number;
  /** How long a change or a reply may have taken to reach the controller, where the history does not show that. */
  unseenMs?: number;
}

/** The old copies that the controller may have of the slices in this device's pool. */
export function oldCopiesOf({ driver, pool }: DeviceLife, { timeline, stalls, bunchedMs }: CopyCase): OldCopy[] {
  const { entries } = timeline.devices;
  const isSlice = (entry: DeviceEntry): entry is SliceEntry =>
    entry.type === 'slice' && entry.driver === driver && entry.pool === pool;
  const isRule = (entry: DeviceEntry): entry is TaintRuleEntry =>
    entry.type === 'taint-rule' && maySelect(entry.selector, { driver, pool });
  const delays = stalls.withFaults(
    timeline,
    (fault) =>
      holdsWatch(fault, 'resourceslices', fault.aim.name) || holdsWatch(fault, 'devicetaintrules', fault.aim.name),
  );
  const restarts = [...timeline.faults.values()].filter(
    (fault) => fault.kind === 'restart' && isAimedAt(fault, 'pods'),
  );

  const [copies, rules] = [[] as OldCopy[], new Map<string, string>()];
  let [generation, lastWriteAt] = [-Infinity, -Infinity];
  for (const [index, entry] of entries.entries()) {
    let changesNothing = entry.type === 'device-class' && !entry.gone;
    if (isRule(entry)) {
      const spec = JSON.stringify([entry.selector, entry.taint?.key, entry.taint?.value, entry.taint?.effect]);
      changesNothing = !entry.gone && rules.get(entry.name) === spec;
      if (entry.gone) rules.delete(entry.name);
      else rules.set(entry.name, spec);
    } else if (isSlice(entry)) {
      if (entry.generation > generation)
        for (const copy of copies.filter(({ endedIn }) => endedIn === Infinity))
          Object.assign(copy, { endedIn: index + 1, until: Math.min(copy.until, entry.at) });
      generation = Math.max(generation, entry.generation);
    } else if (entry.type !== 'device-class') continue;
    if (entry.initial) continue;

    // The copy for one write may already hold the next, which then changes nothing.
    const isRace = bunchedMs !== undefined && entry.at <= delays.after(lastWriteAt, bunchedMs);
    lastWriteAt = entry.at;
    const until = restarts.find(({ firedAt = 0 }) => firedAt > entry.at)?.endedAt ?? Infinity;
    if (rules.size > 0 && (changesNothing || isRace)) copies.push({ madeIn: index + 1, endedIn: Infinity, until });
  }
  return copies;
}
