import { accessSync, constants, mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, messageOf } from '../support/input-error.js';

/** Made, and found writable, before any cluster starts. */
export function makeOutputFolder(out?: string): string {
  const named = [out, process.env.ARTIFACTS, process.env.ARTIFACT_DIR].find(Boolean);
  try {
    mkdirSync(named ?? 'reports', { recursive: true });
    const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '');
    const folder = named ?? mkdtempSync(join('reports', `${stamp}-`));
    accessSync(folder, constants.W_OK);
    return folder;
  } catch (error) {
    throw new InputError(
      `Cannot write to ${named ?? 'reports'}: ${messageOf(error)}. Choose another folder with --out.`,
    );
  }
}

/** Names history files so that no two collide, whatever characters their ids have and however a disk folds case. */
export class HistoryNames {
  readonly #taken = new Set<string>();

  next(stem: string): string {
    const safe = stem
      .replace(/[^\w.@+-]+/g, '_')
      .replace(/^\./, '_')
      .slice(0, 150);
    let name = safe;
    for (let count = 2; this.#taken.has(name.toLowerCase()); count += 1) name = `${safe}~${count}`;
    this.#taken.add(name.toLowerCase());
    return `histories/${name}.jsonl`;
  }
}
