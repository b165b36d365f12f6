import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FOUND_BY_A_REHEARSAL } from '../../../report/own-files.js';
import { printable } from '../../../report/printable.js';
import { cannotWrite } from '../../../support/input-error.js';

/** Writes YAML below a comment, under a name that is free, and answers with its path from the run's folder. */
export function save(folder: string, below: 'findings' | 'fixes', name: string, comment: string, yaml: string): string {
  const stem = `${below}/${name
    .toLowerCase()
    .replace(/[^\w.-]+/g, '-')
    .slice(-200)}`;
  let path = `${stem}.yaml`;
  for (let count = 2; existsSync(join(folder, path)); count += 1) path = `${stem}-${count}.yaml`;
  try {
    mkdirSync(join(folder, below), { recursive: true });
    writeFileSync(join(folder, path), `${FOUND_BY_A_REHEARSAL} ${printable(comment)}\n\n${yaml}`, { flag: 'wx' });
  } catch (error) {
    throw cannotWrite(join(folder, path), error);
  }
  return path;
}
