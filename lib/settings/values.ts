import { resolve } from 'node:path';
import { CLUSTER_KINDS } from '../cluster/cluster.js';
import { parseFault } from '../model/faults/single-fault.js';
import { parseTaint } from '../model/kubernetes/taint.js';
import { parseVersion } from '../model/kubernetes/version.js';
import { DAY_MS, parseDuration } from '../support/duration.js';
import { InputError } from '../support/input-error.js';
import { pathFrom } from '../support/path-from.js';
import { didYouMean } from '../support/suggest.js';
import { DEFAULT_VERSION, versionsOf } from './versions.js';

/** The type of an option's value. It reads a flag, a variable and a key of the settings file alike. */
export interface ValueType<Value = unknown, Unset = unknown> {
  /** As the help shows it, such as `<file>`. A switch has none. */
  placeholder?: string;
  /** All the values of a repeated flag count, and the key takes a list. Otherwise the last value counts. */
  repeats?: true;
  /** What the key holds in YAML. A list has the words that it may be. */
  yaml: 'boolean' | 'text' | 'number' | 'duration' | 'version' | readonly string[];
  /** Turns the text of a key into what would be typed in the working folder. */
  fromFile?: (text: string, file: string) => string;
  /** Throws without naming the option. */
  read: (texts: readonly string[]) => Value;
  /** The value of an option that is not given and has no default. */
  unset: Unset;
}

function one<Value>(
  placeholder: string,
  read: (text: string) => Value,
  yaml: ValueType['yaml'] = 'text',
): ValueType<Value, undefined> {
  return { placeholder, yaml, read: ([text = '']) => read(text), unset: undefined };
}

function several(placeholder: string, read: (texts: readonly string[]) => string[]): ValueType<string[], string[]> {
  return { placeholder, repeats: true, yaml: 'text', read, unset: [] };
}

/** The items of values that may each hold several. */
export function itemsOf(texts: readonly string[], separator = /,/): string[] {
  const items = texts.flatMap((text) => text.split(separator)).map((item) => item.trim());
  return [...new Set(items.filter(Boolean))];
}

export const text = (placeholder: string) => one(placeholder, String);
export const texts = (placeholder: string) => several(placeholder, (all) => [...all]);
export const commaList = (placeholder: string) => several(placeholder, itemsOf);

const fromFile = (written: string, file: string) => pathFrom(file, written);
export const path = (placeholder: string) => ({ ...text(placeholder), fromFile });
export const paths = (placeholder: string) => ({ ...texts(placeholder), fromFile });

/** The name of a package, or a path that starts with a dot. */
export const MODULE = {
  ...text('<name>'),
  fromFile: (written: string, file: string) => (written.startsWith('.') ? resolve(pathFrom(file, written)) : written),
};

export const FAULT = one('<name>', parseFault);

export const isOff = (typed: string) => /^(false|0|no?|off)$/i.test(typed);

/** It takes every word that the YAML of the settings file takes for true or false, and also 1 and 0. */
export const SWITCH: ValueType<boolean, boolean> = {
  yaml: 'boolean',
  read: ([typed = '']) => {
    if (/^(true|1|y|yes|on)$/i.test(typed)) return true;
    if (isOff(typed)) return false;
    throw new InputError(`"${typed}" is neither true nor false.`);
  },
  unset: false,
};

function readLength(typed: string): number {
  const ms = parseDuration(typed);
  if (ms > 0 && ms <= DAY_MS) return ms;
  throw new InputError(`it must be more than 0, and at most ${DAY_MS / 3_600_000}h.`);
}

// These three are in milliseconds.
export const DURATION = one('<duration>', parseDuration, 'duration');
export const LENGTH = one('<duration>', readLength, 'duration');
export const LENGTH_OR_ZERO = one('<duration>', (typed) => parseDuration(typed) && readLength(typed), 'duration');

function whole(least: number, most: number, range: string) {
  const read = (typed: string) => {
    if (/^-?\d+$/.test(typed.trim()) && Number(typed) >= least && Number(typed) <= most) return Number(typed);
    throw new InputError(`"${typed}" is not a whole number ${range}.`);
  };
  return one('<n>', read, 'number');
}

export const countUpTo = (most: number) => whole(1, most, `from 1 to ${most}`);
export const COUNT = whole(1, Number.MAX_SAFE_INTEGER, 'from 1');
export const INTEGER = whole(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER, 'of up to 15 digits');

export const TIME_SCALE = one(
  '<n>',
  (typed): number | 'auto' => {
    if (typed === 'auto') return typed;
    const scale = /^\d*\.?\d+$/.test(typed) ? Number(typed) : NaN;
    if ((scale >= 0.001 && scale < 1) || (Number.isInteger(scale) && scale >= 1 && scale <= 1000)) return scale;
    throw new InputError(`"${typed}" is not auto, a number from 0.001 to 1, or a whole number up to 1000.`);
  },
  'number',
);

export const SHARD = one('<i/n>', (typed) => {
  const [index = 0, count = 0] = /^(\d{1,3})\/(\d{1,3})$/.exec(typed)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`"${typed}" is not a shard. Write 1/4 for the first of four.`);
});

export const CLUSTER = one(
  '<kind>',
  (typed) => {
    const kind = CLUSTER_KINDS.find((known) => known === typed);
    if (kind) return kind;
    throw new InputError(`"${typed}" is not one of ${CLUSTER_KINDS.join(', ')}.${didYouMean(typed, CLUSTER_KINDS)}`);
  },
  CLUSTER_KINDS,
);

/** Releases such as 1.32.3, and minor versions such as 1.32. */
export const VERSIONS: ValueType<string[], string[]> = {
  ...several('<versions>', (all) => {
    const versions = new Set(itemsOf(all).flatMap(versionsOf));
    return versions.size > 0 ? [...versions] : [DEFAULT_VERSION];
  }),
  yaml: 'version',
};

export const RELEASE = one('<version>', (typed) => parseVersion(typed).join('.'), 'version');

/** They stay text, as a script's verbs take them. kubectl takes several with spaces between them. */
export const TAINTS = several('<taint>', (all) => {
  const taints = itemsOf(all, /[\s,]+/);
  if (taints.length === 0) throw new InputError('it is empty. Write key=value:Effect.');
  for (const taint of taints) parseTaint(taint);
  return taints;
});

export const NAMESPACE = one('<name>', (typed) => {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(typed)) return typed;
  throw new InputError(`${JSON.stringify(typed)} is not a namespace. Use lower-case letters, digits and "-".`);
});

export const POD = one('<namespace/name>', (typed) => {
  if (/^[^/\s]+\/[^/\s]+$/.test(typed)) return typed;
  throw new InputError(`${JSON.stringify(typed)} is not a namespace and a name. Write it as default/web-0.`);
});
