import { setImmediate } from 'node:timers/promises';
import type { Subject } from '../../cluster/relay/held-watches.js';
import type { Call, Relay, Treatment } from '../../cluster/relay/relay.js';
import type { WatchEvent } from '../../cluster/relay/watch-stream.js';
import type { Place } from '../../model/faults/changes.js';
import { pointsOf } from '../../model/faults/points.js';
import {
  isEventPoint,
  isResource,
  isSamePoint,
  nameOfFault,
  type Point,
  type SingleFault,
  type SingleFaultKind,
} from '../../model/faults/single-fault.js';
import type { FaultAim, FaultKind } from '../../model/history/entry.js';
import { now, sleep, unlessAborted } from '../../support/clock.js';
import { firstFew } from '../../support/first-few.js';
import { InputError } from '../../support/input-error.js';
import { convergeMs } from '../runtime/conclude.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { Fault } from './fault.js';
import type { Meanwhile } from './meanwhile.js';
import type { PointListener } from './observer.js';
import type { Program } from './program.js';

/**
 * What each is in a history, and how many lag budgets it lasts unless its name says. A refusal outlasts the budget, so that
 * a try after it shows a program that has not noticed a change.
 */
const KINDS: Record<SingleFaultKind, { recorded: FaultKind; budgets: number } & Pick<Treatment, 'failWith'>> = {
  refuse: { recorded: 'fail', budgets: 1.5, failWith: 503 },
  deny: { recorded: 'fail', budgets: 1.5, failWith: 429 },
  hold: { recorded: 'hold-request', budgets: 0.5 },
  'hold-reply': { recorded: 'hold-reply', budgets: 0.5 },
  'lose-reply': { recorded: 'lose-reply', budgets: 0 },
  'restart-after': { recorded: 'restart', budgets: 0.1 },
  'hold-event': { recorded: 'hold-watch', budgets: 0.5 },
  'miss-event': { recorded: 'cut-watch', budgets: 0.5 },
};
/**
 * client-go doubles its pause with each failure, also with those that an event brings about. After this many it waits
 * for some seconds, and after a few more for minutes.
 */
const MOST_REFUSALS = 10;
/** The program gets this long to take in what was held, before a change that is to come after the fault. */
const JUST_AFTER_MS = 50;
/** client-go's first wait before it lists again is at most 1.6 s, and it doubles each time. */
const SLOW_RELIST_MS = 1800;

/** Their programs have lost so many watches that they now wait long before they list again. */
const backingOff = new WeakSet<Relay>();

/** Ends the script quietly, because what its remaining steps expect no longer holds. */
export class StepsCutShort extends Error {}

interface Parts {
  program: Program;
  meanwhile: Meanwhile;
  /** Whether an object is the scenario's to disturb. */
  isInScope: (subject: Subject) => boolean;
  /** Fires when the history has ended. */
  signal: AbortSignal;
}

/** The one fault of `--fault`, of a step file's `fault`, or of a hunt's trial. It runs its course beside the steps. */
export class NamedFault implements PointListener {
  readonly fault: Fault;
  readonly #fired = new AbortController();
  readonly #changing = new AbortController();
  #course?: Promise<void>;
  /** The write that it is at. */
  #call?: Call;
  #refusals = 1;

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly single: SingleFault,
    private readonly parts: Parts,
  ) {
    const aim = single.of === undefined ? {} : { operator: single.of };
    this.fault = new Fault(runtime, KINDS[single.kind].recorded, aim, { name: nameOfFault(single) });
  }

  get hasFired(): boolean {
    return this.fired.aborted;
  }

  get fired(): AbortSignal {
    return this.#fired.signal;
  }

  /** Fires as a change begins after which the steps must not go on. */
  get cutsSteps(): AbortSignal {
    return this.#changing.signal;
  }

  /** Before the first step. An earlier scenario's faults must not decide how long this one lasts. */
  async prepare(): Promise<void> {
    const { program } = this.parts;
    if (this.single.kind === 'miss-event' && backingOff.delete(program.relay)) await program.restart();
  }

  /** Resolves when it has ended and its change is made, and at once if it has not fired. */
  async untilOver(): Promise<void> {
    await this.#course;
  }

  /** At the end of the history. */
  disarm(): void {
    const { point, of } = this.single;
    const names = pointsOf(this.runtime.timeline, of)
      .filter((seen) => isEventPoint(seen.point) === isEventPoint(point))
      .sort(
        (a, b) =>
          Number(isResource(point.resource, b.point.resource)) - Number(isResource(point.resource, a.point.resource)),
      )
      .map(({ name }) => name);
    const noun = isEventPoint(point) ? 'events' : 'writes';
    if (!this.#course) this.fault.failed(`The program's ${noun} were: ${firstFew(names, 8) || 'none'}`);
    this.fault.end();
  }

  atWrite(point: Point, call: Call, id: number): Treatment | undefined {
    const [{ fault }, { kind }, { operator }] = [this, this.single, this.parts.program];
    const { failWith } = KINDS[kind];
    if (this.#call) return failWith && this.#refusesAgain(this.#call, call) ? { failWith } : undefined;
    if (fault.isOver || !isSamePoint(this.single.point, point)) return undefined;
    this.#call = call;
    const { method, resource, namespace, name } = call;
    const fire = () => {
      operator?.blockage.begin(fault, failWith ? 'refused' : 'held', call);
      this.#fire(call, { resource, namespace, name, method }, id);
      return fault.released;
    };
    if (failWith) return (void fire(), { failWith });
    if (kind === 'hold') return { beforeSending: fire };
    // The program that is killed sends nothing more, so it does not matter that its connection breaks first.
    if (kind === 'restart-after') return { beforeReplying: () => Promise.resolve(void fire()), loseReply: true };
    return { beforeReplying: fire, loseReply: kind === 'lose-reply' };
  }

  /** A slow watch is slow for all that follows in it. Only other scenarios' objects are spared. */
  atEvent(point: Point, event: WatchEvent): void {
    if (this.#course || this.fault.isOver || !isSamePoint(this.single.point, point)) return;
    const { program, isInScope } = this.parts;
    const covers = (one: Subject) => one.group === event.group && one.resource === event.resource && isInScope(one);
    if (this.single.kind !== 'restart-after')
      this.fault.onRelease = program.relay.watches.hold(covers, () => undefined);
    this.#fire({ ...event, name: event.name ?? '' }, { resource: event.resource });
  }

  /** A deletion is refused to the end, because a late try of it shows a program that has not noticed a change. */
  #refusesAgain(first: Call, call: Call): boolean {
    if (this.fault.isOver || !isAlike(first, call)) return false;
    const { length, point } = this.single;
    return length !== undefined || ['delete', 'evict'].includes(point.verb) || (this.#refusals += 1) <= MOST_REFUSALS;
  }

  #fire({ group, resource, namespace, name }: Omit<Place, 'at'>, aim: FaultAim, call?: number): void {
    const { runtime, fault } = this;
    if (fault.isOver) return;
    fault.fire({ aim: this.single.kind === 'restart-after' ? {} : aim, call });
    const place = { at: runtime.now(), group, resource, namespace, name };
    this.#course = runtime.beside(this.parts.signal, () => this.#run(place).finally(() => fault.end()));
    // It is awaited when the steps are over.
    this.#course.catch(() => undefined);
    this.#fired.abort();
  }

  async #run(place: Place): Promise<void> {
    const [{ runtime, fault }, { kind, length, meanwhile }] = [this, this.single];
    const { program, signal } = this.parts;
    let change: Promise<void> | undefined;
    const last = async () => {
      if (meanwhile?.when === 'during') await this.#waitFor((change = this.#change(place)), place);
      await sleep(length === undefined ? KINDS[kind].budgets * runtime.budgetMs : runtime.ms(length), signal);
    };
    if (kind === 'restart-after') {
      const restart = program.restart(fault);
      const outage = last().finally(() => (program.relay.outage = undefined));
      program.relay.outage = outage.catch(() => undefined);
      await Promise.all([restart, outage]);
    } else await last();
    if (kind === 'miss-event') {
      const began = now();
      await program.breakWatch([place.resource, place.group].filter(Boolean).join('.'), 'expire');
      if (now() - began > SLOW_RELIST_MS) backingOff.add(program.relay);
    }
    fault.end();
    if (meanwhile?.when === 'after') change = sleep(JUST_AFTER_MS, signal).then(() => this.#change(place));
    await change;
  }

  /** A change may need the program that the fault holds up, as a StatefulSet's new pod needs the controller manager. */
  async #waitFor(change: Promise<void>, { resource }: Place): Promise<void> {
    const [{ runtime }, { kind, point, of }] = [this, this.single];
    const stopsCluster = of === undefined && (kind === 'restart-after' || isEventPoint(point) || resource === 'nodes');
    const patience = AbortSignal.timeout(Math.ceil(stopsCluster ? runtime.budgetMs / 2 : convergeMs(runtime)));
    await unlessAborted(change, patience).catch((error: unknown) => {
      if (!patience.aborted) throw error;
    });
  }

  async #change(place: Place): Promise<void> {
    const [{ runtime, fault }, { change } = { change: 'undo' as const }] = [this, this.single.meanwhile];
    // The step that set off the fault may still be waiting for its answer.
    await runtime.writesDone();
    await setImmediate();
    await runtime.writesDone();
    if (change !== 'taint') this.#changing.abort(new StepsCutShort());
    runtime.recording.record({ type: 'meanwhile', id: fault.id, change });
    try {
      await this.parts.meanwhile.make(change, place);
      runtime.recording.record({ type: 'meanwhile', id: fault.id, change, done: true });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      fault.failed(`"${change}" was not possible: ${error.message}`);
    }
  }
}

function isAlike(a: Call, b: Call): boolean {
  return (['by', 'method', 'group', 'resource', 'subresource', 'namespace', 'name'] as const).every(
    (field) => a[field] === b[field],
  );
}
