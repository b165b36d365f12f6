import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { NodeEntry } from '../model/history/object-entries.js';
import type { Taint } from '../model/kubernetes/taint.js';
import { SIMULATED_LABEL } from './marks.js';
import { amountsOf } from './placement.js';

interface Identified {
  metadata: { name: string; uid: string; resourceVersion: string };
}

/** As the server returns them, in raw JSON: a field typed `Date` holds a string. */
export type Node = V1Node & Identified;
export type Pod = V1Pod & Identified & { metadata: { namespace: string } };

export const NODES = '/api/v1/nodes';
export const NODE_LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
export const PODS = '/api/v1/pods';
export const NAMESPACES = '/api/v1/namespaces';

export function nodePath(name: string): string {
  return `${NODES}/${encodeURIComponent(name)}`;
}

export function podsPath(namespace: string, name?: string): string {
  return `${NAMESPACES}/${encodeURIComponent(namespace)}/pods${name ? `/${encodeURIComponent(name)}` : ''}`;
}

export function taintsOf(node: Pick<V1Node, 'spec'>): Taint[] {
  return (node.spec?.taints ?? []).map(({ key, value, effect }) => ({ key, ...(value && { value }), effect }) as Taint);
}

export type NodeState = Omit<NodeEntry, 'at'>;

export function stateOfNode(node: Node): NodeState {
  const ready = node.status?.conditions?.find(({ type }) => type === 'Ready')?.status ?? 'Unknown';
  const { labels = {} } = node.metadata;
  const simulated = SIMULATED_LABEL in labels || undefined;
  const traits = { labels, allocatable: amountsOf(node.status?.allocatable), simulated };
  return { type: 'node', node: node.metadata.name, taints: taintsOf(node), ready: ready as NodeEntry['ready'], traits };
}
