import type { FaultKind } from '../model/entry.js';
import type { FaultLife } from '../model/lives.js';
import { settledAt } from '../model/settling.js';
import type { Stage } from './stage.js';

/** Ends the script quietly. The judge then finds either a violation or a fault that never fired. */
export class FaultNeverFired extends Error {}

/** A fault that is armed, until it is released or the script ends. */
export class Fault {
  readonly #stage: Stage;
  readonly #record: (state: 'armed' | 'fired' | 'ended') => void;
  readonly #life: FaultLife;
  readonly #lengthMs?: number;
  #timer?: NodeJS.Timeout;
  #resolve = (): void => undefined;
  /** @internal Resolves at the release. */
  readonly released = new Promise<void>((resolve) => (this.#resolve = resolve));
  /** @internal */
  onRelease?: () => void;

  /** @internal With a length, it releases itself that long after it fires. */
  constructor(stage: Stage, fault: FaultKind, target: string, lengthMs?: number) {
    stage.signal.throwIfAborted();
    const id = stage.nextId();
    [this.#stage, this.#lengthMs] = [stage, lengthMs];
    this.#record = (state) => void stage.setting.recording.record({ type: 'fault', id, fault, state, target });
    this.#record('armed');
    this.#life = stage.timeline.faults.get(id) ?? { kind: fault, target, armedAt: 0 };
    stage.faults.push(this);
  }

  /** @internal */
  fire(): void {
    if (this.#life.firedAt !== undefined || this.#life.endedAt !== undefined) return;
    this.#record('fired');
    if (this.#lengthMs !== undefined) this.#timer = setTimeout(() => this.release(), this.#lengthMs);
  }

  /** Lets go of whatever it holds, and disarms it. */
  release(): void {
    if (this.#life.endedAt !== undefined) return;
    clearTimeout(this.#timer);
    this.#record('ended');
    this.onRelease?.();
    this.#resolve();
  }

  /** Resolves once the controller has run into it. */
  async untilFired(): Promise<void> {
    const stage = this.#stage;
    const soon = stage.allow(2 * stage.budgetMs);
    const fired = () => this.#life.firedAt !== undefined;
    const settled = settledAt(stage.timeline);
    if (!(await stage.until(fired, () => Math.max(soon(), settled)))) throw new FaultNeverFired();
  }

  /** Resolves once it has fired and run its length. */
  async untilOver(): Promise<void> {
    await this.untilFired();
    if (this.#lengthMs === undefined) this.release();
    await this.#stage.until(
      () => this.#life.endedAt !== undefined,
      () => Infinity,
    );
  }

  /** @internal At the end of the script: one with a length runs its course, and any other is released. */
  finish(): void {
    if (this.#lengthMs === undefined) this.release();
  }
}
