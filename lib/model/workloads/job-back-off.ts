import type { PodLife, WorkloadLife } from '../history/lives.js';

export const BACK_OFF_MS = { first: 10_000, longest: 600_000 };

/** A Job counts a pod as failed also if it is deleted before it has succeeded. */
export function failedAt({
  phase,
  phaseWhenDeleted = phase,
  deletedAt = Infinity,
  endedAt = Infinity,
}: PodLife): number {
  return phaseWhenDeleted === 'Succeeded' ? Infinity : Math.min(deletedAt, endedAt);
}

/** When the back-off ends that follows from the failures up to a time. It doubles with each since the last success. */
export function backOffEndOf({ pods }: WorkloadLife, until: number): number {
  const endOf = ({ endedAt, deletedAt = -Infinity }: PodLife) => endedAt ?? deletedAt;
  const failed = pods.filter((pod) => failedAt(pod) <= until);
  const lastFailureAt = Math.max(...failed.map(endOf));
  const lastSuccessAt = Math.max(
    ...pods.map((pod) => (failedAt(pod) === Infinity && endOf(pod) < lastFailureAt ? endOf(pod) : -Infinity)),
  );
  const inARow = failed.filter((pod) => endOf(pod) > lastSuccessAt).length;
  return lastFailureAt + Math.min(BACK_OFF_MS.first * 2 ** (inARow - 1), BACK_OFF_MS.longest);
}
