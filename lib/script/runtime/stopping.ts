import { AsyncLocalStorage } from 'node:async_hooks';

/** The run is being stopped by a signal. */
export class Interrupted extends Error {}

/** Ends the script as `skipped`. */
export class Skip extends Error {}

/** What code that has no `t` at hand can tell the script that it belongs to. */
export interface RunningScript {
  /** Ends it with this error. False if it is too late for that, so that the whole run must take the error. */
  stop: (error: unknown) => boolean;
  /** One of chai's own assertions has held. */
  onAssertionHeld?: () => void;
  file?: string;
}

/** The script that the current callback belongs to. */
export const currentScript = new AsyncLocalStorage<RunningScript>();

/** Ends the script whose stray callback or promise threw this. False if no script can take it. */
export function blameScript(error: unknown): boolean {
  return currentScript.getStore()?.stop(error) ?? false;
}
