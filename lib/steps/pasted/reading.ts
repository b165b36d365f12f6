import type { JsonObject } from '../../input/json.js';
import { NAMESPACE_NAME } from '../../input/kinds.js';
import { InputError } from '../../support/input-error.js';
import type { Head } from '../head.js';
import type { Flags } from './flags.js';
import type { KubectlOptions } from './kubectl-options.js';

/** One step that a line stands for. */
export interface Reading {
  /** Its fields, but for the nodes. */
  step: JsonObject;
  /** The field that takes its nodes, and their names, their numbers or their label. */
  nodes?: { field: string; choice: { names: string[] } | number[] | string };
  kubectl?: KubectlOptions;
}

/** What the lines so far have set for the whole file, or for the later lines. */
export interface Session extends Pick<Head, 'podSecurity'> {
  namespace?: string;
  restarts?: number;
}

export interface Command {
  flags: string[];
  read: (flags: Flags, head: Head, session: Session) => Reading | Reading[];
}

/** A placeholder, such as <namespace> or $NS, names none. */
export function namespaceIn(flags: Flags, namespace = flags.last('namespace') ?? ''): { namespace?: string } {
  return NAMESPACE_NAME.test(namespace) ? { namespace } : {};
}

export function filesIn(flags: Flags, verb: string): { names: string[]; recursive: boolean; namespace?: string } {
  const names = flags.all('filename').flatMap((list) => list.split(','));
  if (names.length === 0 || names.some((name) => /^-?$|:\/\//.test(name)) || flags.args.length > 0)
    throw new InputError(
      `only files beside this one can be ${verb}d. Write "kubectl ${verb} -f pod.yaml -f more.yaml".`,
    );
  return { names, recursive: flags.isOn('recursive'), namespace: flags.last('namespace') };
}

/** Nothing, for the pod's own. */
export function gracePeriodIn(flags: Flags): number | undefined {
  // To kubectl, 010 is 8.
  if (!flags.all('grace-period').every((value) => /^(0|-?[1-9]\d*)$/.test(value)))
    throw new InputError('--grace-period must be a whole number of seconds, with no unit and no leading zero.');
  const seconds = Number(flags.last('grace-period') ?? -1);
  return seconds < 0 ? undefined : seconds;
}
