import { AsyncLocalStorage } from 'node:async_hooks';

/** The run is being stopped by a signal. */
export class Interrupted extends Error {}

/** What stops the script that the current callback belongs to. */
export const scriptStops = new AsyncLocalStorage<AbortController>();

/** Ends the script whose stray callback or promise threw this. False if it was no script's. */
export function blameScript(error: unknown): boolean {
  const stop = scriptStops.getStore();
  stop?.abort(error);
  return stop !== undefined;
}
