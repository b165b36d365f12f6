import type { Controller } from '../../cluster/cluster.js';
import type { Operators } from '../../cluster/operators/operators.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import { type Resource, RESOURCES, type Subject } from '../../cluster/relay/held-watches.js';
import type { Call, Relay, Treatment } from '../../cluster/relay/relay.js';
import { operatorOf } from '../../model/history/callers.js';
import { asksToDelete, isAboutPodsOrNodes } from '../../model/history/deleting-calls.js';
import type { FaultAim, FaultKind } from '../../model/history/entry.js';
import { now, unlessAborted } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { settledAt } from '../../model/settling.js';
import { TestClaim } from '../verbs/devices/claim.js';
import { TestDevice } from '../verbs/devices/device.js';
import { Fault, FaultNeverFired } from './fault.js';
import { TestNode } from '../verbs/node.js';
import type { TestPod } from '../verbs/pod.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import { RelayedCalls } from './relayed-calls.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { Skip } from '../runtime/stopping.js';
import type { Watched } from '../verbs/devices/watched.js';

export const METHODS = ['GET', 'PATCH', 'PUT', 'DELETE', 'POST'] as const;
export const ONLY_OPERATORS_POST =
  "POST is an operator's request to the Eviction API. Aim it at an operator and a pod.";
export type Method = (typeof METHODS)[number];

/** A fault follows the name, as the controller does, so it also meets a pod that is recreated. */
export type Target = TestPod | TestNode;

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

  /** Answers the request with 503, for a time from its first try, or until released. */
  fail(method: Method, target: Target, duration?: string): Fault {
    return this.#onCall('fail', method, target, duration, (fault) => (fault.fire(), { fail: true }));
  }

  /**
   * Keeps from the controller every change to a node, a pod, a claim, `device.slice` or `device.rules`: for a time from
   * the first, or until released.
   */
  holdWatch(target: Target | TestClaim | Watched, duration?: string): Fault {
    const relay = this.#relay();
    const { resource, name, covers } = this.#watched(target);
    const fault = this.#arm('hold-watch', { resource, name }, this.#length(duration));
    fault.onRelease = relay.watches[resource].hold(covers, () => fault.fire());
    return fault;
  }

  /** Hangs up its watches, and resolves when it has opened new ones. For the controller, the scenario needs `alone` too. */
  async cutWatch(resource: Resource): Promise<void> {
    if (!RESOURCES.includes(resource))
      throw new InputError(`${JSON.stringify(resource)} is not one of ${RESOURCES.join(', ')}.`);
    const [runtime, operator] = [this.runtime, this.#operator];
    const watches = this.#relay('cut a watch').watches[resource];
    const fault = this.#arm('cut-watch', { resource });
    const soon = now() + runtime.budgetMs;
    if (
      !(await watches.changes.until(
        () => watches.count > 0,
        runtime.signal,
        () => soon,
      ))
    )
      throw new FaultNeverFired();
    fault.fire();
    if (operator) {
      await unlessAborted(operator.cutWatch(resource), runtime.signal);
      if (operator.hasLostWatch)
        runtime.note(`The operator ${operator.name} did not open its watch on ${resource} again after it was cut.`);
    } else {
      const { opened } = watches;
      watches.cut();
      await watches.changes.until(() => watches.opened > opened, runtime.signal);
    }
    fault.release();
  }

  /** Kills it, and resolves when a new one is at work. For the controller manager, the scenario needs `alone` too. */
  async restartController(): Promise<void> {
    const [runtime, operator] = [this.runtime, this.#operator];
    const relay = this.#relay('restart the controller manager');
    const fault = this.#arm('restart', {});
    fault.fire();
    if (operator) await unlessAborted(operator.restart(), runtime.signal);
    else {
      const connected = relay.expectNewWatches();
      await runtime.write(() => restartOnce(this.#controller()));
      await connected(runtime.signal);
      // A device's deadline outlasts a restart, and the new controller may need seconds more before it can keep one.
      if (this.#scope.needs.devices) await unlessAborted(this.#scope.untilDevicesEvict(), runtime.signal);
    }
    fault.release();
  }

  /** The same as `restartController`, in a word that also fits an operator. */
  restart(): Promise<void> {
    return this.restartController();
  }

  /** Resolves once the controller has made this call. Each call that it makes satisfies one such wait. */
  async untilCall(method: Method, target: Target): Promise<void> {
    const runtime = this.runtime;
    const [{ unclaimed }, operator] = [this.#calls, this.#operator?.name];
    this.#relay();
    this.#check(method, target);
    const find = () =>
      unclaimed.findIndex((call) => operatorOf(call.by) === operator && this.#matches(call, method, target));
    const [soon, settled] = [runtime.allow(2 * runtime.budgetMs), settledAt(runtime.timeline)];
    if (
      !(await runtime.until(
        () => find() >= 0,
        () => Math.max(soon(), settled),
      ))
    )
      throw new Error(
        `The ${operator ? `operator ${operator}` : 'controller'} sent no ${method} of ${describe(target)}.`,
      );
    unclaimed.splice(find(), 1);
  }

  /** @internal Records the calls about the scenario's own objects, until what it returns is called. */
  listen(): () => void {
    return this.#calls.listen(this.armed);
  }

  #relay(affectingAll?: string): Relay {
    return this.#operator?.relay ?? this.#controller(affectingAll).relay;
  }

  #controller(affectingAll?: string): Controller {
    const { controller, needs } = this.#scope;
    if (!controller || !needs.faults) throw new InputError('To inject faults, declare needs: { faults: true }.');
    if (affectingAll && !needs.alone)
      throw new InputError(
        `To ${affectingAll}, which every scenario would feel, declare needs: { faults: true, alone: true }.`,
      );
    return controller;
  }

  #arm(kind: FaultKind, aim: FaultAim, lengthMs?: number): Fault {
    const fault = new Fault(
      this.runtime,
      kind,
      { ...(this.#operator && { operator: this.#operator.name }), ...aim },
      lengthMs,
    );
    this.armed.push(fault);
    return fault;
  }

  #length(duration?: string): number | undefined {
    return duration === undefined ? undefined : this.runtime.ms(duration);
  }

  #watched(target: Target | TestClaim | Watched): Watched {
    if (target instanceof TestClaim) return target.watched;
    if (target instanceof TestDevice)
      throw new InputError('A watch is held for device.slice or device.rules. Say which.');
    if ('covers' in target) return target;
    return { resource: resourceOf(target), name: target.name, covers: (subject) => this.#is(target, subject) };
  }

  #is(target: Target, { resource, name, namespace }: Subject | Call): boolean {
    return (
      resource === resourceOf(target) &&
      name === target.name &&
      (target instanceof TestNode || namespace === target.namespace)
    );
  }

  /** A pod's only PATCH by the taint controller is to its status. A node's status is not about taints. */
  #matches(call: Call, method: Method, target: Target): boolean {
    if (!isAboutPodsOrNodes(call) || call.by === 'controller-manager') return false;
    // The POST that creates a pod is no eviction.
    if (call.method === 'POST' && !call.subresource) return false;
    // A DELETE of a collection has no name, and may take any pod of its namespace.
    if (method === 'DELETE' && asksToDelete(call)) return this.#is(target, { ...call, name: call.name || target.name });
    return call.method === method && this.#is(target, call) && (call.resource === 'pods' || !call.subresource);
  }

  #check(method: Method, target: Target): void {
    if (!METHODS.includes(method))
      throw new InputError(`${JSON.stringify(method)} is not one of ${METHODS.join(', ')}.`);
    if (method === 'POST' && (!this.#operator || target instanceof TestNode)) throw new InputError(ONLY_OPERATORS_POST);
  }

  #onCall(
    kind: FaultKind,
    method: Method,
    target: Target,
    duration: string | undefined,
    treat: (fault: Fault) => Treatment,
  ): Fault {
    const relay = this.#relay();
    this.#check(method, target);
    const fault = this.#arm(kind, { ...aimAt(target), method }, this.#length(duration));
    fault.onRelease = relay.intercept((call) => {
      if (!this.#matches(call, method, target)) return undefined;
      this.#operator?.blockage.begin(fault, kind === 'fail' ? 'refused' : 'held', call);
      return treat(fault);
    });
    return fault;
  }
}

function resourceOf(target: Target): Subject['resource'] {
  return target instanceof TestNode ? 'nodes' : 'pods';
}

function aimAt(target: Target): FaultAim {
  return {
    resource: resourceOf(target),
    name: target.name,
    ...(!(target instanceof TestNode) && { namespace: target.namespace }),
  };
}

function describe(target: Target): string {
  return `${target instanceof TestNode ? 'node' : 'pod'} ${target.name}`;
}

const restarts = new WeakMap<object, Promise<void>>();

/** The histories of a hunt that ask at the same time share one restart. Otherwise each would start a controller manager. */
function restartOnce(controller: { restart: () => Promise<void> }): Promise<void> {
  const restart = restarts.get(controller) ?? controller.restart().finally(() => restarts.delete(controller));
  restarts.set(controller, restart);
  return restart;
}
