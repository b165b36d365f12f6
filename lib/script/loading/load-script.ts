import { createJiti } from 'jiti';
import Mocha from 'mocha';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { clientNode } from '../../kube/client/typed-client.js';
import { unlessAborted } from '../../support/clock.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { startCollecting } from './collection.js';
import { withPathsFrom } from '../../cluster/flags/check-options.js';
import { guardLoops } from './loop-guard.js';
import type { Scenario } from '../scenario.js';
import { currentScript } from '../runtime/stopping.js';

/** A short --timeout is meant for the scenarios. Compiling a script on a busy machine can take longer. */
const SHORTEST_LOAD_LIMIT_MS = 20_000;

/** Gives up after `limitMs`, or as soon as nothing is left that could settle `loading`. Node would exit in silence then. */
async function unlessStuck(loading: Promise<unknown>, limitMs: number): Promise<void> {
  const stuck = new AbortController();
  const giveUp = () => stuck.abort(new Error('an await at its top level did not finish. Move it into a scenario.'));
  const timer = setTimeout(giveUp, limitMs).unref();
  process.once('beforeExit', giveUp);
  await unlessAborted(loading, stuck.signal).finally(() => {
    clearTimeout(timer);
    process.off('beforeExit', giveUp);
  });
}

/** Loads a user's TypeScript or JavaScript from any folder. Its `evictest` and its client-node are ours, installed there or not. */
export async function loadScript(file: string, timeoutMs: number): Promise<Scenario[]> {
  const entryPoint = 'evictest';
  const virtualModules = {
    evictest: (await import(entryPoint)) as unknown,
    get '@kubernetes/client-node'() {
      return clientNode();
    },
  };
  const jiti = createJiti(import.meta.url, {
    virtualModules,
    fsCache: false,
    tryNative: false,
    moduleCache: false,
    transformOptions: { babel: { plugins: [guardLoops] } },
  });
  // A scenario's file may be one of Mocha's. This defines `describe` and `it` for it, and is never run.
  const [mocha, globals] = [new Mocha(), {}];
  mocha.suite.emit('pre-require', globals, file, mocha);
  Object.assign(globalThis, globals);
  const stop = startCollecting();
  try {
    const source = await readFile(file, 'utf8');
    const load = async () =>
      await jiti.evalModule(source, { filename: resolve(file), async: true, forceTranspile: true });
    await unlessStuck(currentScript.run({ stop: () => false }, load), Math.max(timeoutMs, SHORTEST_LOAD_LIMIT_MS));
  } catch (error) {
    stop();
    throw new InputError(`${file} does not load: ${messageOf(error).split('\nRequire stack')[0] ?? ''}`);
  } finally {
    for (const name of Object.keys(globals)) Reflect.deleteProperty(globalThis, name);
  }
  const scenarios = stop();
  if (scenarios.length === 0)
    throw new InputError(`${file} defines no scenario. Call scenario(id, options, script) from 'evictest' in it.`);
  if (mocha.suite.total() > 0)
    console.error(`${file} also has Mocha tests. Only its scenarios are run, and none of its hooks.`);
  try {
    return scenarios.map((one) => ({ ...one, needs: withPathsFrom(file, one.needs), file, isUsersCode: true }));
  } catch (error) {
    throw new InputError(`${file}: ${messageOf(error)}`);
  }
}
