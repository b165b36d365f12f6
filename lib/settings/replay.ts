import { nameOfFault } from '../model/faults/single-fault.js';
import { commandLine } from '../support/command-line.js';
import type { Scenario } from '../script/scenario.js';
import { type CommandName, flagOf, variableOf } from './option.js';
import { type OptionName, optionsOf } from './options.js';
import { isGiven, isOn, type Origin } from './precedence.js';
import { SWITCH } from './values.js';

/** Gives the path of one of the user's files, as the command should have it. */
export type PathOf = (typed: string) => string;

export interface Replay {
  /** It may be another than the one that ran: `run` replays a hunt's finding. */
  command: CommandName;
  args?: readonly string[];
  /** The version of Kubernetes that the result is from, if the command chose one. */
  version?: string;
  /** Values in place of those that were given. */
  with?: Partial<Record<OptionName, string>>;
  pathOf?: PathOf;
}

/** The command that gives a result again, in a shell that has none of evictest's variables. */
export function replayCommand({ choices, file }: Origin, replay: Replay): string {
  const { command, args = [], version, pathOf = String } = replay;
  const cluster = choices.cluster?.texts[0];
  const fixed: Replay['with'] = {
    config: file?.path,
    // Some machines have another default cluster, and the file may choose one.
    cluster: cluster === 'embedded' && !file?.flags.cluster && !file?.flags.kubeconfig ? '' : cluster,
    // An own build or image has a version of its own, which need not be a release.
    kubernetes: cluster === 'existing' || choices.binaries || choices.nodeImage ? undefined : version,
    ...replay.with,
  };

  const [variables, flags]: [string[], string[]] = [[], []];
  for (const [name, option] of optionsOf(command)) {
    const [choice, isInFile] = [choices[name], file?.flags[name] !== undefined];
    const add = (texts: (string | undefined)[]) =>
      flags.push(...texts.flatMap((one) => (one ? [flagOf(name), one] : [])));
    if (typeof option.replay === 'object') add([fixed[name] ?? (isInFile ? option.replay.undo : undefined)]);
    else if (!option.replay) continue;
    else if (option.value !== SWITCH) {
      const texts = fixed[name] !== undefined ? [fixed[name]] : isGiven(choice) ? choice.texts : [];
      add(option.replay === 'copy' ? texts.map((text) => pathOf(text)) : texts);
    } else if (isOn(option, choice)) flags.push(flagOf(name));
    // No flag turns a switch of the file off.
    else if (choice && isInFile) variables.push(`${variableOf(name)}=0`);
  }
  return commandLine(...variables, 'evictest', command, ...args, ...flags);
}

export function replayOf(scenario: Scenario, origin: Origin, version: string, pathOf: PathOf = String): string {
  const { id, file, isFromMocha, fault } = scenario;
  // A Mocha file often holds many scenarios.
  const grep = isFromMocha ? `^${id.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}(:|$)` : undefined;
  const fixed = { grep, fault: fault && nameOfFault(fault) };
  return replayCommand(origin, { command: 'run', args: [file ? pathOf(file) : id], version, with: fixed, pathOf });
}
