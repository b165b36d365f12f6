import type { Verdict } from '../../model/verdict.js';
import type { Change } from '../changes.js';
import { type Markup, markup } from '../markup.js';
import { MARKS } from '../wording.js';

export function badge(verdict: Verdict, text: string = verdict): Markup {
  return markup`<span class="badge ${verdict}">${MARKS[verdict]} ${text}</span>`;
}

export function inUtc(time: string): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** The change in words, then the last few runs as marks. */
export function changeBadge({ change, runs }: Change): Markup {
  const marks = runs
    .slice(-10)
    .map(
      ({ verdict, startedAt }) =>
        markup`<span class="${verdict}" role="img" aria-label="${inUtc(startedAt)}: ${verdict}">${MARKS[verdict]}</span>`,
    );
  return markup`<span class="change"><b>${change}</b> ${runs.length > 1 && marks}</span>`;
}
