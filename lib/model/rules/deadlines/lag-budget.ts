import type { Delays } from '../../history/delays.js';
import type { PodLife } from '../../history/lives.js';
import type { Span } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import type { Evictor, Work } from './evictor.js';

/** The time that an evictor has to react, for one pod. */
export class LagBudget {
  private constructor(
    readonly budgetMs: number,
    /** How long the pod may wait for its turn among the pods that fell due with it. */
    readonly backlogMs: number,
    private readonly seeing: Delays,
    private readonly deleting: Delays,
    private readonly pollMs: number,
  ) {}

  /** Each fault counts only for the work that it can delay for this pod. */
  static of(evictor: Evictor, pod: PodLife, timeline: Timeline, stalls: Delays, backlogMs = 0): LagBudget {
    const delaysOf = (work: Work) => evictor.delaysOf(work, pod, timeline, stalls);
    const pollMs = evictor.pollMsFor?.(pod) ?? 0;
    return new LagBudget(timeline.start.lagBudgetMs, backlogMs, delaysOf('seeing'), delaysOf('deleting'), pollMs);
  }

  /** The same, if nothing held the evictor up in that time. */
  without(span: Span): LagBudget {
    const { budgetMs, backlogMs, seeing, deleting, pollMs } = this;
    return new LagBudget(budgetMs, backlogMs, seeing.without(span), deleting.without(span), pollMs);
  }

  /** By when the evictor must have seen a change that happened at `at`. */
  seenBy(at: number): number {
    return this.seeing.after(at, this.budgetMs + this.pollMs);
  }

  /** When an eviction may be seen that is due at `due`, by a timer that was set for a change at `set`. */
  windowOf(set: Span, due: Span): Span {
    const setLateByMs = this.seenBy(set.to) - set.to - this.budgetMs;
    // One poll starts a timer, and another finds that it has ended.
    const secondPollMs = due.to > set.to ? this.pollMs : 0;
    return { from: due.from, to: this.deletedBy(due.to + setLateByMs + secondPollMs) };
  }

  /** By when a pod must have been deleted whose timer ends at `at`. */
  deletedBy(at: number): number {
    return this.deleting.after(at, this.budgetMs + this.backlogMs);
  }
}
