import type { Resources } from './resources.js';
import { isSelectedBy, type Labels, type LabelSelector, matchesTerm, type NodeSelectorTerm } from './selector.js';

/** What a pod requires of its node, besides that it tolerates its taints. */
export interface Placement {
  nodeSelector?: Labels;
  /** The terms of its required node affinity. One of them must match. */
  nodeAffinity?: NodeSelectorTerm[];
  /** The terms of its required pod anti-affinity that choose no namespace by its labels. */
  antiAffinity?: {
    labelSelector?: LabelSelector;
    topologyKey: string;
    /** Without this, the term is about the pod's own namespace. */
    namespaces?: string[] | 'all';
  }[];
  /** It has a topology spread constraint that the scheduler must keep. */
  mustSpread?: true;
  /** It has a preferred node affinity, a pod affinity or anti-affinity, a spread constraint or a volume claim. */
  isSteered?: true;
  hasSchedulingGates?: true;
  requests?: Resources;
}

export function selectsNode(
  { nodeSelector, nodeAffinity }: Placement,
  node: { name: string; labels: Labels },
): boolean {
  return (
    isSelectedBy({ matchLabels: nodeSelector }, node.labels) &&
    (nodeAffinity?.some((term) => matchesTerm(term, node)) ?? true)
  );
}
