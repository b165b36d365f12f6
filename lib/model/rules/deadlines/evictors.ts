import type { Caller } from '../../history/callers.js';
import type { PodLife, TaintInterval } from '../../history/lives.js';
import type { RecordedOperator } from '../../history/operators.js';
import type { Timeline } from '../../history/timeline.js';
import { deviceTaints } from './device-taints/evictor.js';
import type { EvictingController, Evictor } from './evictor.js';
import { nodeTaints } from './node-taints/evictor.js';
import { operatorEvictor } from './operators/evictor.js';

/** Kubernetes' own evictors. The relay, the rules, `explain` and the list of known bugs all read this. */
export const CONTROLLERS = [nodeTaints, deviceTaints] as const satisfies readonly EvictingController[];

export type ControllerId = (typeof CONTROLLERS)[number]['id'];

export function controllerWithId(id: Caller): EvictingController | undefined {
  return CONTROLLERS.find((controller) => controller.id === id);
}

/** The controller that gives a pod this reason in its DisruptionTarget condition. */
export function controllerWithReason(reason: string | undefined): EvictingController | undefined {
  return CONTROLLERS.find((controller) => controller.reason === reason);
}

const NO_OPERATORS: readonly RecordedOperator[] = [];
const made = new WeakMap<readonly RecordedOperator[], Evictor[]>();

/** Every program that evicts pods for the taints of nodes, in a cluster with these operators. The taint controller comes first. */
export function evictorsOf({ operators = NO_OPERATORS }: { operators?: readonly RecordedOperator[] }): Evictor[] {
  let evictors = made.get(operators);
  if (!evictors) {
    evictors = [nodeTaints, ...operators.filter(({ evicts }) => evicts.length > 0).map(operatorEvictor)];
    made.set(operators, evictors);
  }
  return evictors;
}

/** Those, and each other controller whose objects the history has. */
export function evictorsIn(timeline: Timeline): Evictor[] {
  const ofNodes = evictorsOf(timeline.start);
  return [...ofNodes, ...CONTROLLERS.filter((one) => !ofNodes.includes(one) && one.isJudgedIn(timeline))];
}

/** The taints that a pod has met and that some evictor acts on, in the order in which they arrived. */
export function evictingTaintsOf(pod: PodLife, timeline: Timeline): TaintInterval[] {
  return evictorsIn(timeline)
    .flatMap((evictor) => evictor.taintsOf(pod, (at) => at, timeline))
    .sort((a, b) => a.arrived.to - b.arrived.to);
}
