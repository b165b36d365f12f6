import type { Result } from '../../history/results.js';
import type { Job } from '../../run/attempt/attempt.js';
import type { TestCluster } from '../../run/cluster/test-cluster.js';
import type { Step } from '../../steps/schema.js';
import type { StepList } from '../../steps/step-runner.js';
import { scenarioOf } from '../../steps/to-scenario.js';
import { StartTurns } from './pace.js';
import { isFeltByAll, SharedFaults } from './shared-faults.js';
import type { HuntTarget } from './target.js';
import { compile } from '../../steps/operation.js';

export interface TrialRun {
  id: string;
  steps: Step[];
  history: string;
  replay: string;
}

/** Runs lists of steps on one cluster, as many at once as it keeps up with. */
export class Trials {
  readonly #turns: StartTurns;
  readonly #sharedFaults: SharedFaults;

  constructor(
    private readonly testCluster: TestCluster,
    private readonly target: Pick<HuntTarget, 'needs'>,
  ) {
    this.#turns = new StartTurns(testCluster);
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
    const onStart = await this.#turns.next();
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
