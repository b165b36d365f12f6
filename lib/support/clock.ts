import { setTimeout } from 'node:timers/promises';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The one clock. It is monotonic, so a stepped wall clock changes nothing. */
export function now(): number {
  return performance.now();
}

export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  // A timer counts from the start of the loop's turn, and so can fire a little early.
  for (const end = now() + ms; now() < end;) {
    await setTimeout(Math.min(end - now(), LONGEST_TIMER_MS), undefined, { signal }).catch(() =>
      signal?.throwIfAborted(),
    );
  }
}

/** Stops waiting for `work` when the signal fires. The work itself goes on. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  let stop = (): void => undefined;
  const aborted = new Promise<never>((_, reject) => {
    stop = () => reject(signal.reason as Error);
  });
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  try {
    return await Promise.race([aborted, work]);
  } finally {
    signal.removeEventListener('abort', stop);
  }
}
