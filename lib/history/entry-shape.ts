import { DELETERS } from '../model/history/deleters.js';
import type { Entry } from '../model/history/entry.js';
import { isEffect } from '../model/kubernetes/taint.js';

// Plain predicates and not a schema library, because a history may hold a million entries.
type Check = (value: unknown) => boolean;
type Shape = Record<string, Check>;

const text: Check = (value) => typeof value === 'string';
const number: Check = (value) => Number.isFinite(value);
const positive: Check = (value) => number(value) && (value as number) > 0;
const length: Check = (value) => value === 0 || positive(value);
const flag: Check = (value) => typeof value === 'boolean';
const date: Check = (value) => text(value) && /^\d{4}-\d\d-\d\d$/.test(value as string);
const oneOf =
  (...choices: unknown[]): Check =>
  (value) =>
    choices.includes(value);
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const list =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const object =
  (shape: Shape): Check =>
  (value) =>
    isRecord(value) && misfit(shape, value) === undefined;

const TAINT: Shape = { key: text, value: optional(text), effect: isEffect };
const taint = object(TAINT);
const taints = list(taint);
const maybeText = optional(text);
const tolerations = list(
  object({
    key: maybeText,
    operator: maybeText,
    value: maybeText,
    effect: maybeText,
    tolerationSeconds: optional(number),
  }),
);

const record =
  (check: Check): Check =>
  (value) =>
    isRecord(value) && Object.values(value).every(check);
const [labels, amounts] = [record(text), record(number)];
const requirements = optional(list(object({ key: text, operator: text, values: optional(list(text)) })));
const selector = optional(object({ matchLabels: optional(labels), matchExpressions: requirements }));
const PLACEMENT: Shape = {
  nodeSelector: optional(labels),
  nodeAffinity: optional(list(object({ matchExpressions: requirements, matchFields: requirements }))),
  antiAffinity: optional(list(object({ labelSelector: selector, topologyKey: text }))),
  requests: optional(amounts),
};
const numberOrPercentage = optional((value) => number(value) || (text(value) && /^\d+%$/.test(value as string)));

const deviceTaint = object({ ...TAINT, timeAdded: maybeText, ageMs: optional(number), addedAt: optional(number) });
const DEVICE_OBJECT = { name: text, from: optional(number), user: maybeText };
const allocated = { driver: text, pool: text, device: text, tolerations, allocatedTolerations: optional(tolerations) };

const SHAPES: Record<Entry['type'], Shape> = {
  start: {
    id: text,
    title: text,
    mode: oneOf('scenario', 'hunt', 'watch', 'explain'),
    cluster: text,
    kubernetes: text,
    startedAt: text,
    lagBudgetMs: positive,
    timeoutMs: number,
    provokes: list(text),
    accept: optional(list(object({ issue: text, reason: text, until: date }))),
    backported: optional(list(text)),
    replay: text,
    suite: maybeText,
    repetition: optional(number),
    drainPodsPerSecond: optional(positive),
    roundTripMs: optional(positive),
    onlyPod: maybeText,
    idleControllers: optional(list(oneOf('node', 'device'))),
    operators: optional(
      list(object({ name: text, evicts: list(object({ taint, afterMs: length, selector, perNode: optional(flag) })) })),
    ),
  },
  node: {
    from: optional(number),
    user: maybeText,
    node: text,
    taints,
    ready: text,
    traits: optional(object({ labels, allocatable: amounts })),
  },
  pod: {
    from: optional(number),
    deleter: optional(object({ by: oneOf(...DELETERS), user: (value) => value === null || text(value) })),
    uid: text,
    pod: text,
    namespace: text,
    node: maybeText,
    phase: text,
    owner: maybeText,
    tolerations: optional(tolerations),
    traits: optional(
      object({
        ...PLACEMENT,
        labels: optional(labels),
        gracePeriodSeconds: optional(number),
        group: optional(object({ name: text, claims: list(text) })),
      }),
    ),
    finalizers: optional(list(text)),
    unschedulable: maybeText,
    trouble: maybeText,
  },
  workload: {
    object: text,
    namespace: text,
    replicas: optional(number),
    completions: optional(number),
    template: optional(object({ ...PLACEMENT, tolerations })),
  },
  budget: {
    name: text,
    namespace: text,
    selector,
    minAvailable: numberOrPercentage,
    maxUnavailable: numberOrPercentage,
  },
  slice: {
    ...DEVICE_OBJECT,
    driver: text,
    pool: text,
    generation: number,
    node: maybeText,
    devices: list(object({ name: text, taints: optional(list(deviceTaint)) })),
  },
  'taint-rule': {
    ...DEVICE_OBJECT,
    selector: optional(object({ driver: maybeText, pool: maybeText, device: maybeText })),
    taint: optional(deviceTaint),
  },
  claim: {
    ...DEVICE_OBJECT,
    namespace: text,
    devices: list(object(allocated)),
    reservedFor: list(text),
    reservedForGroups: optional(list(text)),
  },
  'device-class': DEVICE_OBJECT,
  'devices-unread': { resources: list(text) },
  action: { id: number, verb: text },
  ack: { id: number, status: optional(number) },
  event: { object: text, reason: text, message: text, deletedPod: maybeText },
  fault: {
    id: number,
    fault: text,
    state: oneOf('armed', 'fired', 'ended'),
    target: text,
    aim: optional(object({ operator: maybeText, resource: maybeText, name: maybeText, method: maybeText })),
  },
  call: { method: text, resource: text, name: text, byTaintController: flag, operator: maybeText },
  reply: { id: number, status: number },
  restart: { id: number, sign: oneOf('lease', 'nodes', 'list', 'log'), from: number, awayFrom: optional(number) },
  stall: { from: number, source: text, pods: optional(number) },
  doubt: { from: number, cause: text, reason: text },
  unproven: { uid: maybeText, reason: text },
  miss: { reason: text },
  assertion: {
    check: text,
    passed: flag,
    subject: text,
    expected: text,
    observed: text,
    claim: optional(object({ uid: text, outcome: text, window: object({ from: number, to: number }) })),
    stillThere: optional(list(text)),
    during: optional(object({ from: number, to: number })),
    about: optional(
      object({
        node: maybeText,
        taint: optional(taint),
        workload: maybeText,
        field: maybeText,
        value: optional(number),
      }),
    ),
    place: maybeText,
  },
  'keep-ready': {
    workload: text,
    selection: optional(object({ selector, pod: maybeText, name: maybeText })),
    least: number,
    place: maybeText,
  },
  pause: { from: number },
  settling: {},
  cutoff: {},
  confirm: { uids: list(text) },
  note: { text },
  end: { outcome: oneOf('completed', 'error', 'skipped', 'interrupted'), reason: maybeText },
};
const ACTIONS = new Map<unknown, Shape>([
  ['taint', { node: text, add: taints, remove: taints }],
  ['taint-device', { driver: text, pool: text, device: maybeText, by: text, add: taints, remove: taints }],
]);

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function misfit(shape: Shape, value: Record<string, unknown>): string | undefined {
  for (const field in shape) if (!shape[field]?.(value[field])) return field;
  return undefined;
}

/** What is wrong with a parsed line, if anything. */
export function flawOf(value: unknown): string | undefined {
  if (!isRecord(value) || typeof value.type !== 'string' || !Object.hasOwn(SHAPES, value.type))
    return 'it has no known "type"';
  const field = number(value.at)
    ? (misfit(SHAPES[value.type as Entry['type']], value) ?? misfit(ACTIONS.get(value.verb) ?? {}, value))
    : 'at';
  return field && `its "${field}" is missing or of the wrong type`;
}
