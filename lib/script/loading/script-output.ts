import { currentScript } from '../runtime/stopping.js';

/** From now on, what a script prints goes to standard error, so that standard output is left to a reporter. */
export function divertScriptOutput(): void {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = (...args: unknown[]) => {
    const given = args as Parameters<typeof write>;
    return currentScript.getStore() ? process.stderr.write(...given) : write(...given);
  };
}
