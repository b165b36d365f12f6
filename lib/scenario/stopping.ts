import { AsyncLocalStorage } from 'node:async_hooks';

/** The run is being stopped by a signal. */
export class Interrupted extends Error {}

/** What code that has no `t` at hand can tell the script that it belongs to. */
export interface RunningScript {
  /** Ends it with this error. */
  stop: (error: unknown) => void;
  /** One of chai's own assertions has held. */
  onAssertionHeld: () => void;
}

/** The script that the current callback belongs to. */
export const currentScript = new AsyncLocalStorage<RunningScript>();

/** Ends the script whose stray callback or promise threw this. False if it was no script's. */
export function blameScript(error: unknown): boolean {
  const script = currentScript.getStore();
  script?.stop(error);
  return script !== undefined;
}
