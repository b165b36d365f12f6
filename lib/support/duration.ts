import { InputError } from './input-error.js';

export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?|\.\d+) ?(ms|s|m|h) ?/gy;

/** Reads `400ms`, `8s`, `1.5s` or `1m30s` as milliseconds. A bare number other than 0 is ambiguous and refused. */
export function parseDuration(text: unknown): number {
  const typed = String(text).trim();
  if (typed === '0') return 0;
  const parts = typed.length > 64 ? [] : [...typed.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== typed) {
    const cause = /^\d+(\.\d+)?$/.test(typed)
      ? `has no unit. Write ${typed}s or ${typed}ms`
      : 'is not a duration. Write it as 400ms, 8s, 2m or 1m30s';
    throw new InputError(`${JSON.stringify(typed.slice(0, 80))} ${cause}.`);
  }
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (ms > Number.MAX_SAFE_INTEGER) throw new InputError(`"${typed}" is too long. Keep it under 285,000 years.`);
  // In floating point, 1.1h is not a whole number of seconds.
  return Number(ms.toFixed(3));
}

/** The inverse of `parseDuration`, for commands and step files. */
export function formatDuration(ms: number): string {
  return ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`;
}

/** A moment or a length, for people: `4.61 s`. */
export function inSeconds(ms: number): string {
  return `${(ms / 1000).toFixed(2)} s`;
}

/** A length, for people: `19 ms` or `4.61 s`. */
export function inWords(ms: number): string {
  return Math.abs(ms) < 1000 ? `${Math.round(ms)} ms` : inSeconds(ms);
}
