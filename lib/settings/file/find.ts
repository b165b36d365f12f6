import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { InputError } from '../../support/input-error.js';
import type { SettingsFile } from './read.js';

export const USUAL_NAMES = ['evictest.yaml', 'evictest.yml'];

/** The file that `config` names, else the one in the working folder, if there is one. */
export function findSettingsFile(config?: string): SettingsFile | undefined {
  const [path, second] = config === undefined ? USUAL_NAMES.filter((name) => existsSync(name)) : [config];
  if (second) throw new InputError(`There are both ${USUAL_NAMES.join(' and ')}. Keep one, or choose with --config.`);
  if (path === undefined) return undefined;
  // Only a command that has a file pays for the parser and the validator. Mocha cannot await them as it loads a file.
  const { readSettingsFile } = createRequire(import.meta.url)('./read.js') as typeof import('./read.js');
  return readSettingsFile(path);
}
