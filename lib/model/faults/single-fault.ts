import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';

// One fault at one point of a run, and its name: `hold evict pods/db-0 of descheduler meanwhile replace`.

export const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'evict'] as const;
/** What changed. `modified` is the spec, the labels or the finalizers, and `status` is anything else. */
export const EVENT_VERBS = ['added', 'tainted', 'untainted', 'modified', 'status', 'deleting', 'deleted'] as const;
export type WriteVerb = (typeof WRITE_VERBS)[number];
export type EventVerb = (typeof EVENT_VERBS)[number];

const WRITE_FAULTS = ['refuse', 'deny', 'hold', 'hold-reply', 'lose-reply', 'restart-after'] as const;
const EVENT_FAULTS = ['hold-event', 'miss-event', 'restart-after'] as const;
export type SingleFaultKind = (typeof WRITE_FAULTS | typeof EVENT_FAULTS)[number];

export const CHANGES = ['undo', 'replace', 'move', 'taint'] as const;
export type Change = (typeof CHANGES)[number];

/** A write of a program, or an event that it is told. It has no name that differs from run to run. */
export interface Point {
  verb: WriteVerb | EventVerb;
  /** As in a URL: `pods`. */
  resource: string;
  name: string;
  subresource?: string;
  /** As the manifests spell it. Left out for the scenario's own, and for a cluster-wide object. */
  namespace?: string;
  /** From 1, among those that are alike in all else. */
  occurrence: number;
}

export interface SingleFault {
  kind: SingleFaultKind;
  point: Point;
  /** An operator. Without it, the program is Kubernetes' eviction controllers. */
  of?: string;
  length?: string;
  meanwhile?: { change: Change; when: 'during' | 'after' };
}

const EXAMPLE = 'A fault is written like "hold delete pods/db-0 of store meanwhile undo".';
const OBJECT = /^([a-z][a-z0-9-]*)\/([^/#]+)(?:\/([a-z]+))?(?:#([1-9]\d{0,5}))?$/i;
/** What Kubernetes generates has no vowels. The others are UIDs, digests and times. */
const RANDOM = /(?<=^|[-.])([bcdfghjklmnpqrstvwxz24-9]{5,10}|(?=[a-f]*\d)[0-9a-f]{8,}(-[0-9a-f]{4,12})*)(?=$|[-.])/g;

export function isEventPoint({ verb }: Pick<Point, 'verb'>): boolean {
  return isOneOf(EVENT_VERBS, verb);
}

/** The kinds of fault that fit a point. Only the Eviction API can deny, and callers wait for that in a loop of its own. */
export function kindsAt(point: Pick<Point, 'verb'>): readonly SingleFaultKind[] {
  return isEventPoint(point) ? EVENT_FAULTS : WRITE_FAULTS.filter((kind) => kind !== 'deny' || point.verb === 'evict');
}

/** Whether every scenario that shares the program would feel it. */
export function isFeltByAll({ kind }: Pick<SingleFault, 'kind'>): boolean {
  return kind === 'restart-after' || kind === 'miss-event';
}

/** `web-*` for `web-5d8f9c7b6-x7k2p`, and `*` for a name that the API server has yet to make. */
export function withoutRandomParts(name: string): string {
  return name.replace(RANDOM, '*').replace(/\*(-\*)+/g, '*') || '*';
}

/** Whether a kind as a person types it, such as `Pod` or `pods`, is this resource. */
export function isResource(typed: string, resource: string): boolean {
  const word = typed.toLowerCase();
  return [word, `${word}s`, `${word}es`, word.replace(/y$/, 'ies')].includes(resource);
}

export function isSamePoint(typed: Point, seen: Point): boolean {
  return (
    isResource(typed.resource, seen.resource) &&
    nameOfPoint({ ...typed, resource: seen.resource }) === nameOfPoint(seen)
  );
}

export function nameOfPoint({ verb, resource, name, subresource, namespace, occurrence }: Point): string {
  const object = [resource, name, subresource].filter(Boolean).join('/');
  return `${verb} ${object}${occurrence > 1 ? `#${occurrence}` : ''}${namespace ? ` in ${namespace}` : ''}`;
}

export function nameOfFault({ kind, point, of, length, meanwhile }: SingleFault): string {
  const change = meanwhile && `${meanwhile.when === 'during' ? 'meanwhile' : 'then'} ${meanwhile.change}`;
  return [kind, nameOfPoint(point), of && `of ${of}`, length && `for ${length}`, change].filter(Boolean).join(' ');
}

/** Throws an `InputError` that says which word is wrong. */
export function parseFault(text: string): SingleFault {
  const [first, verb, object, ...rest] = text.trim().split(/\s+/);
  const kind = wordOf([...new Set([...WRITE_FAULTS, ...EVENT_FAULTS])], first, 'a kind of fault');
  const { in: namespace, of, for: length, meanwhile, then } = clausesOf(rest);
  const point = pointOf(verb, object, namespace);
  const [fitting, noun] = [kindsAt(point), isEventPoint(point) ? 'an event' : 'a write'];
  if (!fitting.includes(kind))
    throw new InputError(`"${point.verb}" is ${noun}, and "${kind}" does not fit it. Use ${fitting.join(', ')}.`);
  if (of === undefined && (point.verb === 'evict' || point.verb === 'create'))
    throw new InputError(`Kubernetes' eviction controllers never ${point.verb}. Add "of" with an operator's name.`);
  if (meanwhile && then) throw new InputError('A fault takes "meanwhile" or "then", not both.');
  if (length !== undefined) parseDuration(length);
  const typed = meanwhile ?? then;
  const change = typed === undefined ? undefined : wordOf(CHANGES, typed, 'a change');
  if (change && change !== 'undo' && !['pods', 'nodes'].some((one) => isResource(point.resource, one)))
    throw new InputError(`"${change}" is for a fault at a pod or a node. At ${point.resource}, use "undo".`);
  if (change === 'taint' && !isResource(point.resource, 'nodes'))
    throw new InputError('"taint" is for a fault at a node. At a pod, use "undo", "replace" or "move".');
  return {
    kind,
    point,
    ...(of && { of }),
    ...(length && { length }),
    ...(change && { meanwhile: { change, when: meanwhile ? 'during' : 'after' } }),
  };
}

/** Reads what `nameOfPoint` wrote. */
export function parsePoint(text: string): Point {
  const [verb, object, , namespace] = text.split(' ');
  return pointOf(verb, object, namespace);
}

function pointOf(typedVerb?: string, object = '', namespace?: string): Point {
  const verb = wordOf([...WRITE_VERBS, ...EVENT_VERBS], typedVerb, 'a write or an event');
  const [, resource, name = '', subresource, count = '1'] = OBJECT.exec(object) ?? [];
  if (!resource)
    throw new InputError(
      `${object ? `"${object.slice(0, 80)}" is not an object` : 'The object is missing'}. Write it as pods/db-0, pods/db-0/status or, for the second time, pods/db-0#2.`,
    );
  const isNumber = isResource(resource, 'nodes') && /^\d+$/.test(name);
  return {
    verb,
    resource: resource.toLowerCase(),
    name: isNumber ? `node-${name}` : withoutRandomParts(name),
    ...(subresource && { subresource }),
    ...(namespace && namespace !== 'default' && { namespace }),
    occurrence: Number(count),
  };
}

function clausesOf(words: string[]) {
  const keys = ['in', 'of', 'for', 'meanwhile', 'then'] as const;
  const clauses: Partial<Record<(typeof keys)[number], string>> = {};
  for (let index = 0; index < words.length; index += 2) {
    const key = wordOf(keys, words[index], 'a word that can follow the object');
    if (clauses[key] !== undefined) throw new InputError(`"${key}" comes twice. Remove one.`);
    if (words[index + 1] === undefined) throw new InputError(`Nothing follows "${key}". ${EXAMPLE}`);
    clauses[key] = words[index + 1];
  }
  return clauses;
}

function wordOf<Word extends string>(words: readonly Word[], typed: string | undefined, what: string): Word {
  if (typed && isOneOf(words, typed)) return typed;
  const cause = typed ? `"${typed.slice(0, 80)}" is not ${what}` : `It does not name ${what}`;
  throw new InputError(
    `${cause}.${didYouMean(typed ?? '', typed ? words : []) || ` Use ${words.join(', ')}.`} ${EXAMPLE}`,
  );
}

function isOneOf<Word extends string>(words: readonly Word[], typed: string): typed is Word {
  return (words as readonly string[]).includes(typed);
}

/** For people: `the eviction of pods/db-0 by operator store`, or `the event that nodes/node-1 was tainted`. */
function describePoint(point: Point, operator?: string): string {
  const { verb, resource, name, subresource, namespace, occurrence } = point;
  const object = `${[resource, name, subresource].filter(Boolean).join('/')}${namespace ? ` in ${namespace}` : ''}`;
  const [program, count] = [operator ? `operator ${operator}` : 'the controller', ` (number ${occurrence})`];
  const changes: Partial<Record<Point['verb'], string>> = { status: 'got a new status', deleting: 'is being deleted' };
  const words = isEventPoint(point)
    ? `the event that tells ${program} that ${object} ${changes[verb] ?? `was ${verb}`}`
    : `the request of ${program} to ${verb} ${object}`;
  return occurrence > 1 ? words + count : words;
}

/** For people: what is done to the program. */
export function describeSingleFault({ kind, point, of, meanwhile }: SingleFault): string {
  const at = describePoint(point, of);
  const faults: Record<SingleFaultKind, string> = {
    refuse: `${at} was refused for a while`,
    deny: `${at} was denied for a while, as by a disruption budget`,
    hold: `${at} was held`,
    'hold-reply': `the reply to ${at} was held`,
    'lose-reply': `the reply to ${at} was lost`,
    'restart-after': `a restart came just after ${at}`,
    'hold-event': `${at} was held`,
    'miss-event': `${at} was lost with its watch`,
  };
  const changes: Record<Change, string> = {
    undo: 'the trigger was undone',
    replace: 'the pod was replaced by another of its name',
    move: 'the pod was replaced by another of its name on another node',
    taint: 'someone else added a taint to the node',
  };
  if (!meanwhile) return faults[kind];
  return `${faults[kind]}, and ${meanwhile.when === 'during' ? 'meanwhile' : 'then'} ${changes[meanwhile.change]}`;
}
