import { inSeconds, inWords } from '../../../support/duration.js';
import type { KeepReadyEntry } from '../../history/entry.js';
import type { PodLife, WorkloadLife } from '../../history/lives.js';
import { RealTime } from '../../history/real-time.js';
import type { Timeline } from '../../history/timeline.js';
import { readyCountsOf } from '../../history/workload-index.js';
import { round, violationFrom } from '../../verdict.js';
import { describeDeletion, describePod, listPods } from '../../workloads/pod-state.js';
import { reactionAt } from '../../workloads/reaction.js';
import { whyRefused } from '../../workloads/refusals.js';
import { selectedPods } from '../../workloads/selection.js';
import { isWrong, type PodOutcome } from '../deadlines/pod-outcome.js';
import type { Check } from '../rule.js';

/** Pods that come and go for ever are watched for no longer than this after the last step. */
const MOST_BUDGETS = 30;

/** A time in which a workload had too few ready pods. It has no end if it lasted to the end of the history. */
interface Dip {
  from: number;
  to?: number;
  lowest: number;
}

type Counted = Pick<WorkloadLife, 'pods' | 'readyCounts' | 'shownNamespace'>;

/** The pods that a `keepReady` counts. */
export function countedBy(
  entry: Pick<KeepReadyEntry, 'workload' | 'namespace' | 'selection'>,
  timeline: Timeline,
): Counted {
  if (!entry.selection)
    return timeline.workloads.named(entry.workload, entry.namespace) ?? { pods: [], readyCounts: [] };
  const pods = selectedPods(entry.selection, timeline);
  return { pods, readyCounts: readyCountsOf(pods) };
}

/** One check for each `keepReady`. A dip that wrong evictions alone caused is the deadline rule's to report. */
export function keepReadyChecks(timeline: Timeline, outcomes: readonly PodOutcome[]): Check[] {
  const blamed = new Set(outcomes.filter(isWrong).map(({ pod }) => pod));
  return timeline.keptReady.flatMap((entry): Check[] => {
    const workload = countedBy(entry, timeline);
    const dips = dipsOf(workload.readyCounts, entry);
    if (dips.length === 0) return [{ status: 'met', at: timeline.now, kind: 'expectation' }];
    const dip = dips.find((one) => {
      const lost = lostIn(one, workload);
      return lost.length === 0 || lost.some((pod) => !blamed.has(pod));
    });
    if (!dip) return [];

    const [{ least, at, place }, shown] = [entry, workload.shownNamespace];
    const violation = violationFrom({
      kind: 'assertion',
      expected: `${entry.selection ? entry.workload : entry.workload.replace('/', shown ? ` ${shown}/` : ' ')} to keep ${least} ready ${least === 1 ? 'pod' : 'pods'} from ${inSeconds(at)} to the end${place ? ` (${place})` : ''}`,
      observed: describeDip(dip, dips.length - 1, timeline, workload),
      atMs: round(dip.from),
    });
    return [{ status: 'violated', at: dip.from, violation, explain: () => undefined }];
  });
}

/** Until when a `keepReady` that has held so far must be watched: the last step may have yet to take effect. */
export function keptReadyUntil(timeline: Timeline): number {
  const { keptReady, settlingAt = timeline.now, start } = timeline;
  const latest = Math.min(timeline.timeoutAt, settlingAt + MOST_BUDGETS * start.lagBudgetMs);
  return keptReady.reduce((last, entry) => {
    const { pods, readyCounts } = countedBy(entry, timeline);
    if (dipsOf(readyCounts, entry).length > 0) return last;
    return Math.max(last, Math.min(latest, reactionAt(pods, timeline)));
  }, -Infinity);
}

function dipsOf(counts: WorkloadLife['readyCounts'], { at: start, least }: KeepReadyEntry): Dip[] {
  const first = { at: start, ready: counts.findLast(({ at }) => at <= start)?.ready ?? 0 };
  const dips: Dip[] = [];
  let open: Dip | undefined;
  for (const { at, ready } of [first, ...counts.filter((count) => count.at > start)]) {
    if (ready < least && !open) dips.push((open = { from: at, lowest: ready }));
    if (!open) continue;
    open.lowest = Math.min(open.lowest, ready);
    if (ready >= least) [open.to, open] = [at, undefined];
  }
  return dips;
}

/** The pods that stopped being ready during a dip. */
function lostIn({ from, to = Infinity }: Dip, workload: Counted): PodLife[] {
  return workload.pods.filter(({ readiness }) => readiness.some(({ at, ready }) => !ready && at >= from && at <= to));
}

function describeDip(dip: Dip, others: number, timeline: Timeline, workload: Counted): string {
  const { from, to, lowest } = dip;
  const length =
    to === undefined ? 'to the end' : `for ${inWords(new RealTime(timeline).lengthFor(workload.pods, [{ from, to }]))}`;
  const lost = lostIn(dip, workload);
  const stuck =
    to === undefined
      ? workload.pods.filter((pod) => !pod.ready && pod.deletedAt === undefined && !lost.includes(pod))
      : [];
  const fateOf = (pod: PodLife) =>
    (pod.deletedAt ?? Infinity) <= (to ?? timeline.now)
      ? describeDeletion(pod, timeline)
      : to === undefined
        ? describePod(pod, timeline)
        : 'was not ready';
  const refusal = to === undefined && lost[0] && whyRefused(timeline.workloads.of(lost[0]), timeline);
  const causes = [listPods(lost, fateOf), listPods(stuck, (pod) => describePod(pod, timeline)), refusal]
    .filter(Boolean)
    .join('; ');
  const again = others > 0 ? `. It had too few ${others === 1 ? 'one more time' : `${others} more times`}` : '';
  return `it had too few from ${inSeconds(from)} ${length}, and ${lowest} at the lowest${causes && `: ${causes}`}${again}`;
}
