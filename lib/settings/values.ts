import { CLUSTER_KINDS, type ClusterKind } from '../cluster/cluster.js';
import { parseTaint } from '../model/kubernetes/taint.js';
import { DAY_MS, parseDuration } from '../support/duration.js';
import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';
import { isOff } from './environment.js';
import { versionsOf } from './versions.js';

/** The items of values that may each hold several, with commas. */
export function itemsOf(values: readonly string[]): string[] {
  const items = values.flatMap((value) => value.split(',')).map((item) => item.trim());
  return [...new Set(items.filter(Boolean))];
}

export function readSwitch(text: string): boolean {
  if (/^(true|1|yes|on)$/i.test(text)) return true;
  if (isOff(text)) return false;
  throw new InputError(`"${text}" is neither true nor false.`);
}

export function length(text: string): number {
  const ms = parseDuration(text);
  if (ms > 0 && ms <= DAY_MS) return ms;
  throw new InputError(`it must be more than 0, and at most ${DAY_MS / 3_600_000}h.`);
}

const countUpTo = (most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new InputError(`"${text}" is not a whole number from 1 to ${most}.`);
};

function shard(text: string): { index: number; count: number } {
  const [index = 0, count = 0] = /^(\d{1,3})\/(\d{1,3})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`"${text}" is not a shard. Write 1/4 for the first of four.`);
}

function cluster(text: string): ClusterKind {
  const kind = CLUSTER_KINDS.find((known) => known === text);
  if (kind) return kind;
  throw new InputError(`"${text}" is not one of ${CLUSTER_KINDS.join(', ')}.${didYouMean(text, CLUSTER_KINDS)}`);
}

function timeScale(text: string): number | 'auto' {
  if (text === 'auto') return text;
  const scale = /^\d*\.?\d+$/.test(text) ? Number(text) : NaN;
  if ((scale >= 0.001 && scale < 1) || (Number.isInteger(scale) && scale >= 1 && scale <= 1000)) return scale;
  throw new InputError(`"${text}" is not auto, a number from 0.001 to 1, or a whole number up to 1000.`);
}

/** How the value of a flag is read, wherever it was written. Each throws without naming the flag. */
export const READERS = {
  cluster,
  kubernetes: (text: string) => [...new Set(itemsOf([text]).flatMap(versionsOf))],
  workers: countUpTo(64),
  timeScale,
  repeat: countUpTo(10_000),
  expect: countUpTo(100_000),
  lagBudget: length,
  timeout: length,
  for: length,
  shard,
  taint: (text: string) => itemsOf([text]).map((taint) => parseTaint(taint)),
};
