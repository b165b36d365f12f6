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
  return objects.map(({ kind, name }) => expecting({ expect: 'ready', pod: `${kind}/${name}` }, flags));
}

function readWait(flags: Flags): Reading[] {
  const [[what = '', more], selector] = [flags.all('for'), flags.last('selector')];
  if (more ?? !/^(delete|condition=ready(=true)?)$/i.test(what))
    throw new InputError('only --for=condition=Ready and --for=delete are read. For anything else, use "expect".');
  const isOfPods = (kind = '') => kindNamed(kind) === 'pod';
  const ofPods = (pod: string) => expecting({ expect: what === 'delete' ? 'gone' : 'ready', pod }, flags);
  if (selector?.includes('=') && flags.args.length === 1 && isOfPods(flags.args[0])) return [ofPods(selector)];
  return objectsIn(flags.args).map(({ kind, name }) => {
    if (isOfPods(kind)) return ofPods(name);
    if (what === 'delete' && kind !== 'node') return expecting({ expect: 'absent', object: `${kind}/${name}` }, flags);
    throw new InputError(`of a ${kind}, this is not read. Use "expect".`);
  });
}

function expecting(step: object, flags: Flags): Reading {
  const within = flags.last('timeout') ?? '0';
  return { step: { ...step, ...(parseDuration(within) > 0 && { within }), ...namespaceIn(flags) }, kubectl: {} };
}
