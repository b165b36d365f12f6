import pRetry from 'p-retry';
import { unlessAborted } from '../support/clock.js';
import { InputError, messageOf } from '../support/input-error.js';

/** Tries `probe` until it stops throwing. */
export async function untilReady<T>(
  what: string,
  seconds: number,
  signal: AbortSignal,
  probe: () => Promise<T>,
  everyMs = 50,
): Promise<T> {
  const settings = { retries: Infinity, factor: 1, minTimeout: everyMs, maxRetryTime: seconds * 1000, signal };
  try {
    return await unlessAborted(pRetry(probe, settings), signal);
  } catch (error) {
    signal.throwIfAborted();
    throw new InputError(`${what} was not ready in ${seconds} s: ${messageOf(error)}`);
  }
}
