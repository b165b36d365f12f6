import { join } from 'node:path';
import colours from 'picocolors';
import { exitStatusOfRun } from '../../history/exit-status.js';
import { mergeRuns } from '../../report/merge/merge-runs.js';
import { summary } from '../../report/terminal.js';
import { writeReports } from '../../report/write-reports.js';
import { OutputFolder } from '../../run/output-folder.js';
import type { Options } from '../../settings/precedence.js';
import { mergedFindings } from '../hunt/merged-findings.js';

/** Merges runs into one report. */
export async function reportCommand(options: Options<'report'>, folders: string[]): Promise<number> {
  const output = new OutputFolder('report', options.out);
  const out = output.path;
  const merged = mergeRuns(folders, { ...options, out, makeRoom: () => output.clear() });
  await writeReports(out, merged);
  output.close();
  const findings = mergedFindings(merged, out);
  if (findings.length > 0) console.log(`Findings of the hunts:\n  ${findings.join('\n  ')}\n`);
  console.log(`${summary(merged, colours)}\nReport: ${join(out, 'index.html')}`);
  return exitStatusOfRun(merged);
}
