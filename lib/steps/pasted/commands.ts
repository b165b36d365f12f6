import type { JsonObject } from '../../input/json.js';
import { NAMESPACE_NAME } from '../../input/kinds.js';
import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { isRemoval, parseTaint, parseTaintSelector } from '../../model/kubernetes/taint.js';
import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { DRAIN_FLAGS } from '../../script/verbs/drain/pod-filters.js';
import { isSelector } from '../../script/verbs/operator-pods/reference.js';
import type { Head } from '../head.js';
import { nodeNumbersOf } from '../../script/node-choice.js';
import { quote } from '../../input/parse-fields.js';
import { FALSE, type Flags, TRUE } from './flags.js';
import type { KubectlOptions } from './kubectl-options.js';

const NODE_TYPE = /^(no|nodes?)$/i;
const POD_TYPE = /^(po|pods?)$/i;

/** What one line stands for. */
export interface Reading {
  /** The fields of its step, but for the nodes. */
  step: JsonObject;
  /** The field that takes its nodes, and their names, their numbers or their label. */
  nodes?: { field: string; choice: { names: string[] } | number[] | string };
  kubectl?: KubectlOptions;
}

interface Command {
  flags: string[];
  read: (flags: Flags, head: Head) => Reading;
}

const CREATE_FLAGS = ['filename', 'recursive', 'validate'];

export const COMMANDS = new Map<string, Command>([
  ['taint', { flags: ['selector', 'all', 'overwrite'], read: readTaint }],
  ['cordon', { flags: ['selector'], read: (flags, head) => ({ step: {}, nodes: nodesIn('cordon', flags, head) }) }],
  ['uncordon', { flags: ['selector'], read: (flags, head) => ({ step: {}, nodes: nodesIn('uncordon', flags, head) }) }],
  ['drain', { flags: ['selector', 'timeout', ...DRAIN_FLAGS, 'delete-local-data'], read: readDrain }],
  ['delete', { flags: ['selector', 'grace-period', 'force', 'now', 'wait'], read: readDeletion }],
  ['create', { flags: CREATE_FLAGS, read: (flags) => readCreation(flags, false) }],
  ['apply', { flags: CREATE_FLAGS, read: (flags) => readCreation(flags, true) }],
]);

function readTaint(flags: Flags, head: Head): Reading {
  const isTaint = (word: string) => /[=:]|-$/.test(word);
  const first = flags.args.findIndex(isTaint);
  if (first < 0) throw new InputError('this line has no taint. End it with one, such as a=b:NoExecute.');
  const [[type = '', ...names], taint] = [flags.args.slice(0, first), flags.args.slice(first)];
  if (!NODE_TYPE.test(type))
    throw new InputError(
      'kubectl needs the word "node" by itself first. Write "kubectl taint node NAME a=b:NoExecute".',
    );
  const odd = taint.find((word) => !isTaint(word) || /\s|^[^:]*=[^:]*-$/.test(word));
  if (odd !== undefined)
    throw new InputError(
      `kubectl does not take ${quote(odd)} as a taint. After the names of the nodes, write key=value:Effect, key:Effect- or key-.`,
    );
  const changes = taint.map((word) => ({ word, ...(isRemoval(word) ? parseTaintSelector : parseTaint)(word) }));
  for (const removal of changes.filter(({ word }) => isRemoval(word))) {
    const { key, effect } = removal;
    const other = changes.find((one) => one !== removal && one.key === key && (!effect || one.effect === effect));
    if (other)
      throw new InputError(`${other.word} and ${removal.word} change the same taint. Keep one, or write two lines.`);
  }
  const nodes = nodesIn('node', flags, head, names);
  return { step: { taint }, nodes, kubectl: { overwrite: flags.isOn('overwrite') } };
}

function readDrain(flags: Flags, head: Head): Reading {
  const nodes = nodesIn('drain', flags, head);
  const { choice } = nodes;
  const chosen = typeof choice === 'object' && 'names' in choice ? choice.names : nodeNumbersOf(choice, head.pools);
  // The step would uncordon each of them, which kubectl does not.
  if (chosen.length > 1)
    throw new InputError('this line drains several nodes. Write one line for each, or the step "drain: [1, 2]".');
  const timeout = flags.last('timeout') ?? '0';
  // Older releases of kubectl have this name for --delete-emptydir-data.
  const byOldName = flags.isOn('delete-local-data');
  const lacks = DRAIN_FLAGS.filter((flag) => !flags.isOn(flag, flag === 'delete-emptydir-data' && byOldName));
  return { step: parseDuration(timeout) > 0 ? { timeout } : {}, nodes, kubectl: { lacks } };
}

function nodesIn(field: string, flags: Flags, head: Head, names = flags.args): NonNullable<Reading['nodes']> {
  const [selector, isAll] = [flags.last('selector'), flags.isOn('all')];
  if ([names.length > 0, selector !== undefined, isAll].filter(Boolean).length !== 1)
    throw new InputError('this line must name its node once: as worker-1, as <nodename>, or with "-l pool=db".');
  if (selector !== undefined) return { field, choice: poolLabelsIn(selector) };
  if (!isAll) return { field, choice: { names: names.map(nodeNameIn) } };
  if (!head.nodes) throw new InputError('--all does not say how many nodes there are. Add "nodes: 3" above.');
  return { field, choice: Array.from({ length: head.nodes }, (_, index) => index + 1) };
}

function nodeNameIn(word: string): string {
  const name = word.replace(/^(no|nodes?)\//i, '');
  // In capitals, NODE is a placeholder.
  if (/^([Nn]o|[Nn]odes?)$/.test(word))
    throw new InputError(
      `kubectl would look for a node that is named ${quote(word)}. Remove this word, or write <node>.`,
    );
  if (/^$|[/,=:\s]|\[\d/.test(name.replace(/<[^<>]+>/g, 'x')))
    throw new InputError(
      `${quote(word)} is not the name of one node. Put spaces between names, and -l before a label.`,
    );
  return name;
}

function poolLabelsIn(selector: string): string {
  const labels = parseSelector(selector).matchExpressions?.map(({ key, operator, values = [] }) => {
    if (operator === 'In' && values.length === 1) return `${key}=${values.join()}`;
    throw new InputError(
      `nodes are chosen only by labels that equal a value, and not by ${quote(selector)}. Write "-l pool=db".`,
    );
  });
  return labels?.join() ?? '';
}

function readDeletion(flags: Flags): Reading {
  const [first = '', ...rest] = flags.args;
  const [type = '', ...attached] = first.split('/');
  const [names, selector] = [[...attached, ...rest], flags.last('selector')];
  if (!POD_TYPE.test(type))
    throw new InputError('only "delete pod" is read. For another object, write the step "delete: Deployment/web".');
  if (names.length !== (selector === undefined ? 1 : 0) || !names.every((name) => /^[a-z\d.-]+$/.test(name)))
    throw new InputError('this line must name one pod, or have a label such as "-l app=web".');
  if (selector !== undefined && !isSelector(selector))
    throw new InputError(
      `the label ${quote(selector)} has no value, and would be taken for a name. Write "-l app=web".`,
    );
  const seconds = gracePeriodIn(flags);
  return {
    step: {
      delete: selector ?? `pod/${names.join()}`,
      ...(seconds >= 0 && { gracePeriodSeconds: seconds }),
      ...namespaceIn(flags),
    },
    kubectl: { wait: flags.isOn('wait', true) },
  };
}

/** A placeholder, such as <namespace> or $NS, names none. */
function namespaceIn(flags: Flags): JsonObject {
  const namespace = flags.last('namespace') ?? '';
  return NAMESPACE_NAME.test(namespace) ? { namespace } : {};
}

/** Negative for the pod's own. */
function gracePeriodIn(flags: Flags): number {
  // To kubectl, 010 is 8.
  if (!flags.all('grace-period').every((value) => /^(0|-?[1-9]\d*)$/.test(value)))
    throw new InputError('--grace-period must be a whole number of seconds, with no unit and no leading zero.');
  const [given, isNow, isForced] = [Number(flags.last('grace-period') ?? -1), flags.isOn('now'), flags.isOn('force')];
  if (isNow && given !== -1) throw new InputError('kubectl refuses --now together with --grace-period. Remove one.');
  const seconds = isNow ? 1 : given;
  if (isForced && seconds > 0)
    throw new InputError('kubectl refuses --force together with --now, or with a --grace-period above 0. Remove one.');
  // No grace period at all needs --force.
  return isForced ? 0 : seconds === 0 ? 1 : seconds;
}

function readCreation(flags: Flags, isApply: boolean): Reading {
  const names = flags.all('filename').flatMap((list) => list.split(','));
  if (names.length === 0 || names.some((name) => /^-?$|:\/\//.test(name)) || flags.args.length > 0)
    throw new InputError('only files beside this one can be created. Write "kubectl create -f pod.yaml -f more.yaml".');
  const validate = flags.last('validate') ?? 'strict';
  const isStrict = validate === 'strict' || TRUE.test(validate);
  if (!isStrict && !['warn', 'ignore'].includes(validate) && !FALSE.test(validate))
    throw new InputError(`--validate is strict, true, warn, ignore or false, and not ${quote(validate)}.`);
  return {
    step: { create: names.join(), ...(!isStrict && { validate: false }), ...namespaceIn(flags) },
    kubectl: { files: { names, recursive: flags.isOn('recursive'), isApply, namespace: flags.last('namespace') } },
  };
}
