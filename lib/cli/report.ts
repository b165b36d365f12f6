import { Command, InvalidArgumentError } from 'commander';
import { join } from 'node:path';
import type { MergeOptions } from '../report/merge/merge-runs.js';
import { flag } from './flags.js';
import { claimsOf } from './settings-file.js';

const EXAMPLES = `
Examples:
  evictest report shard-1 shard-2 --out merged
  evictest report downloads --expect 8 --out merged      every run in the folders below downloads
  evictest report tonight --earlier mon tue --out merged   what is newly failing, newly fixed or flaky

The exit status follows the merged verdicts. A missing shard or an interrupted run makes it 2 at best.`;

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export function reportCommand(): Command {
  return new Command('report')
    .description('merge runs (shards, versions, nights) into one report')
    .argument('<folder...>', "a run's folder, or a folder of such folders")
    .addOption(
      flag('--out <folder>', 'where reports go (default: $ARTIFACTS, $ARTIFACT_DIR, or a new folder in reports/)'),
    )
    .addOption(flag('--earlier <folder...>', 'runs to compare with; their verdicts do not count'))
    .addOption(flag('--expect <runs>', 'how many runs there should be').argParser(count))
    .addOption(flag('--strict', 'known and skipped turn the report red'))
    .addHelpText('after', EXAMPLES)
    .action(report);
}

async function report(folders: string[], options: Partial<MergeOptions>, command: Command): Promise<void> {
  const { default: colours } = await import('picocolors');
  const { exitStatusOfRun } = await import('../history/exit-status.js');
  const { mergeRuns } = await import('../report/merge/merge-runs.js');
  const { summary } = await import('../report/terminal.js');
  const { writeReports } = await import('../report/write-reports.js');
  const { OutputFolder } = await import('../run/output-folder.js');

  const { mergedFindings } = await import('../commands/hunt/merged-findings.js');

  const output = new OutputFolder('report', options.out);
  const out = output.path;
  const merged = mergeRuns(folders, { ...options, out, claims: claimsOf(command), makeRoom: () => output.clear() });
  await writeReports(out, merged);
  output.close();
  const findings = mergedFindings(merged, out);
  if (findings.length > 0) console.log(`Findings of the hunts:\n  ${findings.join('\n  ')}\n`);
  console.log(`${summary(merged, colours)}\nReport: ${join(out, 'index.html')}`);
  process.exitCode = exitStatusOfRun(merged);
}
