#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { createRequire } from 'node:module';
import { InputError } from '../model/input-error.js';
import { auditCommand } from './audit.js';
import { reportCommand } from './report.js';

const { version } = createRequire(import.meta.url)('evictest/package.json') as { version: string };

const program = new Command('evictest')
  .description('Taints the nodes of a real Kubernetes cluster and checks that each pod is evicted when it should be.')
  .version(version)
  .showHelpAfterError('Add --help for usage.')
  .exitOverride();

const commands: Command[] = [auditCommand(), reportCommand()];
for (const command of commands) program.addCommand(command.copyInheritedSettings(program));

// `evictest list | head` closes the pipe. That must not end a run before it has cleaned up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    const expected = error instanceof InputError || (error instanceof Error && error.name === 'ApiError');
    console.error(expected ? `evictest: ${error.message}` : error);
    process.exitCode = 2;
  }
}
