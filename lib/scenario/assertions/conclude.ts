import type { AssertionEntry } from '../../model/history/entry.js';
import type { ScenarioRuntime } from '../runtime.js';

export type Conclusion = Omit<AssertionEntry, 'type' | 'at'>;

/** A failed assertion that is already in the history. */
export class RecordedFailure extends Error {}

/** Records an assertion's outcome, and stops the script if it failed. */
export function conclude(runtime: ScenarioRuntime, conclusion: Conclusion): void {
  const { passed, subject, expected, observed } = conclusion;
  runtime.recording.record({ type: 'assertion', ...conclusion });
  if (!passed) throw new RecordedFailure(`expected ${subject} ${expected}; ${observed}`);
}

/** How long the cluster has to reach a state. Real kubelets must also start and stop containers. */
export function timeToConverge(runtime: ScenarioRuntime, within?: string): () => number {
  return runtime.allow(within === undefined ? (runtime.hasRealNodes ? 20 : 4) * runtime.budgetMs : runtime.ms(within));
}
