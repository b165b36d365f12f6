import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';
import { EFFECTS, isEffect, isValidKey, isValidValue } from '../model/kubernetes/taint.js';
import { formatToleration, type Toleration } from '../model/kubernetes/toleration.js';
import { placeIn, type Source } from './documents.js';
import { describeType, isObject, valueAt, type JsonObject, type Path } from './json.js';
import { MAX_TOLERATIONS } from './limits.js';

const TEXT_FIELDS = ['key', 'operator', 'value', 'effect'] as const;
export const TOLERATION_FIELDS = [...TEXT_FIELDS, 'tolerationSeconds'] as const;
const OPERATORS = ['Equal', 'Exists', 'Gt', 'Lt'];

const quote = (text: string) => JSON.stringify(text.slice(0, 100));

export interface Warning {
  text: string;
  /** It is about a field that kubectl refuses, unless it is told not to validate. */
  isUnknownField?: boolean;
}

/** What the API server would store: no unknown field, no null and no empty text. */
export function storedToleration(written: object): Toleration {
  const stored: JsonObject = {};
  for (const field of TOLERATION_FIELDS) {
    const value = (written as JsonObject)[field] ?? '';
    if (value !== '') stored[field] = value;
  }
  return stored;
}

/** Checks the list at `path` by the API server's rules. Throws for what it would refuse, and returns warnings. */
export function checkTolerations(source: Source, path: Path): Warning[] {
  const list = valueAt(source.value, path) ?? [];
  if (!Array.isArray(list)) {
    throw new InputError(
      `${placeIn(source, path)}: tolerations must be a list, but is ${describeType(list)}. Start each with "- ".`,
    );
  }
  if (list.length > MAX_TOLERATIONS) {
    const place = placeIn(source, [...path, MAX_TOLERATIONS]);
    throw new InputError(`${place}: a list may have ${MAX_TOLERATIONS} tolerations. Use fewer and wider ones.`);
  }
  const warnings: Warning[] = [];
  for (const [index, written] of (list as unknown[]).entries()) {
    const at = (field?: string, part?: 'key') => placeIn(source, [...path, index, ...(field ? [field] : [])], part);
    if (!isObject(written)) {
      const example = '{ key: example, operator: Exists }';
      throw new InputError(
        `${at()}: a toleration is a mapping, but this is ${describeType(written)}. Write ${example}.`,
      );
    }
    const unknown = Object.keys(written).filter((field) => !(TOLERATION_FIELDS as readonly string[]).includes(field));
    const dropped = unknown.slice(0, 10).map((field) => {
      const fix = didYouMean(field, TOLERATION_FIELDS) || ` The fields are ${TOLERATION_FIELDS.join(', ')}.`;
      return `${at(field, 'key')}: a toleration has no field ${quote(field)}, so it is refused or dropped.${fix}`;
    });
    const broken = wrongType(written) ?? brokenRule(storedToleration(written));
    if (broken) throw new InputError([`${at(broken[0])}: ${broken[1]}`, ...dropped].join('\n'));
    warnings.push(...dropped.map((text, place) => ({ text, isUnknownField: written[unknown[place] ?? ''] !== null })));
    const warning = warningAbout(storedToleration(written), list[index - 1]);
    if (warning) warnings.push({ text: `${at()}: ${warning}` });
  }
  return warnings;
}

type Broken = [field: string, message: string] | undefined;

function wrongType(written: JsonObject): Broken {
  for (const field of TEXT_FIELDS) {
    const value = written[field] ?? '';
    if (typeof value === 'string') continue;
    const fix = typeof value === 'object' ? 'Give one word' : 'To keep it as text, quote it';
    return [field, `${field} must be text, but is read as ${describeType(value)}. ${fix}.`];
  }
  const seconds = written.tolerationSeconds ?? 0;
  if (Number.isInteger(seconds) && Math.abs(seconds as number) <= 2 ** 63) return undefined;
  const rule = 'tolerationSeconds must be a whole number that fits in 64 bits';
  return ['tolerationSeconds', `${rule}, but is ${describeType(seconds)}. Write it as 300, with no quotes or unit.`];
}

function brokenRule({ key, operator = 'Equal', value = '', effect, tolerationSeconds }: Toleration): Broken {
  if (key && !isValidKey(key)) {
    const rule = 'Use up to 63 letters, digits, "-", "_" and ".", after an optional "example.com/"';
    return ['key', `${quote(key)} is not a valid key. ${rule}; the value and the effect have their own fields.`];
  }
  if (!OPERATORS.includes(operator)) {
    return [
      'operator',
      `${quote(operator)} is not an operator. Use Equal or Exists.${didYouMean(operator, OPERATORS)}`,
    ];
  }
  if (effect && !isEffect(effect)) {
    const choices = 'Use NoSchedule, PreferNoSchedule or NoExecute.';
    return ['effect', `${quote(effect)} is not an effect. ${choices}${didYouMean(effect, EFFECTS)}`];
  }
  if (!key && operator !== 'Exists') {
    return ['operator', 'a toleration with no key must have "operator: Exists". Add a key, or remove a stray "-".'];
  }
  if (operator === 'Exists' && value) {
    return ['value', 'a toleration with "operator: Exists" must have no value. Remove it, or use Equal.'];
  }
  if (operator === 'Equal' && !isValidValue(value)) {
    return ['value', `${quote(value)} is not a valid value. Use up to 63 letters, digits, "-", "_" and ".".`];
  }
  if ((operator === 'Gt' || operator === 'Lt') && !/^(0|-?[1-9]\d*)$/.test(value)) {
    return ['value', `the operator ${operator} compares whole numbers. Give one, in quotes.`];
  }
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    return ['tolerationSeconds', 'tolerationSeconds needs "effect: NoExecute". Set that, or remove the limit.'];
  }
  return undefined;
}

function warningAbout(toleration: Toleration, previous: unknown): string | undefined {
  const { key, operator, effect } = toleration;
  if (operator === 'Gt' || operator === 'Lt') {
    return `${formatToleration(toleration)} is refused before Kubernetes 1.35, and needs a feature gate there.`;
  }
  const halved = !key && isObject(previous) && !previous.operator && !previous.value && !(previous.effect && effect);
  if (!halved) return undefined;
  const reach = `this toleration has no key, so it tolerates every ${effect ? `${effect} ` : ''}taint`;
  return `${reach}. If it is the rest of the one before, remove its "-".`;
}
