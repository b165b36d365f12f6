import type { Timeline } from '../../history/timeline.js';
import type { CleanOutcome, Facts } from '../../history/trial-entries.js';

/** What the clean runs agree on. */
export function cleanOutcomeOf(timelines: readonly Timeline[]): CleanOutcome {
  const ends = timelines.map(({ endState }) => endState?.objects ?? {});
  const agreedOn = (runs: Facts[]) =>
    Object.fromEntries(
      runs
        .flatMap(Object.entries<string>)
        .map(([fact, value]) => [fact, runs.every((run) => run[fact] === value) ? value : null]),
    );
  const end = Object.fromEntries(
    ends.flatMap(Object.keys).map((object) => [object, agreedOn(ends.map((one) => one[object] ?? {}))]),
  );
  return { end, resources: [], writes: {}, periodic: [], temporary: {}, reactionMs: 0 };
}
