import type { Step } from '../../steps/schema.js';
import { bySize, edited, editsOf } from './edits.js';
import { PLAIN_TIMING } from './target.js';

/** Runs steps once, and says whether the cause showed. Nothing if there was no time left to try. */
export type Trial = (steps: Step[]) => Promise<boolean | undefined>;

/** A race that strikes by luck must not pass for a simpler form of one that strikes every time. */
const RUNS_TO_TRUST = 3;
const MOST_COMBINATIONS = 4;

/**
 * Finds a short list that shows the cause every time. A trial takes seconds, so each round tries all its candidates
 * side by side: first every single edit, and then those that worked, together. `onBetter` is told of each gain.
 * Answers with whether no single edit is left to make.
 */
export async function shrink(
  examples: readonly Step[][],
  trial: Trial,
  onBetter: (steps: Step[]) => void,
  timing = PLAIN_TIMING,
): Promise<boolean> {
  const outcomes = new Map<string, Promise<boolean | undefined>[]>();
  let untried = 0;

  async function holds(steps: Step[], runs: number): Promise<boolean> {
    const key = JSON.stringify(steps);
    const own = outcomes.get(key) ?? [];
    outcomes.set(key, own);
    while (own.length < runs) own.push(trial(steps));
    const seen = await Promise.all(own);
    if (seen.includes(undefined)) untried += 1;
    return seen.every(Boolean);
  }

  async function smallestThatHolds(lists: readonly Step[][]): Promise<Step[] | undefined> {
    const sorted = lists.filter(({ length }) => length > 0).sort(bySize);
    const held = await Promise.all(sorted.map((steps) => holds(steps, RUNS_TO_TRUST)));
    return sorted[held.indexOf(true)];
  }

  async function likeliest(lists: readonly Step[][]): Promise<Step[]> {
    const sorted = lists.toSorted(bySize);
    const seen = await Promise.all(sorted.map((steps) => Promise.all(outcomes.get(JSON.stringify(steps)) ?? [])));
    const hits = seen.map((runs) => runs.filter(Boolean).length);
    return sorted[hits.indexOf(Math.max(...hits))] as Step[];
  }

  // Each example has shown it once already.
  for (const steps of examples) outcomes.set(JSON.stringify(steps), [Promise.resolve(true)]);
  let best = (await smallestThatHolds(examples)) ?? (await likeliest(examples));
  for (;;) {
    onBetter(best);
    const base = best;
    const singles = editsOf(base)
      .map((edit) => ({ edit, steps: edited(base, [edit], timing) }))
      .filter(({ steps }) => steps.length > 0 && bySize(steps, base) < 0)
      .sort((a, b) => bySize(a.steps, b.steps));
    const held = await Promise.all(singles.map(({ steps }) => holds(steps, 1)));
    const good = singles.filter((_, index) => held[index]).map(({ edit }) => edit);
    if (good.length === 0 || untried > 0) return untried === 0;

    const counts = new Set(
      Array.from(
        { length: MOST_COMBINATIONS },
        (_, part) => Math.ceil(((good.length - 1) * part) / (MOST_COMBINATIONS - 1)) + 1,
      ),
    );
    // If not even the first holds, it is remembered as a failure, and the next round goes on without it.
    best = (await smallestThatHolds([...counts].map((count) => edited(base, good.slice(0, count), timing)))) ?? base;
  }
}
