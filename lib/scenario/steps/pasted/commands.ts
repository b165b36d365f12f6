import type { JsonObject } from '../../../manifest/json.js';
import { InputError } from '../../../support/input-error.js';
import { didYouMean } from '../../../support/suggest.js';
import type { Head } from '../head.js';
import { type NodeChoice, nodeNumbersOf } from '../node-choice.js';
import { quote } from '../parse-fields.js';
import { type Words, wordsOf } from './words.js';

/** How a line begins that was pasted from a terminal or a bug report. */
export const PASTED_LINE = /^([$%>]\s+)?(kubectl|oc|sleep)\s/;

/** The scenario has a cluster and a namespace of its own. */
const PASSED_OVER = ['namespace', 'context', 'kubeconfig'];
const NODE_PREFIX = /^(no|nodes?)\//;

interface Command {
  flags: string[];
  read: (args: string[], flags: Words['flags'], lines: PastedLines) => JsonObject;
}

const create: Command = {
  flags: ['filename'],
  read([extra], flags) {
    const file = flags.get('filename');
    if (file && file !== '-' && !file.includes('://') && extra === undefined) return { create: file };
    throw new InputError('only a file beside this one can be created. Write "kubectl create -f pod.yaml".');
  },
};

const COMMANDS: Record<string, Command> = {
  taint: {
    flags: ['selector', 'all', 'overwrite'],
    read(args, flags, lines) {
      const rest = /^(no|nodes?)$/.test(args[0] ?? '') ? args.slice(1) : args;
      const taint = rest.filter((word) => /[=:]|-$/.test(word));
      if (taint.length === 0) throw new InputError('this line has no taint. End it with one, such as a=b:NoExecute.');
      const names = rest.filter((word) => !taint.includes(word));
      return { taint, node: lines.nodes(names, flags) };
    },
  },
  cordon: { flags: ['selector'], read: (names, flags, lines) => ({ cordon: lines.nodes(names, flags) }) },
  uncordon: { flags: ['selector'], read: (names, flags, lines) => ({ uncordon: lines.nodes(names, flags) }) },
  drain: {
    flags: ['selector', 'timeout', 'ignore-daemonsets', 'delete-emptydir-data', 'delete-local-data', 'force'],
    read(names, flags, lines) {
      const [drain, timeout] = [lines.nodes(names, flags), flags.get('timeout') ?? '0'];
      // The step would uncordon each of them, which kubectl does not.
      if (nodeNumbersOf(drain, lines.head.pools).length > 1)
        throw new InputError('this line drains several nodes. Write one line for each, or the step "drain: [1, 2]".');
      return { drain, ...(!/^0s?$/.test(timeout) && { timeout }) };
    },
  },
  delete: { flags: ['selector', 'grace-period', 'force', 'now', 'wait'], read: readDeletion },
  create,
  apply: create,
};

function readDeletion(args: string[], flags: Words['flags']): JsonObject {
  const [kind = '', ...names] = args.flatMap((word) => word.split('/'));
  const selector = flags.get('selector');
  if (!/^(po|pods?)$/.test(kind))
    throw new InputError('only "delete pod" is read. For another object, write the step "delete: Deployment/web".');
  if (names.length !== (selector ? 0 : 1))
    throw new InputError('this line must name one pod, or have a label such as "-l app=web".');
  const [isForced, given] = [flags.get('force') === 'true', Number(flags.get('grace-period') ?? -1)];
  if (!Number.isInteger(given)) throw new InputError('--grace-period must be a whole number of seconds.');
  // As in kubectl, no grace period at all needs --force.
  const seconds = flags.has('now') ? 1 : given < 0 ? (isForced ? 0 : undefined) : Math.max(given, isForced ? 0 : 1);
  return { delete: selector ?? `pod/${names.join()}`, ...(seconds !== undefined && { gracePeriodSeconds: seconds }) };
}

/** Turns the kubectl and oc lines of one file into steps. Each new name of a node stands for the next node. */
export class PastedLines {
  readonly #names: string[] = [];

  constructor(readonly head: Head) {}

  /** Which node each name stood for, where there were several. */
  get remarks(): string[] {
    const pairs = this.#names.map((name, index) => `${name} is node ${index + 1}`);
    return pairs.length > 1 ? [`In the pasted commands, ${pairs.join(', ')}.`] : [];
  }

  stepOf(line: string): JsonObject {
    const { plain, flags } = wordsOf(line);
    const [program = '', ...rest] = plain;
    if (program === 'sleep' && (flags.size > 0 || rest.length === 0))
      throw new InputError('sleep takes only a time. Write "sleep 60".');
    if (program === 'sleep') return { wait: rest.join(' ').replace(/^[\d.]+$/, '$&s') };
    const [name = '', ...args] = program === 'oc' && rest[0] === 'adm' ? rest.slice(1) : rest;
    const known = Object.keys(COMMANDS);
    const command = known.includes(name) ? COMMANDS[name] : undefined;
    if (!command) {
      const fix = didYouMean(name, known) || ` These are read: ${known.join(', ')}. To check something, use "expect".`;
      throw new InputError(`${quote(`${program} ${name}`)} is not a step.${fix}`);
    }
    const unread = [...flags.keys()].find((flag) => ![...command.flags, ...PASSED_OVER].includes(flag));
    if (unread)
      throw new InputError(
        `the flag ${quote(unread)} would change what "${name}" does, and is not read. These are: --${command.flags.join(', --')}.`,
      );
    return command.read(args, flags, this);
  }

  nodes(names: string[], flags: Words['flags']): NodeChoice {
    const [selector, isAll] = [flags.get('selector'), flags.get('all') === 'true'];
    if ([names.length > 0, selector !== undefined, isAll].filter(Boolean).length !== 1)
      throw new InputError('this line must name its node once: as worker-1, as <nodename>, or with "-l pool=db".');
    if (selector !== undefined) return selector;
    if (!isAll) return names.map((name) => this.#numberOf(name.replace(NODE_PREFIX, '')));
    if (!this.head.nodes) throw new InputError('--all does not say how many nodes there are. Add "nodes: 3" above.');
    return Array.from({ length: this.head.nodes }, (_, index) => index + 1);
  }

  #numberOf(name: string): number {
    if (/^\d+$/.test(name)) return Number(name);
    // Reports spell one placeholder in several ways: <nodename>, <node-name>, $NODE_NAME.
    const keyOf = (text: string) => (/^[<$]/.test(text) ? text.toLowerCase().replace(/[^a-z\d]/g, '') : text);
    const index = this.#names.findIndex((earlier) => keyOf(earlier) === keyOf(name));
    return index < 0 ? this.#names.push(name) : index + 1;
  }
}
