import { valueAt } from './json.js';
import type { KubeObject } from './objects.js';

type Typed = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** Those that can be told with no cluster at hand. For any other kind, the cluster is asked when it is created. */
const CLUSTER_WIDE = new Set(
  `Namespace Node PersistentVolume ClusterRole ClusterRoleBinding CustomResourceDefinition StorageClass PriorityClass
  RuntimeClass IngressClass CSIDriver APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration
  ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
  PodSecurityPolicy FlowSchema PriorityLevelConfiguration DeviceClass VolumeAttributesClass VolumeSnapshotClass
  GatewayClass DeviceTaintRule ResourceSlice`.split(/\s+/),
);

export const NAMESPACE_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** Empty for the core group. */
export function groupOf({ apiVersion }: Pick<Typed, 'apiVersion'>): string {
  return apiVersion.split('/').slice(0, -1).join();
}

/** Whether its group is one that Kubernetes keeps for itself, so that a custom resource cannot pass for it. */
export function isKubernetesOwn(object: Typed): boolean {
  return /^[^.]*$|\.k8s\.io$/.test(groupOf(object));
}

/** Whether it is one of the common groups that no CustomResourceDefinition can add or take away. */
export function isBuiltInGroup(group: string): boolean {
  return /^([^.]*|(rbac\.authorization|networking|scheduling|storage|apiextensions)\.k8s\.io)$/.test(group);
}

/** Whether it is one of these kinds of Kubernetes' own. */
export function isA(object: Typed, ...kinds: string[]): boolean {
  return kinds.includes(object.kind) && isKubernetesOwn(object);
}

export function isKnownClusterWide(object: Typed): boolean {
  return CLUSTER_WIDE.has(object.kind) && isKubernetesOwn(object);
}

/** Whether this CustomResourceDefinition defines the object's kind. */
export function defines(definition: KubeObject, object: Typed): boolean {
  return (
    isA(definition, 'CustomResourceDefinition') &&
    valueAt(definition, ['spec', 'group']) === groupOf(object) &&
    valueAt(definition, ['spec', 'names', 'kind']) === object.kind
  );
}

/** For a message: `Deployment web`. */
export function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata?.name ?? metadata?.generateName ?? ''}`.trim();
}

/** For a remark: `ClusterRole a`, or `3 of ClusterRole` where a kind has more than two. */
export function listOf(objects: readonly KubeObject[]): string {
  return [...new Set(objects.map(({ kind }) => kind))]
    .flatMap((kind) => {
      const ofKind = objects.filter((object) => object.kind === kind);
      return ofKind.length > 2 ? `${ofKind.length} objects of kind ${kind}` : ofKind.map(titleOf);
    })
    .join(', ');
}
