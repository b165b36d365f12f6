import { countUntil } from '../../support/bisect.js';
import type { FaultLife } from './lives.js';
import { type Span, union } from './span.js';
import type { Timeline } from './timeline.js';

/** Each pod asks at each change, and a busy machine has hundreds of stalls. Their list changes only with a new last one. */
const measured = new WeakMap<Timeline['stalls'], { last?: object; delays: Delays }>();

/** A clock that stands still while something is held up. */
export class Delays {
  static readonly NONE = new Delays([]);

  /** The same, and other people's backlogs. Those hold up the controller's deletions, and nothing that it sees. */
  readonly withBacklogs: Delays;

  private constructor(
    private readonly spans: readonly Span[],
    backlogs: readonly Span[] = [],
  ) {
    this.withBacklogs = this.with(backlogs);
  }

  /** The hold-ups that the harness measured. */
  static ofStalls({ stalls }: Timeline): Delays {
    const [known, last] = [measured.get(stalls), stalls.at(-1)];
    if (known && known.last === last) return known.delays;
    const spans = (backlog: boolean) =>
      stalls.filter(({ source }) => (source === 'backlog') === backlog).map(({ from, at }) => ({ from, to: at }));
    const delays = new Delays(union(spans(false)), spans(true));
    measured.set(stalls, { last, delays });
    return delays;
  }

  withoutBacklogs(): Delays {
    return new Delays(this.spans);
  }

  with(added: readonly Span[]): Delays {
    return added.length === 0 ? this : new Delays(union([...this.spans, ...added]));
  }

  without({ from, to }: Span): Delays {
    const parts = this.spans.flatMap((span) => [
      { from: span.from, to: Math.min(span.to, from) },
      { from: Math.max(span.from, to), to: span.to },
    ]);
    return new Delays(parts.filter((part) => part.from < part.to));
  }

  /** These, and the faults that `counts` picks. A hold on a call delays nothing until the call comes. */
  withFaults({ faults, now }: Timeline, counts: (fault: FaultLife) => boolean): Delays {
    const added: Span[] = [];
    for (const fault of faults.values()) {
      if (fault.firedAt !== undefined && counts(fault)) added.push({ from: fault.firedAt, to: fault.endedAt ?? now });
    }
    return this.with(added);
  }

  /** When `ms` have passed on this clock since `at`. */
  after(at: number, ms: number): number {
    let end = at + ms;
    for (let index = this.#firstEndingAfter(at); ; index += 1) {
      const delay = this.spans[index];
      if (!delay || delay.from > end) return end;
      end += delay.to - Math.max(delay.from, at);
    }
  }

  /** When it was `ms` before `at` on this clock. */
  before(at: number, ms: number): number {
    let start = at - ms;
    for (let index = this.#firstEndingAfter(at); index >= 0; index -= 1) {
      const delay = this.spans[index];
      if (!delay || delay.from >= at) continue;
      if (delay.to < start) break;
      start -= Math.min(delay.to, at) - delay.from;
    }
    return start;
  }

  #firstEndingAfter(at: number): number {
    return countUntil(this.spans, ({ to }) => to > at);
  }
}
