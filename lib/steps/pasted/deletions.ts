import { quote } from '../../input/parse-fields.js';
import { isSelector } from '../../script/verbs/operator-pods/reference.js';
import { InputError } from '../../support/input-error.js';
import type { Flags } from './flags.js';
import type { Deleting } from './kubectl-options.js';
import { type Command, filesIn, gracePeriodIn, namespaceIn, type Reading } from './reading.js';
import { kindNamed, nodeNameIn, objectsIn } from './targets.js';

export const DELETE: Command = {
  flags: ['selector', 'grace-period', 'force', 'now', 'wait', 'filename', 'recursive', 'ignore-not-found'],
  read: readDeletion,
};

function readDeletion(flags: Flags): Reading[] {
  const [[type = '', ...names], selector] = [flags.args, flags.last('selector')];
  if (selector !== undefined && (names.length > 0 || kindNamed(type) !== 'pod'))
    throw new InputError('a label is read only for pods, and in place of their names, as in "delete pod -l app=web".');
  if (selector !== undefined && !isSelector(selector))
    throw new InputError(
      `the label ${quote(selector)} has no value, and would be taken for a name. Write "-l app=web".`,
    );
  const [deleting, where] = [
    {
      gracePeriodSeconds: secondsIn(flags),
      wait: flags.isOn('wait', true),
      ignoresMissing: flags.isOn('ignore-not-found'),
    },
    namespaceIn(flags),
  ];
  if (selector !== undefined) return [ofPods(selector, where, deleting)];
  if (flags.last('filename') !== undefined) {
    // It is read as a creation is, and then gives way to the deletion of each object.
    const files = { ...filesIn(flags, 'delete'), isApply: false, deleting };
    return [{ step: { create: files.names.join(), ...where }, kubectl: { files } }];
  }
  return objectsIn(flags.args).flatMap(({ kind, name }) =>
    kind === 'node'
      ? {
          step: {},
          nodes: { field: 'deleteNode', choice: { names: [nodeNameIn(name)] } },
          kubectl: { ignoresMissing: deleting.ignoresMissing },
        }
      : deletionOf(kind, name, where, deleting),
  );
}

/** `kind` is in small letters. */
export function deletionOf(kind: string, name: string, where: { namespace?: string }, deleting: Deleting): Reading[] {
  if (kind === 'pod') return [ofPods(`pod/${name}`, where, deleting)];
  if (kind === 'namespace')
    throw new InputError(
      "a scenario's namespaces are deleted when it ends. Remove this line, or delete single objects.",
    );
  const [object, { wait, ignoresMissing }] = [`${kind}/${name}`, deleting];
  const absence = { step: { expect: 'absent', object, ...where }, kubectl: {} };
  return [{ step: { delete: object, ...where }, kubectl: { ignoresMissing } }, ...(wait ? [absence] : [])];
}

function ofPods(name: string, where: { namespace?: string }, { gracePeriodSeconds, ...kubectl }: Deleting): Reading {
  return {
    step: { delete: name, ...(gracePeriodSeconds !== undefined && { gracePeriodSeconds }), ...where },
    kubectl,
  };
}

function secondsIn(flags: Flags): number | undefined {
  const [given, isNow, isForced] = [gracePeriodIn(flags), flags.isOn('now'), flags.isOn('force')];
  if (isNow && (flags.last('grace-period') ?? '-1') !== '-1')
    throw new InputError('kubectl refuses --now together with --grace-period. Remove one.');
  const seconds = isNow ? 1 : given;
  if (isForced && seconds)
    throw new InputError('kubectl refuses --force together with --now, or with a --grace-period above 0. Remove one.');
  // No grace period at all needs --force.
  return isForced ? 0 : seconds === 0 ? 1 : seconds;
}
