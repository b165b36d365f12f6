import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { isRemoval, parseTaint, parseTaintSelector } from '../../model/kubernetes/taint.js';
import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { DRAIN_FLAGS } from '../../script/verbs/drain/pod-filters.js';
import type { Head } from '../head.js';
import { nodeNumbersOf } from '../../script/node-choice.js';
import { quote } from '../../input/parse-fields.js';
import { FALSE, type Flags, TRUE } from './flags.js';
import { CHANGES } from './changes.js';
import { DELETE } from './deletions.js';
import { GENERATORS } from './generators.js';
import { type Command, filesIn, gracePeriodIn, namespaceIn, type Reading, type Session } from './reading.js';
import { kindNamed, nodeNameIn } from './targets.js';
import { WAITS } from './waits.js';

const CREATE_FLAGS = ['filename', 'recursive', 'validate', 'record', 'save-config'];
const MORE_DRAIN_FLAGS = [
  ...['delete-local-data', 'pod-selector', 'grace-period', 'disable-eviction', 'skip-wait-for-delete-timeout'],
  'chunk-size',
];

export const COMMANDS = new Map<string, Command>([
  ['taint', { flags: ['selector', 'all', 'overwrite'], read: readTaint }],
  ['cordon', { flags: ['selector'], read: (flags, head) => ({ step: {}, nodes: nodesIn('cordon', flags, head) }) }],
  ['uncordon', { flags: ['selector'], read: (flags, head) => ({ step: {}, nodes: nodesIn('uncordon', flags, head) }) }],
  ['drain', { flags: ['selector', 'timeout', ...DRAIN_FLAGS, ...MORE_DRAIN_FLAGS], read: readDrain }],
  ['delete', DELETE],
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
  const podSelector = flags.last('pod-selector') || undefined;
  if (podSelector) parseSelector(podSelector);
  const drain = {
    lacks,
    podSelector,
    gracePeriodSeconds: gracePeriodIn(flags),
    skipWaitSeconds: flags.whole('skip-wait-for-delete-timeout'),
    disablesEviction: flags.isOn('disable-eviction'),
  };
  return { step: parseDuration(timeout) > 0 ? { timeout } : {}, nodes, kubectl: { drain } };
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

function poolLabelsIn(selector: string): string {
  const labels = parseSelector(selector).matchExpressions?.map(({ key, operator, values = [] }) => {
    if (operator === 'In' && values.length === 1) return `${key}=${values.join()}`;
    throw new InputError(
      `nodes are chosen only by labels that equal a value, and not by ${quote(selector)}. Write "-l pool=db".`,
    );
  });
  return labels?.join() ?? '';
}

function readCreation(flags: Flags, isApply: boolean): Reading {
  const files = filesIn(flags, 'create');
  const validate = flags.last('validate') ?? 'strict';
  const isStrict = validate === 'strict' || TRUE.test(validate);
  if (!isStrict && !['warn', 'ignore'].includes(validate) && !FALSE.test(validate))
    throw new InputError(`--validate is strict, true, warn, ignore or false, and not ${quote(validate)}.`);
  return {
    step: { create: files.names.join(), ...(!isStrict && { validate: false }), ...namespaceIn(flags) },
    kubectl: { files: { ...files, isApply } },
  };
}
