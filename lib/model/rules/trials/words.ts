import { inSeconds } from '../../../support/duration.js';
import { firstFew } from '../../../support/first-few.js';
import { InputError } from '../../../support/input-error.js';
import { describeSingleFault, parseFault } from '../../faults/single-fault.js';
import type { FaultKind } from '../../history/entry.js';
import { labelOf } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import type { Judgement, Remark, Violation } from '../../verdict.js';
import { staleDeletionsOf } from './cancelled.js';
import { DELETED, DELETED_AGAIN, describeFact } from './end.js';
import { firedFaultsOf, programName, stableWriteOf, takeOverOf } from './program.js';
import { mustRestAt } from './rest.js';
import { overtakenAt, writeBeyondCleanRuns } from './rule.js';

/** What a fault asks of a program. One bug shows under each fault that asks the same. */
const DEMANDS: Record<FaultKind, string> = {
  fail: 'after a failed request',
  'lose-reply': 'after a failed request',
  'hold-request': 'after a delay',
  'hold-reply': 'after a delay',
  'hold-watch': 'after a delay',
  'cut-watch': 'after a missed event',
  restart: 'after a restart',
};

/** These say only that work was left undone, so the fault must tell their causes apart. */
const UNDONE: Violation['kind'][] = ['assertion', 'different-end', 'never', 'late'];

/** The same violation, with all that tells its cause from others in a hunt around a file. */
export function withCause(violation: Violation, timeline: Timeline): Violation {
  const fault = timeline.start.trial && firedFaultsOf(timeline)[0];
  if (!fault || !UNDONE.includes(violation.kind)) return violation;
  const change = takeOverOf(timeline)?.change;
  const demand = change ? `after ${change === 'undo' ? 'an undo' : 'a replacement'}` : DEMANDS[fault.kind];
  return { ...violation, about: [violation.about, demand].filter(Boolean).join(' ') };
}

/** What was done in a trial, and what the clean runs did. */
export function accountOf(timeline: Timeline): Judgement['trial'] {
  const fault = [...timeline.faults.values()].find(({ name }) => name)?.name;
  const { clean, cleanHistory } = timeline.start.trial ?? {};
  if (fault === undefined) return undefined;
  const writes = Object.entries(clean?.writes ?? {}).map(([write, count]) =>
    count > 1 ? `${write} (${count} times)` : write,
  );
  const fates = Object.entries(clean?.end ?? {}).flatMap(([object, facts]) =>
    Object.entries(facts).flatMap(([fact, value]) =>
      fact.startsWith(DELETED) && fact !== DELETED_AGAIN && value && value !== 'none'
        ? describeFact(object, fact, value)
        : [],
    ),
  );
  const sent = `${programName(timeline)} sent ${writes.length > 0 ? firstFew(writes, 8) : 'no write'}`;
  return {
    fault,
    done: inWords(fault),
    ...(clean && { clean: `${sent}; ${fates.length > 0 ? firstFew(fates, 3) : 'no pod was deleted in every run'}` }),
    ...(cleanHistory && { cleanHistory }),
  };
}

/** A later release may have written the history, with a fault that this one does not know. */
function inWords(fault: string): string {
  try {
    return describeSingleFault(parseFault(fault));
  } catch (error) {
    if (error instanceof InputError) return fault;
    throw error;
  }
}

export function trialRemarks({ timeline, violations }: { timeline: Timeline; violations: Violation[] }): Remark[] {
  if (!timeline.start.trial || firedFaultsOf(timeline).length === 0) return [];
  const who = programName(timeline).replace(/^./, (first) => first.toUpperCase());
  const stale = staleDeletionsOf(timeline)
    .filter(({ pod }) => !violations.some(({ uid }) => uid === pod.uid))
    .map(({ pod, call, step }) => ({
      text: `${who} acted on a stale cache: it deleted pod ${labelOf(pod)} at ${inSeconds(call.at)}, after the change at ${inSeconds(step.at)}. It had not had time to learn of that change, so this is no violation. A fresh read before the deletion would make it rarer.`,
      topic: 'stale cache',
    }));
  const overtaken = {
    text: `The file undid its trigger at ${inSeconds(overtakenAt(timeline))}, while the fault could still delay the program. So a pod that stayed is no violation. To test more, let the file expect the eviction before it undoes the trigger.`,
    topic: 'overtaken',
  };
  const patience = {
    text: `The program had until ${inSeconds(mustRestAt(timeline))} to recover from the fault. If it waits for longer before it tries again, raise --lag-budget.`,
    topic: 'back-off',
  };
  const isUndone = violations.some(({ kind }) => kind === 'different-end' || kind === 'left-behind');
  const hasStayed = [...timeline.pods.values()].every(({ deletedAt }) => deletedAt === undefined);
  const deletes = Object.keys(timeline.start.trial.clean?.writes ?? {}).some((one) => /^(delete|evict) pods/.test(one));
  const beyond = (takeOverOf(timeline) ? [] : [writeBeyondCleanRuns(timeline) ?? []].flat()).map((call) => ({
    text: `${who} sent "${stableWriteOf(call, timeline)}" at ${inSeconds(call.at)}, later than the clean runs were watched. So the ends were not compared. Let the file expect the last thing that the program does.`,
    topic: 'ends too soon',
  }));
  return [
    ...stale,
    ...beyond,
    ...(overtakenAt(timeline) < Infinity && hasStayed && deletes && !takeOverOf(timeline) ? [overtaken] : []),
    ...(isUndone ? [patience] : []),
  ];
}
