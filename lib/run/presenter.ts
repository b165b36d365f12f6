import type { Result } from '../history/results.js';
import type { Recording } from '../kube/recorder/recording.js';
import { isRed } from '../model/verdict.js';
import { nextDueAfter } from '../model/waits.js';
import { resultLine } from '../report/terminal.js';
import { headlineOf } from '../report/wording.js';
import { now } from '../support/clock.js';
import { commandLine } from '../support/command-line.js';
import { firstFew } from '../support/first-few.js';
import type { Runner } from './scheduling/runner.js';
import type { Session } from './session.js';

const REDRAW_MS = 250;
/** A CI system may take a job that prints nothing for dead, and so may its reader. */
const QUIET_MS = 20_000;
const MOST_NAMED = 3;
/** Of more pods than this, the next deadline takes too long to work out for a line of progress. */
const MOST_PODS = 100;

/** Shows a run while it goes, and explains at its end what did not pass. */
export class Presenter {
  readonly #timer: NodeJS.Timeout;

  /** `ownReporter` is false when one of Mocha's reporters has standard output. */
  constructor(
    private readonly session: Session,
    private readonly runner: Runner,
    private readonly ownReporter = true,
  ) {
    this.#timer = setInterval(() => this.#draw(), REDRAW_MS);
  }

  show(result: Result): void {
    const { progress } = this.session;
    const { running, total, resultsEach } = this.runner;
    if (running.size === 0) progress.clear();
    // With several versions or repeats, a scenario's line is its row in the summary's table.
    if (this.ownReporter && resultsEach === 1)
      progress.print(resultLine(result, progress.colours, { strict: this.session.run.strict, isBrief: total > 1 }));
  }

  stop(): void {
    clearInterval(this.#timer);
    this.session.progress.clear();
  }

  /** Each distinct outcome of each scenario, once. The summary's table says on which versions it was. */
  explainAll(): void {
    const { session, runner } = this;
    const { results, errors, strict } = session.run;
    const explained = new Set<string>();
    for (const result of results) {
      const { id, verdict, reason } = result;
      const key = [id, verdict, result.knownIssue ?? gistOf(result)].join();
      // A suite shows its known bugs every night. Whoever names such a scenario wants to see it.
      const isEveryNight = verdict === 'known' && !isRed(result, strict) && runner.isFromSuite(id);
      // Mocha's reporter prints the failures itself, but would say nothing of a `known` that leaves the run green.
      const worthIt = this.ownReporter
        ? verdict !== 'pass' && verdict !== 'skipped'
        : verdict === 'known' && !isRed(result, strict);
      const isSaidOfRun = (verdict === 'inconclusive' && reason === 'interrupted') || errors.includes(reason ?? '');
      if (!worthIt || isEveryNight || isSaidOfRun || explained.has(key)) continue;
      explained.add(key);
      session.progress.print(`\n${session.explain(runner.asSeenHere(result))}`);
    }
    const [{ file, isPasted } = {}, other] = runner.scenarios;
    if (file && isPasted && !other && results.length > 0 && results.every(({ verdict }) => verdict === 'pass'))
      session.progress.say(
        `\nThese steps pass. If the report says "sometimes", look for a race: ${commandLine('evictest', 'hunt', file, '--time-scale', 'auto')}`,
      );
  }

  #draw(): void {
    const { running, total } = this.runner;
    const { progress, run } = this.session;
    if (running.size === 0) return;
    const count = `${run.results.length} of ${total} done`;
    if (progress.isLive) progress.show([`${count}, ${running.size} running`, ...[...running].map(liveLine)]);
    else if (now() - progress.printedAt >= QUIET_MS)
      progress.say(
        `${count}. Still running: ${firstFew(
          [...running].map((one, index) => (index < MOST_NAMED ? plainWords(one) : '')),
          MOST_NAMED,
        )}`,
      );
  }
}

/** The same for failures that differ only in their times and in generated names. An expectation keeps its line. */
function gistOf(result: Result): string {
  const places = result.violations.map(({ expected }) => /\(([^()]+:\d+)\)$/.exec(expected)?.[1]);
  return [headlineOf(result).replaceAll(/[\d.]+/g, ''), ...new Set(places)].join();
}

const seconds = (ms: number) => `${(ms / 1000).toFixed(0)} s`;

function liveLine(recording: Recording): string {
  const { start, settlingAt } = recording.timeline;
  return `  ${seconds(recording.now()).padStart(5)}  ${start.id}${settlingAt === undefined ? '' : ', waiting for evictions'}`;
}

function plainWords(recording: Recording): string {
  const [{ timeline }, at] = [recording, recording.now()];
  const dueAt = timeline.pods.size > MOST_PODS ? Infinity : nextDueAfter(at, timeline);
  return `${timeline.start.id} (for ${seconds(at)}${dueAt === Infinity ? '' : `; a pod is due in ${seconds(dueAt - at)}`})`;
}
