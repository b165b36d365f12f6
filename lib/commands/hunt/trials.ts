import type { Result } from '../../history/results.js';
import type { Job } from '../../run/attempt/attempt.js';
import type { TestCluster } from '../../run/cluster/test-cluster.js';
import { Gate } from '../../run/scheduling/gate.js';
import type { Step } from '../../steps/schema.js';
import type { StepList } from '../../steps/step-runner.js';
import { scenarioOf } from '../../steps/to-scenario.js';
import { isFeltByAll, SharedFaults } from './shared-faults.js';
import type { HuntTarget } from './target.js';
import { compile } from '../../steps/operation.js';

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
  readonly #sharedFaults: SharedFaults;

  constructor(
    private readonly testCluster: TestCluster,
    private readonly target: Pick<HuntTarget, 'needs'>,
  ) {
    this.#lanes = new Gate(testCluster.cluster.workers ? 1 : SETTING_UP_AT_ONCE);
    this.#sharedFaults = new SharedFaults(testCluster);
  }

  /** Whether these steps are best started at the same time as others like them. Real nodes are too few for that. */
  sharesAFault(steps: readonly Step[]): boolean {
    return !this.testCluster.cluster.workers && steps.some(isFeltByAll);
  }

  /** Waits until these steps have their turn. What it resolves with starts their history, or gives the turn up if given none. */
  async turn(steps: readonly Step[]): Promise<(trial?: TrialRun) => Promise<Result | undefined>> {
    const { testCluster } = this;
    if (this.sharesAFault(steps)) {
      testCluster.signal.throwIfAborted();
      return async (trial) => trial && this.#sharedFaults.attempt(steps, (hook) => this.#jobOf(trial, hook));
    }
    const leave = await this.#lanes.enter(false, testCluster.signal);
    let left = false;
    const onStart = () => {
      if (!left) leave();
      left = true;
    };
    return async (trial) => {
      try {
        return trial && (await testCluster.attempt({ ...this.#jobOf(trial), onStart }));
      } finally {
        onStart();
      }
    };
  }

  #jobOf({ id, steps, history, replay }: TrialRun, beforeStep?: StepList['beforeStep']): Job {
    const head = { title: `${steps.length} generated steps`, needs: this.target.needs };
    const scenario = scenarioOf(
      id,
      { head, operations: steps.map(compile), beforeStep, mayTaintUnusedDevices: true },
      this.testCluster.runEnv.settings,
    );
    return { scenario, history, start: { mode: 'hunt', suite: 'hunt', replay }, evidence: false, together: true };
  }
}
