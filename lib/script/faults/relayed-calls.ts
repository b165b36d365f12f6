import type { Controller } from '../../cluster/cluster.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import type { Call, Treatment } from '../../cluster/relay/relay.js';
import type { Fault } from './fault.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';

export interface Callers {
  /** Only where it is ours to disturb. */
  controller?: Controller;
  operators: readonly RunningOperator[];
  /** The names of the scenario's nodes. */
  nodes: readonly string[];
}

/** Writes into a history what the relays see of its own pods and nodes. */
export class RelayedCalls {
  /** Those that no `untilCall` has taken yet. */
  readonly unclaimed: (Call & { operator?: string })[] = [];

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly callers: Callers,
    private readonly mayBeAwaited: boolean,
  ) {}

  /** Until what it returns is called. `armed` are the scenario's own faults. */
  listen(armed: readonly Fault[]): () => void {
    const [{ recording }, { controller, operators }] = [this.runtime, this.callers];
    const onBlocked = (from: number, faults: object[]) => {
      if (faults.every((fault) => armed.some((own) => own === fault))) return;
      recording.record({ type: 'stall', source: 'operator', from: Math.max(0, recording.timeOf(from)) });
    };
    const stops = [
      controller?.relay.intercept((call) => this.#saw(call)),
      ...operators.map(({ name, relay }) => relay.intercept((call) => this.#saw(call, name))),
    ];
    for (const { blockage } of operators) blockage.listeners.add(onBlocked);
    return () => {
      for (const stop of stops) stop?.();
      for (const { blockage } of operators) blockage.listeners.delete(onBlocked);
    };
  }

  #saw(call: Call, operator?: string): Treatment | undefined {
    const { namespace, recording } = this.runtime;
    const { method, resource, name, subresource, byTaintController, byDeviceController } = call;
    const byController = byTaintController || byDeviceController;
    if (resource === 'pods' ? call.namespace !== namespace : !this.callers.nodes.includes(name)) return undefined;
    if (this.mayBeAwaited) this.unclaimed.push({ ...call, operator });
    const isWrite = method !== 'GET' && (!subresource || subresource === 'eviction');
    // An eviction begins with a GET of the pod and a PATCH of its status. A PUT there is about its readiness.
    if (!isWrite && !(byController && resource === 'pods' && method !== 'PUT')) {
      recording.changes.notify();
      return undefined;
    }
    const id = this.runtime.nextId();
    const caller = { byTaintController, byDeviceController, operator };
    recording.record({ type: 'call', id, method, resource, name, subresource, ...caller });
    return { onReply: (status) => void recording.record({ type: 'reply', id, status }) };
  }
}
