import { readFileSync, statSync } from 'node:fs';
import { type Entry, HISTORY_FORMAT } from '../model/history/entry.js';
import { InputError, messageOf } from '../support/input-error.js';
import { flawOf } from './entry-shape.js';
import { upgradeHistory } from './upgrade.js';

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
  const entries: Entry[] = [];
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
    if (type === 'start' && format !== HISTORY_FORMAT) {
      throw refuse(
        index,
        `this history has format ${JSON.stringify(format)}, and this evictest reads format ${HISTORY_FORMAT}. Upgrade evictest.`,
      );
    }
    const flaw = flawOf(value);
    if (flaw) throw refuse(index, `this entry is damaged: ${flaw}.`);
    entries.push(value as Entry);
  }
  if (entries.length === 0) throw refuse(0, `the file is empty, so ${NOT_A_HISTORY}`);
  return upgradeHistory(entries);
}
