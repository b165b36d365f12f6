import type { ClusterKind } from '../cluster/cluster.js';
import type { ValueType } from './values.js';

/** What takes options: each command, and plain Mocha, which has only variables and the settings file. */
export type CommandName =
  | 'run'
  | 'mocha'
  | 'dev'
  | 'list'
  | 'hunt'
  | 'rehearse'
  | 'audit'
  | 'watch'
  | 'explain'
  | 'judge'
  | 'report'
  | 'cleanup';

export type Source = 'flag' | 'variable' | 'file';

/** The text that another option was given, if any. */
export type TextOf = (name: string) => string | undefined;

/** All that evictest knows about an option. Its name is its key in the settings file. */
export interface Option<Name = string> {
  value: ValueType;
  help: string;
  /** The letter of its short flag. */
  short?: string;
  /** The name of its value in the code, if that is not the option's name. */
  field?: string;
  /** As it would be typed. */
  default?: string | ((textOf: TextOf) => string);
  /** For the help, where the default is not one text, or is chosen by the code that uses the option. */
  defaultInWords?: string;
  /** Where it can be set, if not in all three places. */
  sources?: readonly Source[];
  /** The clusters on which it means something. On another its flag is refused, and its key is not used. */
  clusters?: readonly ClusterKind[];
  /** A machine may set its variable once for all runs, so on another cluster the variable is ignored too. */
  describesMachine?: true;
  /** Other ways to make the same choice. Its key gives way to their flags and variables, as it does to its own. */
  givesWayTo?: readonly Name[];
  /**
   * Whether a replay command repeats it. It must, if it can change a verdict. `copy` is for a path that `--copy-inputs`
   * may change. `undo` is for a choice among scenarios: if the settings file makes one, the replay gives this value.
   */
  replay: boolean | 'copy' | { undo: string };
}

/** An option, the commands that take it, and what differs in each of them. */
export interface Row<Name = string> extends Option<Name> {
  commands: Partial<Record<CommandName, Partial<Option<Name>>>>;
}

/** `--lag-budget` for `lagBudget`. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

/** `EVICTEST_LAG_BUDGET` for `lagBudget`. */
export function variableOf(name: string): string {
  return `EVICTEST_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

/** `-n, --namespace <name>`. */
export function usageOf(name: string, { short, value }: Option): string {
  return [short && `-${short},`, flagOf(name), value.placeholder].filter(Boolean).join(' ');
}

export function defaultInWords(option: Option): string | undefined {
  return option.defaultInWords ?? (typeof option.default === 'string' ? option.default : undefined);
}

/** Its help, with its default. */
export function helpOf(option: Option): string {
  const words = defaultInWords(option);
  return words ? `${option.help} (default: ${words})` : option.help;
}

export function canBeSetBy(source: Source, { sources }: Option): boolean {
  return sources?.includes(source) ?? true;
}
