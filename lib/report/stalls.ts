import type { StallEntry } from '../model/history/entry.js';
import type { Focus } from './focus.js';

/** A busy machine has many stalls. They are shown if a check could not be made. One that delayed the evictor always is. */
export function stallsThatMatter({ timeline: { stalls }, hasGaps }: Focus): StallEntry[] {
  return stalls.filter(({ source }) => hasGaps || source === 'backlog' || source === 'operator');
}
