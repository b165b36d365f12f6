import type { Result } from '../../history/results.js';
import type { TestCluster } from '../../run/cluster/test-cluster.js';
import { Gate } from '../../run/scheduling/gate.js';
import { InputError } from '../../support/input-error.js';

// How both kinds of hunt start their histories, show their progress, and give up.

export const RUNS_FOR_A_RATE = 5;
const SETTING_UP_AT_ONCE = 2;
/** With so many in a row, the fault is the cluster's or the flags', and the next would fare no better. */
const MOST_ERRORS_IN_A_ROW = 20;

/**
 * A history is started only when another has got its nodes and its namespace. That takes a few round trips through
 * the API server and the controller, so a slow or busy cluster slows the hunt down instead of falling behind.
 */
export class StartTurns {
  readonly #gate: Gate;

  constructor(private readonly testCluster: Pick<TestCluster, 'cluster' | 'signal'>) {
    this.#gate = new Gate(testCluster.cluster.workers ? 1 : SETTING_UP_AT_ONCE);
  }

  /** Waits for a turn. What it resolves with ends that turn, and may be called again. */
  async next(): Promise<() => void> {
    let leave: (() => void) | undefined = await this.#gate.enter(false, this.testCluster.signal);
    return () => {
      leave?.();
      leave = undefined;
    };
  }
}

/** What it returns is given each result, and throws if too many in a row are errors. */
export function refusingErrors(): (result: Result) => void {
  let inARow = 0;
  return ({ verdict, reason }) => {
    inARow = verdict === 'error' ? inARow + 1 : 0;
    if (inARow >= MOST_ERRORS_IN_A_ROW)
      throw new InputError(`${MOST_ERRORS_IN_A_ROW} histories in a row ended in an error. The last: ${reason ?? ''}`);
  };
}

export async function showing(show: () => void, work: Promise<void>): Promise<void> {
  const timer = setInterval(show, 1000);
  await work.finally(() => clearInterval(timer));
}
