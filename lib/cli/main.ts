#!/usr/bin/env node
import { Command, CommanderError, Option } from 'commander';
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { helpOf, usageOf } from '../settings/option.js';
import { optionsOf } from '../settings/options.js';
import { type Flags, readOptions, settingsFileOf } from '../settings/precedence.js';
import { InputError } from '../support/input-error.js';
import { type CommandEntry, COMMANDS, type Name } from './commands.js';

const { version } = createRequire(import.meta.url)('evictest/package.json') as { version: string };

const EXAMPLES = `
Examples:
  evictest run                                            the core suite, on an embedded control plane
  evictest run lost-eviction --kubernetes 1.32.3,1.34.3   a race, before and after its fix
  evictest run steps.yaml --cluster kind                  a bug report's steps, on real kubelets
  evictest dev steps.yaml --time-scale auto               the same, shortened, whenever you save the file
  evictest audit deploy/ --taint gpu=true:NoExecute       what a taint would do to your workloads
  evictest explain audit.log must-gather/                 what happened in an incident, and whether it was a bug

Exit status: 0 green; 1 fail; 2 bad input or error; 3 inconclusive; 130 or 143 interrupted.`;

const program = new Command('evictest')
  .description('Taints the nodes of a real Kubernetes cluster and checks that each pod is evicted when it should be.')
  .version(version)
  .addHelpText('after', EXAMPLES)
  .showHelpAfterError('Add --help for usage.')
  .exitOverride();

for (const name of Object.keys(COMMANDS) as Name[]) addCommand(name, COMMANDS[name] as CommandEntry<Name>);

function addCommand<One extends Name>(name: One, entry: CommandEntry<One>): void {
  const { description, summary, args, examples, note, loadsScripts, watchesManyPods, load } = entry;
  const command = program.command(name).description(description);
  if (summary) command.summary(summary);
  if (args) command.argument(...args);
  // Commander only collects what is typed. Values, variables and defaults are the work of `readOptions`.
  const collect = (text: string, earlier: string[] = []) => [...earlier, text];
  for (const [optionName, option] of optionsOf(name)) {
    const flag = new Option(usageOf(optionName, option), helpOf(option));
    command.addOption(flag.isBoolean() ? flag : flag.argParser(collect));
  }
  const heading = examples.length > 1 ? 'Examples' : 'Example';
  command.addHelpText('after', `\n${heading}:\n  ${examples.join('\n  ')}${note ? `\n\n${note}` : ''}`);

  command.action(async () => {
    const flags = command.opts<Flags>();
    const file = settingsFileOf(name, flags);
    if (file) console.error(`Using the settings in ${file.path}`);
    const options = readOptions(name, flags, file);
    const [work] = await Promise.all([load(), loadsScripts && import('../index.js')]);
    // Judging thousands of pods as they go makes garbage, and V8 would let the heap grow to four times what is in use.
    if (watchesManyPods) setFlagsFromString('--heap-growing-percent=75');
    process.exitCode = await work(options, command.args);
  });
}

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

// A script may have left a timer or a socket open, and that must not keep CI waiting.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
process.exit();
