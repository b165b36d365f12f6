import type { JsonObject } from '../../input/json.js';
import { NAMESPACE_NAME } from '../../input/kinds.js';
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
