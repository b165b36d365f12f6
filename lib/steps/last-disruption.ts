import { isDisruption } from '../script/runtime/is-disruption.js';
import type { Moment, ScenarioRuntime } from '../script/runtime/runtime.js';

/** The last step that was a taint, a drain, an eviction or a node failure. Such steps in a row count as one. */
export class LastDisruption {
  moment?: Moment;
  /** What has been expected since, as long as nothing but expectations has followed it. */
  #expected?: Set<string>;

  constructor(private readonly runtime: ScenarioRuntime) {}

  /** Takes a step that is not an expectation. What it writes tells whether it is a disruption, unless an operator carries that out. */
  async during(take: () => Promise<unknown> | undefined, byOperator = false): Promise<void> {
    const { actionEntries } = this.runtime.timeline;
    const [written, continued] = [actionEntries.length, this.#expected?.size === 0 ? this.moment : undefined];
    await take();
    const first = actionEntries.slice(written).find((action) => byOperator || isDisruption(action));
    if (first) this.moment = { from: continued?.from ?? first.at, to: this.runtime.now() };
    this.#expected = first && new Set();
  }

  /** Notes an expectation, and answers whether it is the first word on this subject since the disruption. */
  isFirstAbout(subject: string): boolean {
    const isFirst = this.#expected?.has(subject) === false;
    this.#expected?.add(subject);
    return isFirst;
  }
}
