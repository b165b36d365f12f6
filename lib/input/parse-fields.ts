import type { z } from 'zod';
import { describeType, type JsonObject, type Path, valueAt } from './json.js';
import { didYouMean } from '../support/suggest.js';
import { FieldError } from './field-error.js';

export const quote = (text: string) => JSON.stringify(text.slice(0, 80));

/** Reads one mapping of a step file. `what` names it in an error, as in "a pool has no field …". */
export function parseFields<T>(schema: z.ZodType<T> & { shape: object }, written: JsonObject, what: string): T {
  const { data, error } = schema.safeParse(written);
  if (!error) return data;

  // A misspelt field also shows as a missing one, and the spelling is the cause.
  const [unknown] = error.issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : []));
  if (unknown !== undefined) {
    const fields = Object.keys(schema.shape).filter((field) => field !== '$schema' && `"${field}"` !== what);
    // YAML reads the key `on` as true.
    const [typed, meant] = unknown === 'true' ? ['on', 'node'] : [unknown, unknown];
    const fix = didYouMean(meant, fields) || ` It takes ${fields.join(', ') || 'none'}.`;
    throw new FieldError([unknown], `${what} has no field ${quote(typed)}.${fix}`, 'key');
  }

  const [issue] = error.issues as [z.core.$ZodIssue];
  const path = issue.path as Path;
  const value = valueAt(written, path);
  const fix = typeof value === 'string' ? adviceFor(value, issue) : '';
  // Text in place of a mapping may be a whole manifest or patch, with its secrets.
  const isForMapping = issue.code === 'invalid_type' && issue.expected === 'record' && typeof value === 'string';
  const found = isForMapping ? describeType(value) : describeValue(value);
  throw new FieldError(path, `${String(path[0])} must be ${issue.message}, but is ${found}.${fix}`);
}

function describeValue(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (Array.isArray(value) && value.length === 0) return 'an empty list';
  return value === undefined ? 'missing' : describeType(value);
}

function adviceFor(text: string, issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return didYouMean(text, issue.values.map(String));
  return /^(\d+|true|false)$/.test(text) ? ' Remove the quotes.' : '';
}
