import type { FaultAim, FaultEntry, FaultKind } from '../../model/history/entry.js';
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

export function describeObject(resource: string, name?: string): string {
  return name ? `${NOUNS[resource] ?? resource} ${name}` : resource;
}

function describeAim(kind: FaultKind, { operator, resource, name, method }: FaultAim): string {
  if (!resource) return operator ? `operator ${operator}` : 'the controller manager';
  const subject = describeObject(resource, name);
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
  /** @internal */
  readonly id: number;
  readonly #life: FaultLife;
  readonly #lengthMs?: number;
  #entry: Omit<FaultEntry, 'at' | 'target'>;
  #timer?: NodeJS.Timeout;
  #isReleased = false;
  #resolve = (): void => undefined;
  /** @internal Resolves when it has ended. */
  readonly released = new Promise<void>((resolve) => (this.#resolve = resolve));
  /** @internal */
  onRelease?: () => void;
  /** @internal What has to happen between its release and its end, if it has fired. */
  beforeEnd?: () => Promise<void>;

  /** @internal With a length, it releases itself that long after it fires. */
  constructor(
    runtime: ScenarioRuntime,
    fault: FaultKind,
    aim: FaultAim,
    { lengthMs, name }: { lengthMs?: number; name?: string } = {},
  ) {
    runtime.signal.throwIfAborted();
    const id = runtime.nextId();
    [this.runtime, this.id, this.#lengthMs] = [runtime, id, lengthMs];
    this.#entry = { type: 'fault', id, fault, state: 'armed', aim, name };
    this.#record({});
    this.#life = runtime.timeline.faults.get(id) ?? { kind: fault, target: '', aim, armedAt: 0 };
  }

  /** @internal */
  get isOver(): boolean {
    return this.#life.endedAt !== undefined;
  }

  /** @internal `met` is what it has run into, where its aim did not say. */
  fire(met?: { aim: FaultAim; call?: number }): void {
    if (this.#life.firedAt !== undefined || this.isOver) return;
    this.#record({ state: 'fired', aim: { ...this.#entry.aim, ...met?.aim }, call: met?.call });
    if (this.#lengthMs !== undefined) this.#timer = setTimeout(() => this.release(), this.#lengthMs);
  }

  /** @internal It was not carried out as its name says. */
  failed(failure: string): void {
    this.#record({ failure });
  }

  /** @internal The new controller manager had the pods and the nodes at this time. */
  listed(listedAt: number): void {
    this.#record({ listedAt });
  }

  /** Lets go of whatever it holds, and disarms it. */
  release(): void {
    if (this.#isReleased || this.isOver) return;
    this.#isReleased = true;
    if (this.#lengthMs === undefined) this.runtime.ending.tookStep();
    const end = () => this.end();
    if (this.beforeEnd && this.#life.firedAt !== undefined) this.beforeEnd().then(end, end);
    else end();
  }

  /** @internal */
  end(): void {
    if (this.isOver) return;
    clearTimeout(this.#timer);
    this.#record({ state: 'ended' });
    this.onRelease?.();
    this.#resolve();
  }

  #record(news: Partial<FaultEntry>): void {
    const entry = (this.#entry = { ...this.#entry, ...news });
    this.runtime.recording.record({ ...entry, target: describeAim(entry.fault, entry.aim) });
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

  /** @internal The answer to a write can come before its event, which a fault on a watch is there to catch. */
  async untilEventArrives(): Promise<void> {
    const [{ runtime }, life] = [this, this.#life];
    if (life.kind === 'hold-watch' || life.kind === 'cut-watch')
      await runtime.until(() => life.firedAt !== undefined, runtime.allow(runtime.budgetMs));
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
    if (this.#lengthMs === undefined && !this.#entry.name) this.release();
  }
}
