import type { PodLife } from '../history/lives.js';

/**
 * Leaves out the pods that have succeeded by themselves, as those of an install hook or a CronJob have. A step that
 * names many pods does not mean them, unless there are no others.
 */
export function withoutCompleted(pods: PodLife[]): PodLife[] {
  const others = pods.filter(
    ({ phase, phaseWhenDeleted = phase, finishedByUsAt }) =>
      phaseWhenDeleted !== 'Succeeded' || finishedByUsAt !== undefined,
  );
  return others.length > 0 ? others : pods;
}
