import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import type { Flags } from './flags.js';
import { type Command, namespaceIn, type Reading } from './reading.js';
import { kindNamed, objectsIn } from './targets.js';

/** The commands that wait for something, and fail if it does not come. */
export const WAITS: [string, Command][] = [
  ['rollout status', { flags: ['timeout', 'watch'], read: readStatus }],
  ['wait', { flags: ['timeout', 'for', 'selector'], read: readWait }],
];

function readStatus(flags: Flags): Reading[] {
  const objects = flags.isOn('watch', true) ? objectsIn(flags.args) : [];
  return objects.map(({ kind, name }) => expecting({ expect: 'rolledOut', pod: `${kind}/${name}` }, flags));
}

function readWait(flags: Flags): Reading[] {
  const [[what = '', more], selector] = [flags.all('for'), flags.last('selector')];
  const [, type = ''] = /^condition=(\w+)(?:=true)?$/i.exec(what) ?? [];
  if (more ?? (!type && what !== 'delete'))
    throw new InputError('only --for=condition=NAME and --for=delete are read. For anything else, use "expect".');
  const isOfPods = (kind = '') => kindNamed(kind) === 'pod';
  const ofPods = (pod: string) => {
    if (type && !/^ready$/i.test(type))
      throw new InputError('of a pod, only the condition Ready is read. For anything else, use "expect".');
    return expecting({ expect: type ? 'ready' : 'gone', pod }, flags);
  };
  const conditions = [{ type, status: 'True' }];
  const wanted = type ? { expect: 'exists', matching: { status: { conditions } } } : { expect: 'absent' };
  if (selector?.includes('=') && flags.args.length === 1 && isOfPods(flags.args[0])) return [ofPods(selector)];
  return objectsIn(flags.args).map(({ kind, name }) => {
    if (isOfPods(kind)) return ofPods(name);
    if (kind !== 'node') return expecting({ ...wanted, object: `${kind}/${name}` }, flags);
    throw new InputError(`of a ${kind}, this is not read. Use "expect".`);
  });
}

function expecting(step: object, flags: Flags): Reading {
  const within = flags.last('timeout') ?? '0';
  return { step: { ...step, ...(parseDuration(within) > 0 && { within }), ...namespaceIn(flags) }, kubectl: {} };
}
