import { nodeNumbersIn } from '../../input/node-placeholders.js';
import { isEvicting, type RecordedOperator } from '../../model/history/operators.js';
import type { Taint } from '../../model/kubernetes/taint.js';
import type { NodeChoice } from '../../script/node-choice.js';
import type { NodeOptions } from '../../script/node-pools.js';

/** What a step does to the pods that are on some nodes. */
export interface Disturbance {
  nodes?: NodeChoice;
  /** Given if it only applies taints or a cordon, which may leave running pods alone. */
  taints?: Taint[];
  /** Its own writes do not touch the nodes. */
  byOperator?: boolean;
  /** The pods that decide its outcome, if those are not the ones that the expectations speak of. */
  of?: 'all' | 'guarded' | Pods;
}

/** Pods as a step names them. */
export interface Pods {
  /** Without it, every pod. */
  pod?: string;
  namespace?: string;
}

/** What a step says of some pods. */
export interface Mention extends Pods {
  /**
   * `leaves`: the step means something only if a disturbance has met them. `lasts`: it also speaks of the disturbances
   * that come after it. `fault`: it is aimed at the oldest of them, and all else in the file is about that pod.
   */
  how?: 'leaves' | 'lasts' | 'fault';
}

/** How a step bears on the choice of nodes. */
export interface Aim {
  disturbs?: Disturbance;
  mentions?: Mention;
  /** The node that it adds. */
  adds?: NodeOptions;
}

/** A step that hands a node's name to an operator may have it do anything to the pods there. */
export function aimAtNodesIn(value: unknown): Aim {
  const nodes = nodeNumbersIn(value);
  return nodes.length > 0 ? { disturbs: { nodes, byOperator: true } } : {};
}

/** The aim of a step that names a namespace beside its pods. */
export function inNamespace({ disturbs, mentions, ...rest }: Aim, namespace?: string): Aim {
  return {
    ...rest,
    disturbs: typeof disturbs?.of === 'object' ? { ...disturbs, of: { ...disturbs.of, namespace } } : disturbs,
    mentions: mentions && { ...mentions, namespace },
  };
}

/** Whether it can take running pods away. An operator may do that for any taint. */
export function reachesPods({ taints }: Disturbance, operators: readonly RecordedOperator[] = []): boolean {
  return (
    taints?.some((taint) => isEvicting(taint, operators) || operators.some(({ evicts }) => evicts.length === 0)) ?? true
  );
}
