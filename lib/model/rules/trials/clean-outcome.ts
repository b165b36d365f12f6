import { groupBy } from '../../../support/group-by.js';
import type { Timeline } from '../../history/timeline.js';
import type { CleanOutcome, Facts } from '../../history/trial-entries.js';
import { kindOfUndoing, lateDeletionsOf } from './cancelled.js';
import { COUNT, endOf, isAboutPods } from './end.js';
import { hasSucceeded, stableNameOf, stableWriteOf, verbOf, writesByName, writesOf } from './program.js';

/** What the clean runs agree on. */
export function cleanOutcomeOf(timelines: readonly Timeline[]): CleanOutcome {
  const ends = timelines.map(endOf);
  const objects = [...new Set(ends.flatMap(Object.keys))];
  const periodic = [...new Set(timelines.flatMap(periodicWritesOf))];
  const counts = timelines.flatMap((timeline) => [...writesByName(writesOf(timeline), timeline)]);
  const kinds = groupBy(timelines.flatMap(writesOf), ({ group = '', resource }) => `${group}/${resource}`);
  const variable = objects.filter((object) => !isAboutPods({ object }) && !ends.every((end) => object in end));
  return {
    end: Object.fromEntries(objects.map((object) => [object, agreedOn(ends.map((end) => end[object] ?? {}))])),
    resources: [...kinds.values()].map(([{ group = '', resource }]) => {
      return { group, resource, namesVary: variable.some((object) => object.startsWith(`${resource}/`)) };
    }),
    writes: Object.fromEntries(
      [...groupBy(counts, ([write]) => write)].map(([write, runs]) => [
        write,
        Math.max(...runs.map(([, calls]) => calls.length)),
      ]),
    ),
    periodic,
    temporary: Object.fromEntries(
      Object.entries(agreedOn(timelines.map(temporaryObjectsOf))).flatMap(([object, step]) =>
        step === null ? [] : [[object, step]],
      ),
    ),
    reactionMs: Math.round(Math.max(0, ...timelines.map((timeline) => longestSilenceOf(timeline, periodic)))),
    watchedMs: Math.round(
      Math.min(...timelines.map(({ now, actionEntries }) => now - (actionEntries.at(-1)?.at ?? 0))),
    ),
    deletesAfterUndo: timelines.some((timeline) => lateDeletionsOf(timeline).length > 0),
  };
}

function agreedOn(runs: Facts[]): Record<string, string | null> {
  const facts = runs.flatMap(Object.entries<string>);
  return Object.fromEntries(
    facts.map(([fact, value]) => [fact, runs.every((run) => run[fact] === value) ? value : null]),
  );
}

/** Those that it went on making after the last step. */
function periodicWritesOf(timeline: Timeline): string[] {
  const { settlingAt = 0, start } = timeline;
  const late = writesOf(timeline).filter(({ at }) => at >= settlingAt);
  return [...writesByName(late, timeline)].flatMap(([write, calls]) =>
    (calls.at(-1)?.at ?? 0) - (calls[0]?.at ?? 0) > start.lagBudgetMs / 2 ? write : [],
  );
}

function temporaryObjectsOf(timeline: Timeline): Facts {
  const done = writesOf(timeline).filter(hasSucceeded);
  const made = done.filter((call) => verbOf(call) === 'create').map((call) => stableNameOf(call, timeline));
  return Object.fromEntries(
    done.flatMap((call) => {
      const object = stableNameOf(call, timeline);
      const step = kindOfUndoing(timeline.actionEntries.findLast(({ at }) => at <= call.at));
      const isGone = timeline.endState?.objects?.[object]?.[COUNT] === '0';
      return verbOf(call) === 'delete' && made.includes(object) && isGone && step ? [[object, step]] : [];
    }),
  );
}

/** The controllers' timers are known, and the deadline rule waits for them. */
function longestSilenceOf(timeline: Timeline, periodic: string[]): number {
  if (timeline.start.trial?.operator === undefined) return 0;
  const writes = writesOf(timeline).filter((call) => !periodic.includes(stableWriteOf(call, timeline)));
  const silences = writes.map(({ at }, index) => {
    const stepAt = timeline.actionEntries.findLast((action) => action.at <= at)?.at ?? 0;
    return at - Math.max(stepAt, writes[index - 1]?.at ?? 0);
  });
  return Math.max(0, ...silences);
}
