import { appendFileSync, closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Entry } from '../model/history/entry.js';
import { cannotWrite } from '../support/input-error.js';

export function holdsARun(folder: string): boolean {
  return ['results.json', 'histories'].some((name) => existsSync(join(folder, name)));
}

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
