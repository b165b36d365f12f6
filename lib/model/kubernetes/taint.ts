import { InputError } from '../../support/input-error.js';

export const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Taint {
  key: string;
  value?: string;
  effect: Effect;
}

/** A taint of a node or, with `device` as `driver/pool/device`, of a device. */
export interface PlacedTaint extends Taint {
  device?: string;
}

/** Which taints to remove. As with kubectl, the value plays no part. */
export interface TaintSelector {
  key: string;
  effect?: Effect;
}

/** The harness's own NoSchedule taint, which keeps other people's pods off a leased node. */
export const FENCE_KEY = 'evictest/fence';
export const NOT_READY = 'node.kubernetes.io/not-ready';
export const UNREACHABLE = 'node.kubernetes.io/unreachable';

export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** Whether the key is one of Kubernetes' own, which describe a node's condition. */
export function isNodeConditionKey(key: string): boolean {
  return key.startsWith('node.kubernetes.io/');
}

/** Whether the node controller adds and removes this taint by itself. Only an administrator sets out-of-service. */
export function isSetByNodeController({ key }: Taint): boolean {
  return isNodeConditionKey(key) && key !== 'node.kubernetes.io/out-of-service';
}

const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NAME_RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export function isValidKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || (slash <= 253 && PREFIX.test(key.slice(0, slash))));
}

export function isValidValue(value: string): boolean {
  return value === '' || NAME.test(value);
}

export function isEffect(text: unknown): text is Effect {
  return EFFECTS.includes(text as Effect);
}

function refuse(typed: string, cause: string): never {
  throw new InputError(`${JSON.stringify(typed.slice(0, 400))} ${cause}.`);
}

const NO_EFFECT = 'has no valid effect. Use NoSchedule, PreferNoSchedule or NoExecute';

/** Splits `key[=value][:effect]` and checks each part. `typed` is what an error quotes. */
export function splitTaint(text: string, typed = text): { key: string; value?: string; effect?: Effect } {
  const [pair = '', effect, ...moreEffects] = text.trim().split(':');
  const [key = '', value, ...moreValues] = pair.split('=');
  if (moreEffects.length > 0 || moreValues.length > 0) refuse(typed, 'is not of the form key=value:Effect');
  if (effect !== undefined && !isEffect(effect)) refuse(typed, NO_EFFECT);
  if (!isValidKey(key)) refuse(typed, `has no valid key. A key is ${NAME_RULE}, after an optional "example.com/"`);
  if (!isValidValue(value ?? '')) refuse(typed, `has no valid value. A value is ${NAME_RULE}`);
  return { key, ...(value !== undefined && { value }), ...(effect && { effect }) };
}

/** Reads a taint as kubectl spells it: `key=value:Effect` or `key:Effect`. */
export function parseTaint(text: string): Taint {
  const { key, value, effect } = splitTaint(text);
  if (!effect) refuse(text, NO_EFFECT);
  return { key, ...(value && { value }), effect };
}

/** Whether this is kubectl's spelling of a removal, with its trailing dash. */
export function isRemoval(text: string): boolean {
  return text.trim().endsWith('-');
}

/** Reads `key`, `key:Effect` or `key=value:Effect`, with or without kubectl's trailing dash. */
export function parseTaintSelector(text: string): TaintSelector {
  const { key, effect } = splitTaint(text.trim().replace(/-$/, ''), text);
  return { key, ...(effect && { effect }) };
}

export function formatTaint({ key, value, effect }: TaintSelector & { value?: string }): string {
  return `${key}${value ? `=${value}` : ''}${effect ? `:${effect}` : ''}`;
}

export function selects(selector: TaintSelector, taint: Taint): boolean {
  return selector.key === taint.key && (selector.effect === undefined || selector.effect === taint.effect);
}

export function sameTaint(a: Taint, b: Taint): boolean {
  return selects(a, b) && (a.value ?? '') === (b.value ?? '');
}

export function isNoExecute({ effect }: Taint): boolean {
  return effect === 'NoExecute';
}
