import type { Command } from 'commander';
import { claimsAt, type VendorClaims } from '../model/claims.js';
import { valueInEnvironment } from '../settings/environment.js';
import { flagsBeneath } from '../settings/file/beneath.js';
import { findSettingsFile } from '../settings/file/find.js';
import type { SettingsFile } from '../settings/file/read.js';
import { flag, hasVariable } from './flags.js';

const files = new WeakMap<Command, SettingsFile | undefined>();

/** Gives a command `--config`, and fills in its options from the file. `readSettings` does that for a run's flags. */
export function withSettingsFile(command: Command): Command {
  return command
    .addOption(flag('--config <file>', 'the settings file (default: evictest.yaml, if the working folder has one)'))
    .hook('preAction', () => {
      const file = findSettingsFile(command.getOptionValue('config') as string | undefined);
      files.set(command, file);
      if (file) console.error(`Using the settings in ${file.path}`);
      const typed = (name: string): unknown =>
        command.getOptionValueSource(name) === 'cli' ? command.getOptionValue(name) : valueInEnvironment(name);
      const names = command.options.map((option) => option.attributeName());
      const beneath = flagsBeneath(Object.fromEntries(names.map((name) => [name, typed(name)])), file, names);
      for (const option of command.options.filter(hasVariable)) {
        const values = beneath[option.attributeName()];
        if (values === undefined) continue;
        const parse = (earlier: unknown, text: string) => (option.parseArg ? option.parseArg(text, earlier) : text);
        const value = values === true || option.variadic ? values : values.reduce<unknown>(parse, undefined);
        command.setOptionValueWithSource(option.attributeName(), value, 'config');
      }
    });
}

/** For a command's action. */
export function settingsFileOf(command: Command): SettingsFile | undefined {
  return files.get(command);
}

/** What the command's file says about known bugs, as it stands today. */
export function claimsOf(command: Command): VendorClaims {
  return claimsAt(new Date().toISOString(), files.get(command)?.claims ?? {});
}
