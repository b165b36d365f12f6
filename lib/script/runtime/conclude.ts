import { AsyncLocalStorage } from 'node:async_hooks';
import type { AssertionEntry } from '../../model/history/entry.js';
import type { ScenarioRuntime } from './runtime.js';

export type Conclusion = Omit<AssertionEntry, 'type' | 'at' | 'place'>;

/** A failed assertion that is already in the history. */
export class RecordedFailure extends Error {}

/** The file and line of the step that is being taken, or of a script's assertion. */
export const currentPlace = new AsyncLocalStorage<string | undefined>();

/** The user's script with the line, where an error's stack has it. */
export function placeIn(file: string | undefined, error: unknown): string | undefined {
  const name = file?.split('/').at(-1);
  const frame =
    name && error instanceof Error ? error.stack?.split('\n').find((line) => line.includes(`/${name}:`)) : undefined;
  const line = /:(\d+):\d+\)?$/.exec(frame ?? '')?.[1];
  return line && `${file ?? ''}:${line}`;
}

/** Records an assertion's outcome, and stops the script if it failed. */
export function conclude(runtime: ScenarioRuntime, conclusion: Conclusion): void {
  const { passed, subject, expected, observed } = conclusion;
  runtime.recording.record({ type: 'assertion', ...conclusion, place: currentPlace.getStore() });
  if (!passed) throw new RecordedFailure(`expected ${subject} ${expected}; ${observed}`);
}

/** How long the cluster has to reach a state, unless said. Real kubelets must also start and stop containers. */
export function convergeMs(runtime: ScenarioRuntime): number {
  return (runtime.hasRealNodes ? 20 : 4) * runtime.budgetMs;
}

export function timeToConverge(runtime: ScenarioRuntime, within?: string): () => number {
  return within === undefined ? runtime.allowForPods(convergeMs(runtime)) : runtime.allowAsWritten(within);
}
