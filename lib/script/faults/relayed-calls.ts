import type { Controller } from '../../cluster/cluster.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import type { Subject } from '../../cluster/relay/held-watches.js';
import type { Call, Treatment } from '../../cluster/relay/relay.js';
import { isWrite } from '../../cluster/relay/request.js';
import { isScenarioNamespace } from '../../kube/marks.js';
import { isEvictingController, operatorOf } from '../../model/history/callers.js';
import { nameOfPoint } from '../../model/faults/single-fault.js';
import type { Fault } from './fault.js';
import type { Observer } from './observer.js';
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
  /** It names the points among the calls. */
  observer?: Observer;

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

  /** Whether the scenario may record and disturb what this program does to an object, or is told of it. */
  isInScope(subject: Subject, isOperator: boolean): boolean {
    const [{ namespace, name = '' }, own] = [subject, this.runtime.namespaces];
    if (namespace ? own.includes(namespace) : own.includes(name) || this.scope.nodes.includes(name)) return true;
    return isOperator && this.scope.isAlone && isNoScenarios(subject);
  }

  /** The same for what the program is told. A list of the whole cluster has the scenario's objects too. */
  isNews(subject: Subject, isOperator: boolean): boolean {
    return !isRoutine(subject) && ((!subject.namespace && !subject.name) || this.isInScope(subject, isOperator));
  }

  #saw(call: Call): Treatment | undefined {
    const [{ runtime, observer }, { recording }] = [this, this.runtime];
    if (!this.isInScope(call, operatorOf(call.by) !== undefined)) return undefined;
    if (this.mayBeAwaited) {
      this.unclaimed.push(call);
      recording.changes.notify();
    }
    if (!isWorthRecording(call)) return undefined;
    const [id, point] = [runtime.nextId(), observer?.pointOf(call)];
    const { namespace } = runtime.unlessOwn(call.namespace);
    recording.record({ type: 'call', id, ...call, namespace, point: point && nameOfPoint(point) });
    return {
      ...(point && observer?.listener?.atWrite(point, call, id)),
      onReply: (reply) => void recording.record({ type: 'reply', id, ...reply }),
    };
  }
}

/** The histories of a hunt can be alone together. */
function isNoScenarios({ group, resource, namespace, name = '' }: Subject): boolean {
  const isNode = !group && resource === 'nodes' && name !== '';
  return !isNode && !isScenarioNamespace(namespace ?? name);
}

function isRoutine({ group = '', resource }: Subject): boolean {
  return ROUTINE.has(`${group}/${resource}`);
}

function isWorthRecording(call: Call): boolean {
  const { by, method, resource, subresource } = call;
  if (operatorOf(by) !== undefined) return isWrite(call) && !isRoutine(call);
  // An eviction begins with a GET of the pod and a PATCH of its status. A PUT there is about its readiness.
  if (isEvictingController(by) && resource === 'pods' && method !== 'PUT') return true;
  return isWrite(call) && (!subresource || subresource === 'eviction');
}
