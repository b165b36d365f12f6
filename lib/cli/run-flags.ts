import { type Command, Option } from 'commander';
import { type FlagName, FLAGS, flagsFromEnvironment, type RawFlags, spellingOf } from '../settings/flags.js';

/** Gives a command some of the run's flags. What it returns reads them, with the environment beneath. */
export function addRunFlags(
  command: Command,
  names: readonly FlagName[],
  help: Partial<Record<FlagName, string>> = {},
): () => RawFlags {
  for (const name of names) {
    const [value, usual] = FLAGS[name];
    const option = new Option(
      `${name === 'namespace' ? '-n, ' : ''}${spellingOf(name)} ${value}`.trim(),
      help[name] ?? usual,
    );
    command.addOption(
      value ? option.argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), text]) : option,
    );
  }
  return () => ({ ...flagsFromEnvironment([...names]), ...command.opts<RawFlags>() });
}
