import { join } from 'node:path';
import type { RunResults } from '../../history/results.js';
import { causesIn, histories } from '../../report/causes.js';
import { isHunt } from '../../report/grid.js';
import { printable } from '../../report/printable.js';

/** One line for each cause that the merged hunts met, however many shards met it. `folder` holds the merged report. */
export function mergedFindings(
  { results, findings }: Pick<RunResults, 'results' | 'findings'>,
  folder: string,
): string[] {
  const hunted = results.filter(isHunt);
  return causesIn(hunted, findings).map(({ cause, results: { length }, steps }) =>
    printable(`${cause}: in ${histories(length)}${steps ? `; its steps are in ${join(folder, steps)}` : ''}`),
  );
}
