import type { Controller } from '../../cluster/cluster.js';
import type { Operators } from '../../cluster/operators/operators.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import { isOfKind, RESOURCES, type Subject } from '../../cluster/relay/held-watches.js';
import type { Treatment } from '../../cluster/relay/relay.js';
import type { SingleFault } from '../../model/faults/single-fault.js';
import { operatorOf } from '../../model/history/callers.js';
import type { FaultAim, FaultKind } from '../../model/history/entry.js';
import { now, unlessAborted } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { settledAt } from '../../model/settling.js';
import { TestClaim } from '../verbs/devices/claim.js';
import { TestDevice } from '../verbs/devices/device.js';
import { describeObject, Fault, FaultNeverFired } from './fault.js';
import type { Meanwhile } from './meanwhile.js';
import { NamedFault } from './named-fault.js';
import { Observer } from './observer.js';
import { controllerProgram, operatorProgram, type Program } from './program.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import { RelayedCalls } from './relayed-calls.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { Skip } from '../runtime/stopping.js';
import { type Aim, aimAt, isAimedAt, meets, type Method, METHODS, type Target } from './targets.js';
import type { Watched } from '../verbs/devices/watched.js';

export const ONLY_OPERATORS_POST =
  "POST is an operator's request to the Eviction API. Aim it at an operator and a pod.";
export const ONLY_OPERATORS_KINDS = 'Other kinds can be disturbed only for an operator.';

interface FaultScope {
  /** Only where it is ours to disturb. */
  controller?: Controller;
  operators: Operators;
  untilDevicesEvict: () => Promise<unknown>;
  needs: { faults?: boolean; alone?: boolean; devices?: boolean };
  /** The operators that it may aim faults at. */
  mayDisturb: string[];
  /** The names of the scenario's nodes. */
  nodes: string[];
  meanwhile: Meanwhile;
  /** Fires when the history has ended. */
  ended: AbortSignal;
}

/** What a slow network or a busy server could do to the controller manager, or to an operator. The scenario needs `faults`. */
export class Faults {
  static {
    trackMethods('t.faults', this);
  }

  /** @internal */
  readonly runtime: ScenarioRuntime;
  /** @internal Every fault that was armed. */
  readonly armed: Fault[];
  readonly #calls: RelayedCalls;
  readonly #scope: FaultScope;
  /** The one that these faults are aimed at. Without it, they are aimed at the controller manager. */
  readonly #operator?: RunningOperator;

  /** @internal */
  constructor(runtime: ScenarioRuntime, scope: FaultScope, aimed?: { from: Faults; at: RunningOperator }) {
    const { controller, operators, needs, nodes } = scope;
    const mayBeAwaited = needs.faults === true || scope.mayDisturb.length > 0;
    [this.runtime, this.#scope, this.#operator] = [runtime, scope, aimed?.at];
    this.armed = aimed?.from.armed ?? [];
    this.#calls = aimed
      ? aimed.from.#calls
      : new RelayedCalls(
          runtime,
          { controller, operators: operators.running, nodes, isAlone: needs.alone === true },
          mayBeAwaited,
        );
  }

  /**
   * The same faults, aimed at an operator that is in the scenario's `needs.operators`. A fault on its `DELETE` also
   * meets its requests to the Eviction API.
   */
  of(name: string): Faults {
    const { operators, mayDisturb } = this.#scope;
    if (!mayDisturb.includes(name))
      throw new InputError(
        `To aim a fault at this operator, declare needs: { faults: true, operators: [${JSON.stringify(name)}] }.`,
      );
    const operator = operators.get(name);
    if (!operator) throw new Skip(operators.whyNot(name, 'faults'));
    return new Faults(this.runtime, this.#scope, { from: this, at: operator });
  }

  /** Keeps the taint controller's request from the API server, for a time from when it comes, or until released. */
  holdRequest(method: Method, target: Target, duration?: string): Fault {
    return this.#onCall('hold-request', method, target, duration, (fault) => ({
      beforeSending: () => (fault.fire(), fault.released),
    }));
  }

  /** Lets the request take effect, and keeps the reply from the controller. */
  holdReply(method: Method, target: Target, duration?: string): Fault {
    return this.#onCall('hold-reply', method, target, duration, (fault) => ({
      beforeReplying: () => (fault.fire(), fault.released),
    }));
  }

  /** Lets the request take effect, and breaks the connection in place of the reply: for a time from the first, or until released. */
  loseReply(method: Method, target: Target, duration?: string): Fault {
    return this.#onCall('lose-reply', method, target, duration, (fault) => (fault.fire(), { loseReply: true }));
  }

  /** Answers the request with 503, for a time from its first try, or until released. */
  fail(method: Method, target: Target, duration?: string): Fault {
    return this.#onCall('fail', method, target, duration, (fault) => (fault.fire(), { failWith: 503 }));
  }

  /**
   * Keeps from the controller every change to an object, a claim, `device.slice` or `device.rules`: for a time from
   * the first, or until released.
   */
  holdWatch(target: Target | TestClaim | Watched, duration?: string): Fault {
    return this.#onWatch('hold-watch', target, duration);
  }

  /**
   * The same, but then the watch breaks. The controller lists again, and sees only how the changes have ended. For the
   * controller, the scenario needs `alone` too.
   */
  missEvents(target: Target | TestClaim | Watched, duration?: string): Fault {
    const { breakWatch } = this.#program('break a watch');
    const fault = this.#onWatch('cut-watch', target, duration);
    fault.beforeEnd = () => breakWatch(this.#watched(target).resource, 'expire');
    return fault;
  }

  /**
   * Hangs up its watches of a kind, such as `nodes`, and resolves when it has opened new ones. For the controller, the
   * scenario needs `alone` too.
   */
  async cutWatch(resource: string): Promise<void> {
    this.#checkKind(resource, RESOURCES);
    const [{ runtime }, { relay, breakWatch }] = [this, this.#program('cut a watch')];
    const [fault, soon] = [this.#arm('cut-watch', { resource }), now() + runtime.budgetMs];
    const isWatching = () => relay.watches.of(resource).length > 0;
    if (!(await relay.watches.changes.until(isWatching, runtime.signal, () => soon))) throw new FaultNeverFired();
    fault.fire();
    await unlessAborted(breakWatch(resource, 'cut'), runtime.signal);
    fault.release();
  }

  /** Kills it, and resolves when a new one is at work. For the controller manager, the scenario needs `alone` too. */
  async restartController(): Promise<void> {
    const { restart } = this.#program('restart the controller manager');
    const fault = this.#arm('restart', {});
    fault.fire();
    await unlessAborted(restart(fault), this.runtime.signal);
    fault.release();
  }

  /** The same as `restartController`, in a word that also fits an operator. */
  restart(): Promise<void> {
    return this.restartController();
  }

  /** Resolves once the controller has made this call. Each call that it makes satisfies one such wait. */
  async untilCall(method: Method, target: Target): Promise<void> {
    const runtime = this.runtime;
    const [{ unclaimed }, operator] = [this.#calls, this.#program().operator?.name];
    const aim = this.#aimOfCall(method, target);
    const find = () => unclaimed.findIndex((call) => operatorOf(call.by) === operator && meets(aim, method, call));
    const [soon, settled] = [runtime.allow(2 * runtime.budgetMs), settledAt(runtime.timeline)];
    if (
      !(await runtime.until(
        () => find() >= 0,
        () => Math.max(soon(), settled),
      ))
    )
      throw new Error(
        `The ${operator ? `operator ${operator}` : 'controller'} sent no ${method} of ${describeObject(aim.kind, aim.name)}.`,
      );
    unclaimed.splice(find(), 1);
  }

  /**
   * @internal Records the calls about the scenario's own objects until `stop`, and the points of the program that is
   * observed. It arms the fault that has a name.
   */
  listen(observed?: { operator?: string }, single?: SingleFault): { stop: () => void; named?: NamedFault } {
    const [{ runtime }, calls, { meanwhile, ended: signal }] = [this, this.#calls, this.#scope];
    const stopCalls = calls.listen(this.armed);
    if (!observed) return { stop: stopCalls };
    const { operator } = observed;
    const program = (operator === undefined ? this : this.of(operator)).#program();
    const isInScope = (subject: Subject) => calls.isNews(subject, operator !== undefined);
    const observer = (calls.observer = new Observer(runtime, operator, isInScope));
    const stops = [stopCalls, observer.listen(program.relay)];
    const named = single && new NamedFault(runtime, single, { program, meanwhile, isInScope, signal });
    if (named) this.armed.push((observer.listener = named).fault);
    return { named, stop: () => stops.forEach((stop) => stop()) };
  }

  #program(affectingAll?: string): Program {
    const [{ runtime }, { controller, needs, ended, untilDevicesEvict }] = [this, this.#scope];
    if (this.#operator) return operatorProgram(runtime, this.#operator, ended);
    if (!controller || !needs.faults) throw new InputError('To inject faults, declare needs: { faults: true }.');
    if (affectingAll && !needs.alone)
      throw new InputError(
        `To ${affectingAll}, which every scenario would feel, declare needs: { faults: true, alone: true }.`,
      );
    // A device's deadline outlasts a restart, and the new controller may need seconds more before it can keep one.
    return controllerProgram(runtime, controller, ended, needs.devices ? untilDevicesEvict : undefined);
  }

  #arm(kind: FaultKind, aim: FaultAim, duration?: string): Fault {
    const [{ runtime }, operator] = [this, this.#operator?.name];
    const lengthMs = duration === undefined ? undefined : runtime.ms(duration);
    const fault = new Fault(runtime, kind, { ...(operator && { operator }), ...aim }, { lengthMs });
    this.armed.push(fault);
    return fault;
  }

  #isInScope(subject: Subject): boolean {
    return this.#calls.isInScope(subject, !!this.#operator);
  }

  #watched(target: Target | TestClaim | Watched): Watched {
    if (target instanceof TestClaim) return target.watched;
    if (target instanceof TestDevice)
      throw new InputError('A watch is held for device.slice or device.rules. Say which.');
    if (typeof target === 'object' && 'covers' in target) return target;
    const aim = aimAt(target, this.runtime);
    this.#checkKind(aim.kind, RESOURCES);
    return { resource: aim.kind, name: aim.name, covers: (one) => isAimedAt(aim, one) && this.#isInScope(one) };
  }

  #onWatch(kind: FaultKind, target: Target | TestClaim | Watched, duration?: string): Fault {
    const { watches } = this.#program().relay;
    const { resource, name, covers } = this.#watched(target);
    // A watch that breaks holds up the changes to every object of its kind.
    const fault = this.#arm(kind, kind === 'cut-watch' ? { resource } : { resource, name }, duration);
    fault.onRelease = watches.hold(
      (subject) => isOfKind(resource, subject) && covers(subject),
      () => fault.fire(),
    );
    return fault;
  }

  /** Any kind can be disturbed for an operator. */
  #checkKind(kind: string, ofController: readonly string[]): void {
    if (!this.#operator && !ofController.includes(kind))
      throw new InputError(`${JSON.stringify(kind)} is not one of ${ofController.join(', ')}. ${ONLY_OPERATORS_KINDS}`);
  }

  #aimOfCall(method: Method, target: Target): Aim {
    if (!METHODS.includes(method))
      throw new InputError(`${JSON.stringify(method)} is not one of ${METHODS.join(', ')}.`);
    const aim = aimAt(target, this.runtime);
    this.#checkKind(aim.kind, ['pods', 'nodes']);
    if (method === 'POST' && (!this.#operator || (aim.isForEviction && aim.kind === 'nodes')))
      throw new InputError(ONLY_OPERATORS_POST);
    return aim;
  }

  #onCall(
    kind: FaultKind,
    method: Method,
    target: Target,
    duration: string | undefined,
    treat: (fault: Fault) => Treatment,
  ): Fault {
    const [{ relay }, aim] = [this.#program(), this.#aimOfCall(method, target)];
    const fault = this.#arm(kind, { resource: aim.kind, name: aim.name, namespace: aim.namespace, method }, duration);
    fault.onRelease = relay.intercept((call) => {
      if (!meets(aim, method, call) || !this.#isInScope(call)) return undefined;
      this.#operator?.blockage.begin(fault, kind === 'fail' ? 'refused' : 'held', call);
      return treat(fault);
    });
    return fault;
  }
}
