import type { AssertionEntry } from '../../model/entry.js';
import type { Stage } from '../stage.js';

export type Conclusion = Omit<AssertionEntry, 'type' | 'at'>;

/** A failed assertion that is already in the history. */
export class RecordedFailure extends Error {}

/** Records an assertion's outcome, and stops the script if it failed. */
export function conclude(stage: Stage, conclusion: Conclusion): void {
  const { passed, subject, expected, observed } = conclusion;
  stage.setting.recording.record({ type: 'assertion', ...conclusion });
  if (!passed) throw new RecordedFailure(`expected ${subject} ${expected}; ${observed}`);
}

/** How long the cluster has to reach a state. Real kubelets must also start and stop containers. */
export function timeToConverge(stage: Stage, within?: string): () => number {
  const real = stage.setting.nodes.some(({ simulated }) => !simulated);
  return stage.allow(within === undefined ? (real ? 20 : 4) * stage.budgetMs : stage.ms(within));
}
