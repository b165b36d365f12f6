import type { Happening } from './disruptions.js';

/** At most `most` moments: the opening ones, and those that lead up to the first wrong one. */
export function abridged(happenings: Happening[], most: number): Happening[] {
  if (happenings.length <= most) return happenings;
  const opening = Math.floor(most / 4);
  const wrong = happenings.findIndex((happening) => happening.wrong);
  const end = wrong < 0 ? happenings.length : Math.min(happenings.length, Math.max(wrong + 3, most));
  const gap = (left: Happening[]) =>
    left.slice(0, 1).map(({ at }) => ({ at, word: '…', text: `${left.length} more in the history` }));
  const resume = end - most + opening;
  return [
    ...happenings.slice(0, opening),
    ...gap(happenings.slice(opening, resume)),
    ...happenings.slice(resume, end),
    ...gap(happenings.slice(end)),
  ];
}
