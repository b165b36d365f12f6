import type { Controller } from '../../cluster/cluster.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import type { Call, Treatment } from '../../cluster/relay/relay.js';
import { isWrite } from '../../cluster/relay/request.js';
import { isScenarioNamespace } from '../../kube/marks.js';
import { isEvictingController, operatorOf } from '../../model/history/callers.js';
import { isAboutPodsOrNodes } from '../../model/history/deleting-calls.js';
import type { Fault } from './fault.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';

export interface CallScope {
  /** Only where it is ours to disturb. */
  controller?: Controller;
  operators: readonly RunningOperator[];
  /** The names of the scenario's nodes. */
  nodes: readonly string[];
  /** No other scenario runs beside it. */
  isAlone: boolean;
}

/** These are written all the time, and nothing follows from them. */
const ROUTINE = new Set(['coordination.k8s.io/leases', '/events', 'events.k8s.io/events']);

/** Writes into a history the controller manager's calls about its pods and nodes, and the operators' writes. */
export class RelayedCalls {
  /** Those that no `untilCall` has taken yet. */
  readonly unclaimed: Call[] = [];

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly scope: CallScope,
    private readonly mayBeAwaited: boolean,
  ) {}

  /** Until what it returns is called. `armed` are the scenario's own faults. */
  listen(armed: readonly Fault[]): () => void {
    const [{ recording }, { controller, operators }] = [this.runtime, this.scope];
    const onBlocked = (from: number, faults: object[]) => {
      if (faults.every((fault) => armed.some((own) => own === fault))) return;
      recording.record({ type: 'stall', source: 'operator', from: Math.max(0, recording.timeOf(from)) });
    };
    const stops = [
      controller?.relay.intercept((call) => this.#saw(call)),
      ...operators.map(({ relay }) => relay.intercept((call) => this.#saw(call))),
    ];
    for (const { blockage } of operators) blockage.listeners.add(onBlocked);
    return () => {
      for (const stop of stops) stop?.();
      for (const { blockage } of operators) blockage.listeners.delete(onBlocked);
    };
  }

  #saw(call: Call): Treatment | undefined {
    const { namespace, recording } = this.runtime;
    const isOwn = this.#isOwn(call);
    if (isOwn && this.mayBeAwaited && isAboutPodsOrNodes(call)) {
      this.unclaimed.push(call);
      recording.changes.notify();
    }
    if (!(isOwn || (this.scope.isAlone && isNoScenarios(call))) || !isWorthRecording(call)) return undefined;
    const id = this.runtime.nextId();
    recording.record({
      type: 'call',
      id,
      ...call,
      namespace: call.namespace === namespace ? undefined : call.namespace,
    });
    return { onReply: (reply) => void recording.record({ type: 'reply', id, ...reply }) };
  }

  /** In one of its namespaces, or a cluster-wide object with the name of one of its namespaces or nodes. */
  #isOwn({ namespace, name }: Call): boolean {
    const own = this.runtime.namespaces;
    return namespace ? own.includes(namespace) : own.includes(name) || this.scope.nodes.includes(name);
  }
}

/** An operator's call about an object that belongs to no scenario. The histories of a hunt can be alone together. */
function isNoScenarios({ by, group, resource, namespace, name }: Call): boolean {
  const isNode = !group && resource === 'nodes';
  return operatorOf(by) !== undefined && !isNode && !isScenarioNamespace(namespace ?? name);
}

function isWorthRecording(call: Call): boolean {
  const { by, method, group = '', resource, subresource } = call;
  if (operatorOf(by) !== undefined) return isWrite(call) && !ROUTINE.has(`${group}/${resource}`);
  // An eviction begins with a GET of the pod and a PATCH of its status. A PUT there is about its readiness.
  if (isEvictingController(by) && resource === 'pods' && method !== 'PUT') return true;
  return isWrite(call) && (!subresource || subresource === 'eviction');
}
