import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { ENTRIES, type Entry, HISTORY_FORMAT } from '../model/history/entry.js';
import { InputError, messageOf } from '../support/input-error.js';
import { FORMAT_1_ENTRIES, type Format1Entry, upgradeHistory } from './upgrade.js';

const MOST_BYTES = 500 * 2 ** 20;

/** Reads a stored history. A last line that was cut short is dropped, and the judge then finds the end missing. */
export function readHistory(path: string): Entry[] {
  let bytes;
  try {
    const found = statSync(path);
    if (found.isDirectory()) throw new Error('it is a folder. Name the .jsonl files in it');
    if (found.size > MOST_BYTES) throw new Error('it is larger than 500 MiB');
    bytes = readFileSync(path);
  } catch (error) {
    throw new InputError(`${path}: cannot read this history: ${messageOf(error)}`);
  }
  return parseHistory(new TextDecoder().decode(bytes), path);
}

export function parseHistory(text: string, path: string): Entry[] {
  const lines = text.trimEnd().split('\n');
  const entries: unknown[] = [];
  let isFormat1 = false;
  const refuse = (index: number, cause: string) => new InputError(`${path}:${index + 1}: ${cause}`);
  const NOT_A_HISTORY = "this is not an evictest history. Name a .jsonl file from a run's histories folder.";

  for (const [index, line] of lines.entries()) {
    let value: unknown;
    try {
      value = JSON.parse(line);
    } catch {
      if (line.trim() === '') continue;
      if (entries.length === 0) throw refuse(index, NOT_A_HISTORY);
      if (index === lines.length - 1) break;
      throw refuse(index, 'this line is not JSON, so the history is damaged.');
    }
    const { type, format } = (value ?? {}) as { type?: unknown; format?: unknown };
    if (entries.length === 0 && type !== 'start') throw refuse(index, NOT_A_HISTORY);
    if (entries.length > 0 && type === 'start')
      throw refuse(index, 'a second history begins here. Give each its own file.');
    if (type === 'start') isFormat1 = format === 1;
    if (type === 'start' && !isFormat1 && format !== HISTORY_FORMAT) {
      throw refuse(
        index,
        `this history has format ${JSON.stringify(format)}, and this evictest reads formats up to ${HISTORY_FORMAT}. Upgrade evictest.`,
      );
    }
    const flaw = flawOf(value, isFormat1 ? FORMAT_1_ENTRIES : ENTRIES);
    if (flaw) throw refuse(index, `this entry is damaged: ${flaw}.`);
    entries.push(value);
  }
  if (entries.length === 0) throw refuse(0, `the file is empty, so ${NOT_A_HISTORY}`);
  return isFormat1 ? upgradeHistory(entries as Format1Entry[]) : (entries as Entry[]);
}

/** A history may hold a million entries, so each schema is compiled, when its first entry is met. */
const compiled = new Map<z.ZodType, z.ZodType>();

/** What is wrong with a parsed line, if anything. Fields that the schema does not know may be anything. */
export function flawOf(value: unknown, schemas: Record<string, z.ZodType> = ENTRIES): string | undefined {
  const { type } = (value ?? {}) as { type?: unknown };
  const schema = typeof type === 'string' && Object.hasOwn(schemas, type) ? schemas[type] : undefined;
  if (!schema) return 'it has no known "type"';
  let quick = compiled.get(schema);
  if (!quick) compiled.set(schema, (quick = z.compile(schema)));
  if (z.validate(quick, value)) return undefined;
  return `its "${String(schema.safeParse(value).error?.issues[0]?.path[0])}" is missing or of the wrong type`;
}
