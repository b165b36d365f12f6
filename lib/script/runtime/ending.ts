import type { PodLife } from '../../model/history/lives.js';

/** A state that was expected, and that was true at that time. */
export interface ExpectedState {
  check: string;
  /** For people: `Deployment web`. */
  subject: string;
  /** Checks it once more, but not of the workloads of the pods that are `leaving`. */
  holdAgain: (leaving: readonly PodLife[], signal: AbortSignal) => Promise<void>;
}

/** The states that were expected since the last step that acted or waited. If the scenario ends so, they must last. */
export class Ending {
  /** The last such step was a wait. */
  isAfterWait = false;
  #states: (ExpectedState & { leaving: PodLife[] })[] = [];

  tookStep(): void {
    [this.#states, this.isAfterWait] = [[], false];
  }

  waited(): void {
    [this.#states, this.isAfterWait] = [[], true];
  }

  /** It takes the place of the same check of the same subject, as when the pods are now to run on other nodes. */
  expected(state: ExpectedState): void {
    const others = this.#states.filter(({ check, subject }) => check !== state.check || subject !== state.subject);
    this.#states = [...others, { ...state, leaving: [] }];
  }

  /** An expectation has said that these pods leave, so those before it do not speak of their end. */
  expectedToLeave(pods: readonly PodLife[]): void {
    for (const state of this.#states) state.leaving = state.leaving.concat(pods);
  }

  /** What is to be checked when the evictions have settled. Later calls of the methods above do not change it. */
  close(): (signal: AbortSignal) => Promise<void> {
    const states = this.#states;
    this.tookStep();
    return async (signal) => {
      for (const { holdAgain, leaving } of states) await holdAgain(leaving, signal);
    };
  }
}
