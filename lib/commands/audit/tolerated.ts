import { type Effect, isEffect, isNodeConditionKey, type Taint } from '../../model/kubernetes/taint.js';
import { firstMatch, type Toleration, tolerationOf } from '../../model/kubernetes/toleration.js';
import { type Due, firstDue } from '../../model/rules/deadlines/due.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';

/** No real key or value is this, so only a toleration of any key, or any value, matches it. */
const ANY = '*';

/** Besides Kubernetes' own: those of a cloud's controller, the cluster autoscaler and Karpenter. */
const OF_A_PASSING_STATE = /^(node\.cloudprovider\.kubernetes\.io\/|ToBeDeletedByClusterAutoscaler$|karpenter\.sh\/)/;

/** Whether it marks a node as cordoned, unhealthy or leaving. A pod that tolerates it goes to such a node, or stays there. */
export function isMeantToKeepPodsOff({ key }: Taint): boolean {
  return isNodeConditionKey(key) || OF_A_PASSING_STATE.test(key);
}

/** The tolerations to advise for these taints. */
export function tolerationsFor(taints: readonly Taint[]): Toleration[] {
  return taints.filter((taint) => !isMeantToKeepPodsOff(taint)).map(tolerationOf);
}

/** When a pod is evicted if these taints all arrive now. */
export function dueUnder(tolerations: readonly Toleration[], taints: readonly Taint[]): Due | undefined {
  return firstDue(nodeTaints, { tolerations, taints: taints.map((taint) => ({ taint })) });
}

/** The taints that a toleration is meant for. */
export function taintsBehind({ key = ANY, operator, value, effect }: Toleration): Taint[] {
  const effects: Effect[] = isEffect(effect) ? [effect] : ['NoSchedule', 'NoExecute'];
  const justPast = String(Number(value) + (operator === 'Gt' ? 1 : -1));
  const matched = operator === 'Exists' ? ANY : operator === 'Gt' || operator === 'Lt' ? justPast : value;
  return effects.map((each) => ({ key, ...(matched && { value: matched }), effect: each }));
}

/** Whether these tolerate all that `wanted` does, for at least as long. */
export function covers(tolerations: readonly Toleration[], wanted: Toleration): boolean {
  const secondsUnder = (list: readonly Toleration[], taint: Taint) => dueUnder(list, [taint])?.seconds ?? Infinity;
  return taintsBehind(wanted).every(
    (taint) => firstMatch(tolerations, taint) && secondsUnder(tolerations, taint) >= secondsUnder([wanted], taint),
  );
}
