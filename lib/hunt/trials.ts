import type { Result } from '../history/results.js';
import type { TestCluster } from '../run/cluster/test-cluster.js';
import { Gate } from '../run/scheduling/gate.js';
import type { Step } from '../scenario/steps/schema.js';
import { scenarioOf } from '../scenario/steps/to-scenario.js';

/**
 * A history is started only when another has got its nodes and its namespace. That takes a few round trips through
 * the API server and the controller, so a slow or busy cluster slows the hunt down instead of falling behind.
 */
const SETTING_UP_AT_ONCE = 2;

export interface TrialRun {
  id: string;
  steps: Step[];
  history: string;
  replay: string;
}

/** Runs lists of steps on one cluster, as many at once as it keeps up with. */
export class Trials {
  readonly #lanes: Gate;

  constructor(private readonly testCluster: TestCluster) {
    this.#lanes = new Gate(testCluster.cluster.workers ? 1 : SETTING_UP_AT_ONCE);
  }

  /** Waits for its turn. What it resolves with starts a history, or gives the turn up if given none. */
  async turn(): Promise<(trial?: TrialRun) => Promise<Result | undefined>> {
    const leave = await this.#lanes.enter(false, this.testCluster.signal);
    let left = false;
    const onStart = () => {
      if (!left) leave();
      left = true;
    };
    return async (trial) => {
      try {
        return trial && (await this.#attempt(trial, onStart));
      } finally {
        onStart();
      }
    };
  }

  #attempt({ id, steps, history, replay }: TrialRun, onStart: () => void): Promise<Result> {
    const { testCluster } = this;
    const scenario = scenarioOf(
      id,
      { head: { title: `${steps.length} generated steps` }, steps },
      testCluster.runEnv.settings,
    );
    return testCluster.attempt({
      scenario,
      history,
      start: { mode: 'hunt', suite: 'hunt', replay },
      evidence: false,
      onStart,
    });
  }
}
