import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { NodeEntry, PodEntry } from '../model/history/entry.js';
import type { Taint } from '../model/kubernetes/taint.js';

interface Identified {
  metadata: { name: string; uid: string; resourceVersion: string };
}

/** As the server returns them, in raw JSON: a field typed `Date` holds a string. */
export type Node = V1Node & Identified;
export type Pod = V1Pod & Identified & { metadata: { namespace: string } };

export const NODES = '/api/v1/nodes';
export const PODS = '/api/v1/pods';
export const NAMESPACES = '/api/v1/namespaces';

export function nodePath(name: string): string {
  return `${NODES}/${encodeURIComponent(name)}`;
}

export function podsPath(namespace: string, name?: string): string {
  return `${NAMESPACES}/${encodeURIComponent(namespace)}/pods${name ? `/${encodeURIComponent(name)}` : ''}`;
}

export function taintsOf(node: V1Node): Taint[] {
  return (node.spec?.taints ?? []).map(({ key, value, effect }) => ({ key, ...(value && { value }), effect }) as Taint);
}

export type NodeState = Omit<NodeEntry, 'at'>;
export type PodState = Omit<PodEntry, 'at'>;

export function stateOfNode(node: Node): NodeState {
  const ready = node.status?.conditions?.find(({ type }) => type === 'Ready')?.status ?? 'Unknown';
  return { type: 'node', node: node.metadata.name, taints: taintsOf(node), ready: ready as NodeEntry['ready'] };
}

export function stateOfPod({ metadata, spec, status }: Pod): PodState {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const [term] = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const disruption = status?.conditions?.find(
    (condition) => condition.type === 'DisruptionTarget' && condition.status === 'True',
  );
  return {
    type: 'pod',
    uid: metadata.uid,
    pod: metadata.name,
    namespace: metadata.namespace,
    node: spec?.nodeName,
    phase: status?.phase ?? 'Pending',
    tolerations: spec?.tolerations ?? [],
    owner: owner && `${owner.kind}/${owner.name}`,
    pinnedTo: term?.matchFields?.find(({ operator }) => operator === 'In')?.values?.[0],
    disruption: disruption?.reason,
    deleting: metadata.deletionTimestamp ? true : undefined,
  };
}

const HOPELESS = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainerError|CrashLoopBackOff)/;

/** Why the kubelet will not run this pod, if it has said so. */
export function troubleOf({ status }: Pod): string | undefined {
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const waiting = statuses.map(({ state }) => state?.waiting).find((state) => HOPELESS.test(state?.reason ?? ''));
  const trouble: { reason?: string; message?: string } | undefined =
    waiting ?? (status?.phase === 'Failed' ? status : undefined);
  return trouble && `${trouble.reason ?? 'Failed'}: ${trouble.message ?? 'its containers ended'}`;
}
