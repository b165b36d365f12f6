import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Entry } from '../model/history/entry.js';
import { cannotWrite } from '../support/input-error.js';

/** Writes each entry as it happens, so that a killed run leaves all that it saw. */
export class HistoryFile {
  readonly #descriptor: number;

  constructor(readonly path: string) {
    this.#descriptor = this.#guard(() => {
      mkdirSync(dirname(path), { recursive: true });
      return openSync(path, 'w');
    });
  }

  append(entry: Entry): void {
    this.#guard(() => appendFileSync(this.#descriptor, `${JSON.stringify(entry)}\n`));
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #guard<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      throw cannotWrite(this.path, error);
    }
  }
}
