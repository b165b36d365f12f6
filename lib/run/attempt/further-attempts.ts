import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { readHistory } from '../../history/read-history.js';
import type { Attempt, Result } from '../../history/results.js';
import { judge } from '../../model/judge.js';
import { isRed, type Remark, type WorkloadSummary } from '../../model/verdict.js';
import { byDowntime } from '../../report/outages.js';
import { Coverage } from '../../script/runtime/coverage.js';
import { groupBy } from '../../support/group-by.js';

/** Each attempt meets something new, so there are more only where the workloads have new names each time. */
const MOST_ATTEMPTS = 200;

interface Place {
  /** The run's output folder. */
  folder: string;
  /** No attempt begins once this has fired. */
  signal: AbortSignal;
  /** Where the history of an earlier attempt is kept, from the run's folder. */
  keepAs: (attempt: number) => string;
}

/** Runs a step file again and again, until its disturbances have met every workload. The worst verdict counts. */
export class FurtherAttempts {
  readonly coverage = new Coverage();
  /** Each has the verdict for the workloads that it met, and `alone` what its history says by itself. */
  readonly #earlier: { result: Result; alone: Attempt }[] = [];

  constructor(private readonly place: Place) {}

  /** Answers with the first attempt that leaves nothing for another to meet, or that went wrong. */
  async run(once: () => Promise<Result>): Promise<Result> {
    const [{ coverage }, { folder, signal, keepAs }] = [this, this.place];
    for (;;) {
      coverage.begin();
      const result = await once();
      const { met, missed } = coverage.attempt;
      const isOver = signal.aborted || this.#earlier.length >= MOST_ATTEMPTS;
      if (missed.size === 0 || isOver || !['inconclusive', 'known'].includes(result.verdict)) return result;
      if (met.size === 0) {
        coverage.discard();
        continue;
      }
      const ofWhatItMet = judge(readHistory(join(folder, result.history)).filter(({ type }) => type !== 'miss'));
      if (ofWhatItMet.verdict !== 'pass' && ofWhatItMet.verdict !== 'known') return result;
      coverage.keep();
      const history = keepAs(this.#earlier.length + 1);
      renameSync(join(folder, result.history), join(folder, history));
      const { verdict, reason, seconds } = result;
      this.#earlier.push({
        result: { ...result, ...ofWhatItMet, history },
        alone: { verdict, reason, seconds, history, missedByChance: true },
      });
    }
  }

  /** One result for all the attempts. `last` is what `run` answered. */
  resultWith(last: Result): Result {
    if (this.#earlier.length === 0) return last;
    const all = [...this.#earlier.map(({ result }) => result), last];
    const worst = all.reduce((first, next) => (rankOf(next) >= rankOf(first) ? next : first));
    const { verdict, reason, seconds, history } = last;
    const attempts = [
      ...this.#earlier.map(({ alone }) => alone),
      { verdict, reason, seconds, history, missedByChance: true as const },
    ];
    return {
      ...worst,
      ...(worst.workloads && { workloads: hardestHit(worst.workloads, all) }),
      remarks: withThoseOnWorkloads(worst.remarks, all),
      seconds: Math.round(all.reduce((sum, one) => sum + one.seconds, 0) * 100) / 100,
      attempts: [...attempts.filter((one) => one.history !== worst.history), ...last.attempts],
    };
  }
}

/** Some remarks on a workload come only from the attempt that met it. */
function withThoseOnWorkloads(own: readonly Remark[], results: readonly Result[]): Remark[] {
  const others = results.flatMap(({ remarks }) => remarks.filter(({ ofWorkload }) => ofWorkload));
  return [...new Map([...own, ...others].map((remark) => [remark.text, remark])).values()];
}

function rankOf(result: Result): number {
  const { verdict } = result;
  return verdict === 'fail' ? 5 : isRed(result) ? 4 : ['pass', 'known', 'inconclusive', 'error'].indexOf(verdict);
}

/** A workload's line is that of the attempt which met it. The line of the worst attempt comes first where they are equal. */
function hardestHit(lines: readonly WorkloadSummary[], results: readonly Result[]): WorkloadSummary[] {
  const keyOf = ({ namespace, kind, name }: WorkloadSummary) => `${namespace ?? ''}/${kind}/${name}`;
  const byWorkload = groupBy(
    results.flatMap(({ workloads = [] }) => workloads),
    keyOf,
  );
  const harder = (first: WorkloadSummary, next: WorkloadSummary) =>
    (next.ready.last - first.ready.last || byDowntime(next, first) || next.ready.least - first.ready.least) < 0
      ? next
      : first;
  return lines.map((own) => byWorkload.get(keyOf(own))?.reduce(harder, own) ?? own);
}
