import { Worker } from 'node:worker_threads';
import type { Cluster } from '../../cluster/cluster.js';
import type { KubeconfigChoice } from '../../kube/client/credentials.js';
import type { Settings } from '../../settings/settings.js';

export interface WatchdogOrders {
  /** For how long the main thread may be blocked. */
  limitMs: number;
  /** What to undo before the process is killed. A cluster that is thrown away needs nothing. */
  undo?: KubeconfigChoice & { run: string };
}

export const TICK_MS = 250;
/** A blocked run cannot see a signal, so it must act as if one had come: the nodes are to be restored within 10 s. */
const BLOCKED_MS = 6000;

/**
 * A script can block the main thread outside any loop of its own, and then no timeout or signal is handled.
 * A second thread watches for that, until `signal` fires.
 */
export function startWatchdog(
  { disposable, kubeconfig }: Cluster,
  run: string,
  { context, timeoutMs }: Settings,
  signal: AbortSignal,
): void {
  const orders: WatchdogOrders = disposable
    ? { limitMs: Math.max(timeoutMs, BLOCKED_MS) }
    : { limitMs: BLOCKED_MS, undo: { kubeconfig, context, run } };
  const ticks = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const timer = setInterval(() => Atomics.add(ticks, 0, 1), TICK_MS).unref();
  // It needs none of the loaders that Mocha may have been started with.
  const thread = new Worker(new URL('watchdog-thread.js', import.meta.url), {
    workerData: { ...orders, ticks },
    execArgv: [],
  });
  thread.unref();
  signal.addEventListener('abort', () => {
    clearInterval(timer);
    void thread.terminate();
  });
}
