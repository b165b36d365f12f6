import type { Controller } from '../cluster/cluster.js';
import type { Subject } from '../cluster/relay/held-watches.js';
import type { Call, Treatment } from '../cluster/relay/relay.js';
import type { FaultAim, FaultKind } from '../model/history/entry.js';
import { InputError } from '../support/input-error.js';
import { settledAt } from '../model/settling.js';
import { Fault } from './fault.js';
import type { Needs } from './needs.js';
import { TestNode } from './node.js';
import type { TestPod } from './pod.js';
import { trackMethods } from './pending-verbs.js';
import type { ScenarioRuntime } from './runtime.js';

export const METHODS = ['GET', 'PATCH', 'PUT', 'DELETE'] as const;
export type Method = (typeof METHODS)[number];

/** A fault follows the name, as the controller does, so it also meets a pod that is recreated. */
export type Target = TestPod | TestNode;

interface FaultScope {
  /** Only where it is ours to disturb. */
  controller?: Controller;
  needs: Pick<Needs, 'faults' | 'alone'>;
  /** The names of the scenario's nodes. */
  nodes: string[];
}

/** What a slow network or a busy server could do to the controller manager. The scenario needs `faults`. */
export class Faults {
  static {
    trackMethods('t.faults', this);
  }

  /** @internal */
  readonly runtime: ScenarioRuntime;
  /** @internal Every fault that was armed. */
  readonly armed: Fault[] = [];
  readonly #unclaimedCalls: Call[] = [];
  readonly #scope: FaultScope;

  /** @internal */
  constructor(runtime: ScenarioRuntime, scope: FaultScope) {
    this.#scope = scope;
    this.runtime = runtime;
  }

  /** Keeps the controller's request from the API server, for a time from when it comes, or until released. */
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

  /** Keeps from the controller every change to a node or a pod, for a time from the first, or until released. */
  holdWatch(target: Target, duration?: string): Fault {
    const { relay } = this.#controller();
    const fault = this.#arm('hold-watch', aimAt(target), this.#length(duration));
    fault.onRelease = relay.watches[resourceOf(target)].hold(
      (subject) => this.#is(target, subject),
      () => fault.fire(),
    );
    return fault;
  }

  /** Hangs up the controller's watch, and resolves when it has opened a new one. The scenario needs `alone` too. */
  async cutWatch(resource: 'nodes' | 'pods'): Promise<void> {
    const runtime = this.runtime;
    const watches = this.#controller('cut a watch').relay.watches[resource];
    const [fault, opened] = [this.#arm('cut-watch', { resource }), watches.opened];
    if (watches.cut()) fault.fire();
    await watches.changes.until(() => watches.opened > opened, runtime.signal);
    fault.release();
  }

  /** Kills the controller manager, and resolves when a new one is at work. The scenario needs `alone` too. */
  async restartController(): Promise<void> {
    const runtime = this.runtime;
    const { relay, restart } = this.#controller('restart the controller manager');
    const fault = this.#arm('restart', {});
    const connected = relay.expectNewWatches();
    fault.fire();
    await runtime.write(restart);
    await connected(runtime.signal);
    fault.release();
  }

  /** Resolves once the controller has made this call. Each call that it makes satisfies one such wait. */
  async untilCall(method: Method, target: Target): Promise<void> {
    const runtime = this.runtime;
    this.#controller();
    const find = () => this.#unclaimedCalls.findIndex((call) => this.#matches(call, method, target));
    const [soon, settled] = [runtime.allow(2 * runtime.budgetMs), settledAt(runtime.timeline)];
    if (
      !(await runtime.until(
        () => find() >= 0,
        () => Math.max(soon(), settled),
      ))
    )
      throw new Error(`The controller sent no ${method} of ${describe(target)}.`);
    this.#unclaimedCalls.splice(find(), 1);
  }

  /** @internal Records the controller's calls about the scenario's own objects, until what it returns is called. */
  listen(): () => void {
    const [{ namespace, recording }, { controller, needs, nodes }] = [this.runtime, this.#scope];
    const stop = controller?.relay.intercept((call) => {
      const { method, resource, name, subresource, byTaintController } = call;
      if (resource === 'pods' ? call.namespace !== namespace : !nodes.includes(name)) return undefined;
      if (needs.faults) this.#unclaimedCalls.push(call);
      const isWrite = method !== 'GET' && !subresource;
      // An eviction begins with a GET of the pod and a PATCH of its status. A PUT there is about its readiness.
      if (!isWrite && !(byTaintController && resource === 'pods' && method !== 'PUT')) {
        recording.changes.notify();
        return undefined;
      }
      const id = this.runtime.nextId();
      recording.record({ type: 'call', id, method, resource, name, subresource, byTaintController });
      return { onReply: (status) => void recording.record({ type: 'reply', id, status }) };
    });
    return () => stop?.();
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
    const fault = new Fault(this.runtime, kind, aim, lengthMs);
    this.armed.push(fault);
    return fault;
  }

  #length(duration?: string): number | undefined {
    return duration === undefined ? undefined : this.runtime.ms(duration);
  }

  #is(target: Target, { resource, name, namespace }: Subject): boolean {
    return (
      resource === resourceOf(target) &&
      name === target.name &&
      (resource === 'nodes' || namespace === this.runtime.namespace)
    );
  }

  /** A pod's only PATCH by the taint controller is to its status. A node's status is not about taints. */
  #matches(call: Call, method: Method, target: Target): boolean {
    return (
      call.method === method &&
      call.byTaintController &&
      this.#is(target, call) &&
      (call.resource === 'pods' || !call.subresource)
    );
  }

  #onCall(
    kind: FaultKind,
    method: Method,
    target: Target,
    duration: string | undefined,
    treat: (fault: Fault) => Treatment,
  ): Fault {
    const { relay } = this.#controller();
    if (!METHODS.includes(method))
      throw new InputError(`${JSON.stringify(method)} is not one of ${METHODS.join(', ')}.`);
    const fault = this.#arm(kind, { ...aimAt(target), method }, this.#length(duration));
    fault.onRelease = relay.intercept((call) => (this.#matches(call, method, target) ? treat(fault) : undefined));
    return fault;
  }
}

function resourceOf(target: Target): Subject['resource'] {
  return target instanceof TestNode ? 'nodes' : 'pods';
}

function aimAt(target: Target): FaultAim {
  return { resource: resourceOf(target), name: target.name };
}

function describe(target: Target): string {
  return `${target instanceof TestNode ? 'node' : 'pod'} ${target.name}`;
}
