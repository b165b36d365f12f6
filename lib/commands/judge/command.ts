import { copyFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readHistory } from '../../history/read-history.js';
import { resultOf } from '../../history/results.js';
import { claimsAt, claimsOfAll } from '../../model/claims.js';
import { judge } from '../../model/judge.js';
import { fold, keepAtHand } from '../../report/histories.js';
import { explanation, resultLine } from '../../report/terminal.js';
import { HistoryNames } from '../../run/output-folder.js';
import { Session } from '../../run/session.js';
import type { Options } from '../../settings/precedence.js';

/** Judges stored histories, and writes the same reports as a run. */
export async function judgeCommand(options: Options<'judge'>, paths: string[]): Promise<number> {
  const session = new Session('judge', { ...options, reads: paths });
  const { folder, progress, run } = session;
  const names = new HistoryNames(folder);

  for (const path of paths) {
    try {
      const entries = readHistory(path);
      const [start] = entries;
      if (start?.type === 'start') Object.assign(start, claimsAt(run.startedAt, start, options.claims));
      const { timeline, outcomes } = fold(entries);
      Object.assign(run, claimsOfAll([run, timeline.start]));
      const isInPlace = realpathSync(dirname(path)) === realpathSync(join(folder, 'histories'));
      const history = isInPlace ? `histories/${basename(path)}` : names.next(basename(path, '.jsonl'));
      if (!isInPlace) copyFileSync(path, join(folder, history));
      const result = resultOf(timeline.start, judge(timeline, outcomes), timeline.now, history);
      run.results.push(result);
      keepAtHand(result, entries);
      const plain = result.verdict === 'pass' || result.verdict === 'skipped';
      progress.print(
        plain
          ? resultLine(result, progress.colours)
          : `\n${explanation(result, entries, progress.colours, run.strict)}\n`,
      );
    } catch (error) {
      session.error(error);
    }
  }
  return session.finish();
}
