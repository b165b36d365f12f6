/** A disturbance of one workload, by a name that is the same in every attempt. */
export type Meeting = string;

/**
 * What the attempts at one step file have met so far. Each is aimed at what is still open. The scheduler decides where
 * the pods are, so an attempt may be unable to meet anything new. It is then given up, and the pods are placed again.
 */
export class Coverage {
  /** What the attempt that is under way has met and missed. */
  attempt = { met: new Set<Meeting>(), missed: new Set<Meeting>() };
  readonly #met = new Set<Meeting>();
  /** How often the pods were placed again, in vain, for each. */
  readonly #tries = new Map<Meeting, number>();

  begin(): void {
    this.attempt = { met: new Set(), missed: new Set() };
  }

  /** The attempt has a verdict of its own, so what it met is settled. */
  keep(): void {
    for (const meeting of this.attempt.met) this.#met.add(meeting);
  }

  /** The attempt met nothing new. */
  discard(): void {
    for (const meeting of this.attempt.missed) this.#tries.set(meeting, this.triesFor(meeting) + 1);
  }

  isMet(meeting: Meeting): boolean {
    return this.#met.has(meeting);
  }

  triesFor(meeting: Meeting): number {
    return this.#tries.get(meeting) ?? 0;
  }
}
