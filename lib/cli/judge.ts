import { Command } from 'commander';
import { flag } from './flags.js';
import { claimsOf } from './settings-file.js';

export function judgeCommand(): Command {
  return new Command('judge')
    .description('judge stored histories again, with no cluster')
    .argument('<history...>', "files from a run's histories folder")
    .addOption(flag('--strict', 'known and skipped turn the run red'))
    .addOption(
      flag('--out <folder>', 'where reports go (default: $ARTIFACTS, $ARTIFACT_DIR, or a new folder in reports/)'),
    )
    .addHelpText('after', '\nExample:\n  evictest judge reports/*/histories/retaint.jsonl')
    .action(async (paths: string[], { strict = false, out }: { strict?: boolean; out?: string }, command: Command) => {
      const { judgeHistories } = await import('../commands/judge/judge.js');
      process.exitCode = await judgeHistories(paths, { strict, out, claims: claimsOf(command) });
    });
}
