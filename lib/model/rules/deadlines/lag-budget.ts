import { delayOf, type PodLife } from '../../history/lives.js';
import { type Span, union } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';

/** The lag budget, on a clock that stands still while the controller is held up. */
export class LagBudget {
  private constructor(
    readonly budgetMs: number,
    private readonly delays: readonly Span[],
  ) {}

  /** The rule itself: the budget, and the delays that the harness injected. */
  static strict(timeline: Timeline, _pod?: PodLife): LagBudget {
    return new LagBudget(timeline.start.lagBudgetMs, union(injected(timeline)));
  }

  /** With measured stalls too. What is wrong only by the strict rule is inconclusive. */
  static lenient(timeline: Timeline, _pod?: PodLife): LagBudget {
    const stalls = timeline.stalls.map(({ from, at }) => ({ from, to: at }));
    return new LagBudget(timeline.start.lagBudgetMs, union([...injected(timeline), ...stalls]));
  }

  /** For a pod that must wait its turn in the controller's queue. */
  plus(queueMs: number): LagBudget {
    return queueMs === 0 ? this : new LagBudget(this.budgetMs + queueMs, this.delays);
  }

  /** By when the cluster must have reacted to something that happened at `at`. */
  reactBy(at: number, budgetMs = this.budgetMs): number {
    let end = at + budgetMs;
    for (let index = this.#firstEndingAfter(at); ; index += 1) {
      const delay = this.delays[index];
      if (!delay || delay.from > end) return end;
      end += delay.to - Math.max(delay.from, at);
    }
  }

  /** The last moment for an eviction due at `due`, by a timer set at `set`. A delay at either moment counts. */
  windowOf(set: Span, due: Span): Span {
    const lead = this.reactBy(set.to) - set.to - this.budgetMs;
    return { from: due.from, to: this.reactBy(due.to + lead) };
  }

  #firstEndingAfter(at: number): number {
    let [low, high] = [0, this.delays.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.delays[middle]?.to ?? Infinity) > at) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

function injected(timeline: Timeline): Span[] {
  return [...timeline.faults.values()].flatMap((fault) => delayOf(fault, timeline.now) ?? []);
}
