import { join } from 'node:path';
import type { Result } from '../history/results.js';
import { caseNameOf, isHunt } from '../report/grid.js';
import { groupBy } from '../support/group-by.js';
import { printable } from '../report/printable.js';
import { causesOf } from './findings.js';
import { histories } from './wording.js';

/** One line for each cause that the merged hunts met, however many shards met it. `folder` holds the merged report. */
export function mergedFindings(results: readonly Result[], folder: string): string[] {
  const met = results
    .filter((result) => isHunt({ name: caseNameOf(result) }))
    .flatMap((result) => causesOf(result).map((cause, place) => ({ cause, file: place === 0 ? result.steps : null })));
  return [...groupBy(met, ({ cause }) => cause)].map(([cause, alike]) => {
    const file = alike.find((one) => one.file)?.file;
    return printable(
      `${cause}: in ${histories(alike.length)}${file ? `; its steps are in ${join(folder, file)}` : ''}`,
    );
  });
}
