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
import { CHANGES } from './changes.js';
import { GENERATORS } from './generators.js';
import { type Command, namespaceIn, type Reading, type Session } from './reading.js';
import { kindNamed, objectsIn } from './targets.js';
import { WAITS } from './waits.js';

const CREATE_FLAGS = ['filename', 'recursive', 'validate'];

export const COMMANDS = new Map<string, Command>([
  ['taint', { flags: ['selector', 'all', 'overwrite'], read: readTaint }],
  ['cordon', { flags: ['selector'], read: (flags, head) => ({ step: {}, nodes: nodesIn('cordon', flags, head) }) }],
  ['uncordon', { flags: ['selector'], read: (flags, head) => ({ step: {}, nodes: nodesIn('uncordon', flags, head) }) }],
  ['drain', { flags: ['selector', 'timeout', ...DRAIN_FLAGS, 'delete-local-data'], read: readDrain }],
  ['delete', { flags: ['selector', 'grace-period', 'force', 'now', 'wait'], read: readDeletion }],
  ['create', { flags: CREATE_FLAGS, read: (flags) => readCreation(flags, false) }],
  ['apply', { flags: CREATE_FLAGS, read: (flags) => readCreation(flags, true) }],
  ...GENERATORS,
  ...CHANGES,
  ...WAITS,
  ['new-project', { flags: ['description', 'display-name', 'skip-config-write'], read: readProject }],
  ['project', { flags: [], read: readProject }],
  // A namespace is made when a step first creates something in it.
  ['create namespace', { flags: [], read: () => [] }],
  ['create ns', { flags: [], read: () => [] }],
]);

function readProject(flags: Flags, _: Head, session: Session): Reading[] {
  const [name] = flags.args;
  if (name && !flags.isOn('skip-config-write')) session.namespace = namespaceIn(flags, name).namespace;
  return [];
}

function readTaint(flags: Flags, head: Head): Reading {
  const isTaint = (word: string) => /[=:]|-$/.test(word);
  const first = flags.args.findIndex(isTaint);
  if (first < 0) throw new InputError('this line has no taint. End it with one, such as a=b:NoExecute.');
  const [[type = '', ...names], taint] = [flags.args.slice(0, first), flags.args.slice(first)];
  if (kindNamed(type) !== 'node')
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

function readDeletion(flags: Flags): Reading[] {
  const [[type = '', ...names], selector] = [flags.args, flags.last('selector')];
  if (selector !== undefined && (names.length > 0 || kindNamed(type) !== 'pod'))
    throw new InputError('a label is read only for pods, and in place of their names, as in "delete pod -l app=web".');
  if (selector !== undefined && !isSelector(selector))
    throw new InputError(
      `the label ${quote(selector)} has no value, and would be taken for a name. Write "-l app=web".`,
    );
  const seconds = gracePeriodIn(flags);
  const ofPods = (name: string): Reading => ({
    step: { delete: name, ...(seconds >= 0 && { gracePeriodSeconds: seconds }), ...namespaceIn(flags) },
    kubectl: { wait: flags.isOn('wait', true) },
  });
  if (selector !== undefined) return [ofPods(selector)];
  return objectsIn(flags.args).flatMap(({ kind, name }): Reading[] => {
    if (kind === 'pod') return [ofPods(`pod/${name}`)];
    if (kind === 'node') return [{ step: {}, nodes: { field: 'deleteNode', choice: { names: [nodeNameIn(name)] } } }];
    if (kind === 'namespace')
      throw new InputError(
        "a scenario's namespaces are deleted when it ends. Remove this line, or delete single objects.",
      );
    const [object, where] = [`${kind}/${name}`, namespaceIn(flags)];
    const absence = { step: { expect: 'absent', object, ...where }, kubectl: {} };
    return [{ step: { delete: object, ...where }, kubectl: {} }, ...(flags.isOn('wait', true) ? [absence] : [])];
  });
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
