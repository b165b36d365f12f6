import { claimsAt, type VendorClaims } from '../model/claims.js';
import { InputError, messageOf } from '../support/input-error.js';
import { findSettingsFile } from './file/find.js';
import type { SettingsFile } from './file/read.js';
import { canBeSetBy, type CommandName, flagOf, type Option, type Source, variableOf } from './option.js';
import { type OptionName, optionsOf, type Values } from './options.js';
import { isOff, SWITCH } from './values.js';

/** As typed. A flag that is given several times has several values. */
export type Flags = Partial<Record<OptionName, string | string[] | boolean>>;

/** What counts for an option, as it would be typed, and where that came from. */
export interface Choice {
  texts: string[];
  source: Source | 'default';
}

export type Choices = Partial<Record<OptionName, Choice>>;

/** Where a command's values came from. */
export interface Origin {
  command: CommandName;
  choices: Choices;
  file?: SettingsFile;
  /** What the file says about known bugs, as it stands today. */
  claims: VendorClaims;
}

export type Options<Command extends CommandName> = Values<Command> & Origin;

/** A command that takes no key reads no settings file. */
export function settingsFileOf(command: CommandName, flags: Flags = {}): SettingsFile | undefined {
  if (!optionsOf(command).some(([, option]) => canBeSetBy('file', option))) return undefined;
  return findSettingsFile(choose(command, flags).config?.texts[0]);
}

/** Reads and checks all the options of a command. */
export function readOptions<Command extends CommandName>(
  command: Command,
  flags: Flags = {},
  file?: SettingsFile,
  environment = process.env,
): Options<Command> {
  const choices = choose(command, flags, file, environment);
  const values = optionsOf(command).map(([name, { field = name, value }]) => {
    const choice = choices[name];
    try {
      return [field, choice ? value.read(choice.texts) : value.unset];
    } catch (error) {
      throw new InputError(`${flagOf(name)}: ${messageOf(error)}`);
    }
  });
  for (const [name, option] of optionsOf(command)) {
    if (!isGiven(choices[name]) || fitsCluster(option, choices)) continue;
    const [kinds = '', cluster = ''] = [option.clusters?.join(' or '), choices.cluster?.texts[0]];
    throw new InputError(`${flagOf(name)} goes with --cluster ${kinds}, and this run is on ${cluster}.`);
  }
  const claims = claimsAt(new Date().toISOString(), file?.claims ?? {});
  return { ...(Object.fromEntries(values) as Values<Command>), command, choices, file, claims };
}

/** A flag beats the environment, which beats the file, which beats the default. No value is checked yet. */
export function choose(command: CommandName, flags: Flags, file?: SettingsFile, environment = process.env): Choices {
  const options = optionsOf(command);
  const choices: Choices = {};
  const offer = (source: Choice['source'], textsOf: (name: OptionName, option: Option<OptionName>) => unknown) => {
    for (const [name, option] of options) {
      if (choices[name] || (source !== 'default' && !canBeSetBy(source, option))) continue;
      const texts = [textsOf(name, option) ?? []].flat().map(String);
      if (texts.length > 0) choices[name] = { texts: option.value.repeats ? texts : texts.slice(-1), source };
    }
  };

  offer('flag', (name) => flags[name]);
  // An empty variable counts as unset, as CI systems pass inputs that were left blank.
  offer('variable', (name) => [environment[variableOf(name)]?.trim()].filter(Boolean));
  const aboveFile = options.filter(([name, option]) => isOn(option, choices[name])).map(([name]) => name);
  offer('file', (name, { givesWayTo }) =>
    givesWayTo?.some((one) => aboveFile.includes(one)) ? [] : file?.flags[name],
  );
  const textOf = (name: string) => choices[name as OptionName]?.texts[0];
  const offerDefaults = () =>
    offer('default', (_, option) => (typeof option.default === 'function' ? option.default(textOf) : option.default));
  offerDefaults();

  // One file, and one machine, serve runs on every kind of cluster.
  for (const [name, option] of options) {
    const source = choices[name]?.source;
    const isForAnyRun = source === 'file' || (source === 'variable' && option.describesMachine);
    if (isForAnyRun && !fitsCluster(option, choices)) choices[name] = undefined;
  }
  offerDefaults();
  return choices;
}

/** Whether the user set it, in any of the three places. */
export function isGiven(choice?: Choice): choice is Choice {
  return choice !== undefined && choice.source !== 'default';
}

/** Whether it has a value. A switch that is off has none. */
export function isOn({ value }: Option, choice?: Choice): boolean {
  return choice !== undefined && !(value === SWITCH && choice.texts.some(isOff));
}

/** Every option fits a command that has no `--cluster`. */
function fitsCluster({ clusters }: Option, { cluster }: Choices): boolean {
  return !clusters || !cluster || clusters.some((kind) => kind === cluster.texts[0]);
}
