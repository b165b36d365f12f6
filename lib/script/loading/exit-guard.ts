import { syncBuiltinESMExports } from 'node:module';
import { InputError } from '../../support/input-error.js';
import { blameScript, currentScript } from '../runtime/stopping.js';

let stopRun: ((error: Error) => void) | undefined;

/** While a run has something to undo, a `process.exit()` that is no script's stops it through this. */
export function onExitCall(listener: typeof stopRun): void {
  stopRun = listener;
}

/** Call it before any script loads, as one may keep its own reference. Outside a script or a run, it changes nothing. */
export function guardProcessExit(): void {
  const exit = process.exit.bind(process);
  process.exit = (...args) => {
    if (!currentScript.getStore() && !stopRun) return exit(...args);
    const error = new InputError(
      'A script may not call process.exit(), which would leave its changes on the cluster. Return, throw, or call t.skip().',
    );
    // Told first, because the script may catch what is thrown.
    if (!blameScript(error)) stopRun?.(error);
    throw error;
  };
  syncBuiltinESMExports();
}
