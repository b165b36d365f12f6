import type { FaultAim, FaultKind } from '../../model/history/entry.js';
import type { FaultLife } from '../../model/history/lives.js';
import { settledAt } from '../../model/settling.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';

/** Ends the script quietly. The judge then finds either a violation or a fault that never fired. */
export class FaultNeverFired extends Error {}

const NOUNS: Partial<Record<string, string>> = {
  pods: 'pod',
  nodes: 'node',
  resourceslices: 'slice',
  devicetaintrules: 'the rules of device',
  resourceclaims: 'claim',
  deviceclasses: 'class',
};

function describeAim(kind: FaultKind, { operator, resource, name, method }: FaultAim): string {
  if (!resource) return operator ? `operator ${operator}` : 'the controller manager';
  const subject = name === undefined ? resource : `${NOUNS[resource] ?? resource} ${name}`;
  const by = operator ? ` by operator ${operator}` : '';
  return `${kind === 'hold-watch' || kind === 'cut-watch' ? 'the watch on' : `${method ?? ''} of`} ${subject}${by}`;
}

/** A fault that is armed, until it is released or the script ends. */
export class Fault {
  static {
    trackMethods('fault', this);
  }

  /** @internal */
  readonly runtime: ScenarioRuntime;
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
  constructor(runtime: ScenarioRuntime, fault: FaultKind, aim: FaultAim, lengthMs?: number) {
    runtime.signal.throwIfAborted();
    const [id, target] = [runtime.nextId(), describeAim(fault, aim)];
    [this.runtime, this.#lengthMs] = [runtime, lengthMs];
    this.#record = (state) => void runtime.recording.record({ type: 'fault', id, fault, state, target, aim });
    this.#record('armed');
    this.#life = runtime.timeline.faults.get(id) ?? { kind: fault, target, aim, armedAt: 0 };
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
    if (this.#lengthMs === undefined) this.runtime.ending.tookStep();
    this.#record('ended');
    this.onRelease?.();
    this.#resolve();
  }

  /** Resolves once the controller has run into it. */
  async untilFired(): Promise<void> {
    this.runtime.ending.waited();
    await this.untilReached();
  }

  /** @internal The same, where the wait is no step of the scenario. */
  async untilReached(): Promise<void> {
    const runtime = this.runtime;
    const soon = runtime.allow(2 * runtime.budgetMs);
    const fired = () => this.#life.firedAt !== undefined;
    const settled = settledAt(runtime.timeline);
    if (!(await runtime.until(fired, () => Math.max(soon(), settled)))) throw new FaultNeverFired();
  }

  /** Resolves once it has fired and run its length. */
  async untilOver(): Promise<void> {
    await this.untilFired();
    if (this.#lengthMs === undefined) this.release();
    await this.runtime.until(
      () => this.#life.endedAt !== undefined,
      () => Infinity,
    );
  }

  /** @internal At the end of the script: one with a length runs its course, and any other is released. */
  finish(): void {
    if (this.#lengthMs === undefined) this.release();
  }
}
