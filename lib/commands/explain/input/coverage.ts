import type { Span } from '../../../model/history/span.js';
import { countUntil } from '../../../support/bisect.js';
import type { AuditSource } from './records.js';

export const SILENCE_MS = 10_000;
/** Shorter pauses between two entries are not measured. */
const STRETCH_MS = 1000;

/** The time that a log covers. Its entries may come in any order: GKE's come with the newest first. */
export class Coverage {
  /** The first and the last entry of each second. */
  readonly #stretches = new Map<number, Span>();
  /** The entries on each side of a damaged place. */
  readonly #losses: { before?: number; after?: number }[] = [];
  #first?: number;
  #last?: number;

  saw(at: number): void {
    const key = Math.floor(at / STRETCH_MS);
    const stretch = this.#stretches.get(key);
    if (!stretch) this.#stretches.set(key, { from: at, to: at });
    else if (at > stretch.to) stretch.to = at;
    else if (at < stretch.from) stretch.from = at;
    const loss = this.#losses.at(-1);
    if (loss) loss.after ??= at;
    this.#first ??= at;
    this.#last = at;
  }

  /** Entries are missing between the last one and the next. */
  lost(): void {
    const loss = this.#losses.at(-1);
    if (!loss || loss.after !== undefined) this.#losses.push({ before: this.#last });
  }

  summary(): Pick<AuditSource, 'covers' | 'silences' | 'losses'> {
    const { covers, pauses } = this.#inOrder();
    const onwards = (this.#last ?? 0) < (this.#first ?? 0) ? -Infinity : Infinity;
    return {
      covers,
      silences: pauses.filter((pause) => lengthOf(pause) > SILENCE_MS),
      losses: this.#losses.map(({ before = -onwards, after = onwards }) => ({
        from: Math.min(before, after),
        to: Math.max(before, after),
      })),
    };
  }

  /**
   * A server that is frozen dates the waiting requests when it wakes, so none of them looks slow. Its log only falls
   * silent. `routine` has the entries that come by themselves, such as renewals of Leases. A silence is taken for a
   * stall if those went on after it, and were steady before it: with no pause for half its length, or with only short
   * pauses for twice its length.
   */
  standstills(routine: Coverage): Span[] {
    const { covers, pauses: breaks } = routine.#inOrder();
    const firstAfter = (at: number) => countUntil(breaks, ({ to }) => to > at);
    return this.#inOrder().pauses.filter((pause) => {
      const [ms, index] = [lengthOf(pause), firstAfter(pause.from)];
      const own = breaks[index];
      if (!own || !covers || ms <= 2 * STRETCH_MS || lengthOf(own) > 2 * ms) return false;
      if (own.from - (breaks[index - 1]?.to ?? covers.from) >= ms / 2) return true;
      const earlier = breaks.slice(firstAfter(own.from - 2 * ms), index);
      return own.from - 2 * ms >= covers.from && earlier.every((one) => lengthOf(one) < ms / 2);
    });
  }

  #inOrder(): { covers?: Span; pauses: Span[] } {
    const stretches = [...this.#stretches.values()].sort((a, b) => a.from - b.from);
    const [first, last] = [stretches[0], stretches.at(-1)];
    const pauses = stretches
      .map(({ to }, index) => ({ from: to, to: stretches[index + 1]?.from ?? to }))
      .filter((pause) => lengthOf(pause) > STRETCH_MS);
    return { covers: first && last && { from: first.from, to: last.to }, pauses };
  }
}

function lengthOf({ from, to }: Span): number {
  return to - from;
}
