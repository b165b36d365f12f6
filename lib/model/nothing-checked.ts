import { labelOf } from './history/lives.js';
import type { Timeline } from './history/timeline.js';

const MOST_NAMES = 5;

export function whyNothingWasChecked({ pods, applied, events }: Timeline): string {
  const all = [...pods.values()];
  const named = (names: string[]) =>
    `${names.slice(0, MOST_NAMES).join(', ')}${names.length > MOST_NAMES ? ' and more' : ''}`;
  const taken = all.filter(({ bound }) => bound);
  const said = events[0]?.message;
  let cause = 'it created no pod';
  if (taken.length > 0) cause = `someone else deleted pod ${named(taken.map(labelOf))} before it was due`;
  else if (all.length > 0) cause = `no pod ever had a node: ${named(all.map(labelOf))} stayed Pending`;
  else if (applied.length > 0) cause = `no pod ever had a node: ${named(applied)} made no pod`;
  return `Nothing was checked. The scenario has no expectation, and ${cause}.${said ? ` The first event says: ${said}` : ''}`;
}
