import type { OperatorTimer } from '../../model/history/operators.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import type { ClusterKind } from '../cluster.js';
import { whyNoSandbox } from './sandbox.js';

/** An item of `operators` in the settings file. */
export interface Operator {
  name: string;
  /** How to start it. Without this, it is in the cluster already. */
  run?: Command;
  /** The manifests that it ships, and the name of its Deployment among them. */
  install?: { paths: string[]; deployment?: string };
  /** As written: no time scale changes the operator's own timers. */
  evicts: OperatorTimer[];
}

export interface Command {
  program: string;
  args: string[];
  /** As written, with `${NAME}` for a variable of the caller. */
  env: Record<string, string>;
  /** Where it is started: the folder of the settings file. */
  folder: string;
  /** It gets a network and mounts of its own, where the system allows that. */
  isolate?: boolean;
}

/** Those that a scenario names, or all if it has no list. One that is in the cluster already cannot be left out. */
export function operatorsAtWork<One extends Pick<Operator, 'name' | 'run'>>(
  all: readonly One[],
  named?: readonly string[],
): One[] {
  return all.filter(({ name, run }) => !run || !named || named.includes(name));
}

/** Whether several copies of these can run at once. On the machine's network, two may want the same port. */
export function canRunSideBySide(operators: readonly Operator[]): boolean {
  return operators.every(({ run }) => !run || (run.isolate === true && !whyNoSandbox()));
}

/** Throws unless the settings have an operator of this name. */
export function operatorNamed<One extends Pick<Operator, 'name'>>(name: string, all: readonly One[]): One {
  const found = all.find((operator) => operator.name === name);
  if (found) return found;
  const names = all.map((operator) => operator.name);
  const advice =
    names.length === 0
      ? ' Add it under "operators" in evictest.yaml, or name your settings file with --config.'
      : didYouMean(name, names) || ` They have ${names.join(', ')}.`;
  throw new InputError(`the settings have no operator ${JSON.stringify(name.slice(0, 100))}.${advice}`);
}

/** Why an operator cannot be at work on a cluster of this kind, if it cannot. It continues the operator's name. */
export function whyAbsent({ run }: Operator, cluster: ClusterKind): string | undefined {
  if (run || cluster !== 'embedded') return undefined;
  return 'has no "run" in the settings, and no container runs on the embedded cluster. Give it a "run", or use --cluster kind';
}
