import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { startCollecting } from './collection.js';
import type { Scenario } from '../scenario.js';

export const SUITES = ['core', 'races', 'devices', 'nightly', 'scale'];

const FOLDER = fileURLToPath(new URL('../../../scenarios', import.meta.url));
let loaded: Scenario[] | undefined;

/** The scenarios that ship with evictest. Loaded without `await`, so that a Mocha file can list them as it loads. */
export function catalogue(): Scenario[] {
  if (loaded) return loaded;
  const [load, stop] = [createRequire(import.meta.url), startCollecting()];
  try {
    const files = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'));
    for (const file of files.sort()) load(join(FOLDER, file));
  } finally {
    loaded = stop();
  }
  return loaded;
}

/** `scale` measures throughput and takes minutes of a whole machine, so the nightly run leaves it out. */
export function suitesOf({ suite }: Scenario): string[] {
  return suite === 'scale' ? [suite] : [...(suite ? [suite] : []), 'nightly'];
}

export function suiteNamed(name: string): Scenario[] {
  if (!SUITES.includes(name))
    throw new InputError(
      `There is no suite "${name}".${didYouMean(name, SUITES)} The suites are ${SUITES.join(', ')}.`,
    );
  return catalogue().flatMap((one) => (suitesOf(one).includes(name) ? { ...one, isFromSuite: true } : []));
}
