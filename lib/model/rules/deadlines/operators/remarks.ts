import { inSeconds } from '../../../../support/duration.js';
import { firstFew } from '../../../../support/first-few.js';
import { groupBy } from '../../../../support/group-by.js';
import { operatorThatDeleted } from '../../../history/deleting-calls.js';
import { labelOf } from '../../../history/lives.js';
import type { RecordedOperator } from '../../../history/operators.js';
import type { Timeline } from '../../../history/timeline.js';
import { formatTaint } from '../../../kubernetes/taint.js';
import type { Remark } from '../../../verdict.js';
import { partsOf } from '../combined.js';
import type { PodOutcome } from '../pod-outcome.js';
import { taintsMetBy } from './timers.js';

const KINDS = {
  'own reasons': ownReasons,
  'not seen': notSeen,
  blocked,
  'none selected': noneSelected,
  'came later': lateComers,
};

/** What a reader should know about the operators besides the verdict. */
export function operatorRemarks({ timeline, outcomes }: { timeline: Timeline; outcomes: PodOutcome[] }): Remark[] {
  const { operators } = timeline.start;
  if (!operators) return [];
  const byOperator = groupBy(outcomes.flatMap(partsOf), ({ evictor }) => evictor.operator ?? '');
  return operators.flatMap((operator) => {
    const judged = { operator, timeline, outcomes, own: byOperator.get(operator.name) ?? [] };
    return Object.entries(KINDS).flatMap(([topic, kind]) => {
      const text = kind(judged);
      return text ? { text, topic: `${operator.name} ${topic}` } : [];
    });
  });
}

interface Judged {
  operator: RecordedOperator;
  timeline: Timeline;
  outcomes: PodOutcome[];
  /** The outcomes under this operator. */
  own: PodOutcome[];
}

const named = (outcomes: PodOutcome[]) => firstFew(outcomes.map(({ pod }) => labelOf(pod)));

function ownReasons({ operator: { name }, timeline, outcomes }: Judged): string | undefined {
  const deleted = outcomes.filter(
    ({ pod, kind, doubt }) => kind === 'unattributed' && !doubt && operatorThatDeleted(pod, timeline) === name,
  );
  if (deleted.length === 0) return undefined;
  const pods = firstFew(deleted.map(({ pod, at }) => `${labelOf(pod)} at ${inSeconds(at)}`));
  return `Operator ${name} deleted pods for reasons of its own, so their times were not judged: ${pods}.`;
}

function notSeen({ operator: { name, callsRecorded }, own }: Judged): string | undefined {
  if (callsRecorded || !own.some(({ kind }) => ['on-time', 'early', 'spurious'].includes(kind))) return undefined;
  return `No relay shows the calls of operator ${name}. This result shows when its pods were deleted, and not who deleted them.`;
}

function blocked({ operator: { name }, timeline, own }: Judged): string | undefined {
  const kept = own.filter(({ pod, evictor, kind }) => kind === 'stayed' && evictor.isBlocked(pod, timeline));
  if (kept.length === 0) return undefined;
  return `Operator ${name} kept asking the Eviction API for these pods, and a disruption budget kept refusing: ${named(kept)}.`;
}

/** A slip in the selector would otherwise leave a pass that says nothing about the timer. */
function noneSelected({ operator, own }: Judged): string | undefined {
  if (own.some(({ deadlines }) => deadlines.some(({ windows }) => windows.length > 0))) return undefined;
  const [met] = own.flatMap(({ pod }) => taintsMetBy(operator, pod, (at) => at));
  const lacks = operator.evicts.some(({ unlessTolerated }) => unlessTolerated) ? 'lacks a toleration of it and ' : '';
  return (
    met &&
    `No pod under ${formatTaint(met.taint)} ${lacks}matches the selector of operator ${operator.name}, so none was due to be evicted by it.`
  );
}

function lateComers({ operator: { name }, own }: Judged): string | undefined {
  const early = own.filter(({ kind, deadline }) => {
    const [start] = deadline?.starts ?? [];
    return kind === 'early' && deadline && start && deadline.interval.arrived.to < start.at.from;
  });
  if (early.length === 0) return undefined;
  return `These pods came to their node after the taint, so their time counts from when they came: ${named(early)}. Operator ${name} may keep a timer by a pod's name. If it has one timer for each node by design, add "per: node" to its "evicts".`;
}
