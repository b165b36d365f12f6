import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from './json.js';

// JSON merge patches (RFC 7386).

export function withPatch(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch))
    if (value === null) merged.delete(key);
    else merged.set(key, withPatch(merged.get(key), value));
  return Object.fromEntries(merged);
}

/** The patch that turns one into the other. Nothing, if they are equal. */
export function patchBetween(from: JsonObject, to: JsonObject): JsonObject | undefined {
  const changes = Object.keys({ ...from, ...to }).flatMap((key) => {
    const [old, wanted] = [from[key], to[key]];
    if (isDeepStrictEqual(old, wanted)) return [];
    return [[key, isObject(old) && isObject(wanted) ? patchBetween(old, wanted) : (wanted ?? null)] as const];
  });
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}
