import { createJiti } from 'jiti';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError, messageOf } from '../support/input-error.js';
import { startCollecting } from './collection.js';
import type { Scenario } from './scenario.js';
import { currentScript } from './stopping.js';

/** Loads a user's TypeScript or JavaScript from any folder. Its `evictest` is this one, installed there or not. */
export async function loadScript(file: string): Promise<Scenario[]> {
  const entryPoint = 'evictest';
  const virtualModules = { evictest: (await import(entryPoint)) as unknown };
  const jiti = createJiti(import.meta.url, { virtualModules, fsCache: false, tryNative: false, moduleCache: false });
  const stop = startCollecting();
  try {
    const source = await readFile(file, 'utf8');
    const load = async () =>
      await jiti.evalModule(source, { filename: resolve(file), async: true, forceTranspile: true });
    await currentScript.run({ stop: () => false }, load);
  } catch (error) {
    stop();
    throw new InputError(`${file} does not load: ${messageOf(error).split('\nRequire stack')[0] ?? ''}`);
  }
  const scenarios = stop();
  if (scenarios.length === 0)
    throw new InputError(`${file} defines no scenario. Call scenario(id, options, script) from 'evictest' in it.`);
  return scenarios.map((scenario) => ({ ...scenario, file }));
}
