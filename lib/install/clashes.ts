import type { Names } from '../cluster/cluster-wide.js';
import { valueAt } from '../input/json.js';
import { groupOf, isA, isBuiltInGroup, isKnownClusterWide, isKubernetesOwn } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { claimsOf, podSpecOf } from '../input/pod-spec.js';
import { isWebhookConfiguration, mayRefuseOthers } from './webhooks.js';

// How the cluster-wide objects of one scenario could get in the way of another.

/** Kubernetes' own cluster-wide kinds that do nothing until another object names them, unless they are the default. */
const PASSIVE = `ClusterRole ClusterRoleBinding CustomResourceDefinition StorageClass PriorityClass RuntimeClass
  IngressClass CSIDriver ValidatingAdmissionPolicy MutatingAdmissionPolicy PodSecurityPolicy PriorityLevelConfiguration
  DeviceClass VolumeAttributesClass VolumeSnapshotClass GatewayClass`.split(/\s+/);

const DEFAULT_CLASS = ['storageclass.kubernetes.io', 'storageclass.beta.kubernetes.io'].map(
  (prefix) => `${prefix}/is-default-class`,
);

export function isDefaultClass(storageClass: KubeObject): boolean {
  return DEFAULT_CLASS.some((key) => valueAt(storageClass, ['metadata', 'annotations', key]) === 'true');
}

/** Whether this cluster-wide object acts on others that do not name it, so that no other scenario may run beside it. */
export function affectsEveryScenario(object: KubeObject, hasRealNodes: boolean): boolean {
  if (isA(object, 'PriorityClass')) return object.globalDefault === true;
  if (isA(object, 'StorageClass')) return isDefaultClass(object);
  if (isWebhookConfiguration(object)) return mayRefuseOthers(object);
  // A real kubelet runs the chart's own code, which then has these rights in every namespace.
  if (isA(object, 'ClusterRoleBinding')) return hasRealNodes;
  return isKubernetesOwn(object) && !isA(object, ...PASSIVE);
}

/** One name for all classes: before 1.35, a write to any of them can make the controller keep every rule's taint. */
export const DEVICE_CLASSES = 'DeviceClass';

/** The name by which scenarios take turns. A group of custom resources counts as one name, with its definitions. */
function lockNameOf(object: KubeObject): string {
  if (isA(object, 'CustomResourceDefinition')) return String(valueAt(object, ['spec', 'group']));
  if (isA(object, 'DeviceClass')) return DEVICE_CLASSES;
  return isKubernetesOwn(object) ? `${object.kind}/${object.metadata?.name ?? ''}` : groupOf(object);
}

/** Those that will be created cluster-wide, as far as that can be told with no cluster at hand. */
export function knownClusterWide(objects: readonly KubeObject[]): KubeObject[] {
  return objects.filter((one) => isKnownClusterWide(one) && !isA(one, 'Namespace', 'APIService'));
}

/** `created` are the cluster-wide ones among the objects. */
export function clusterWideNamesOf(objects: readonly KubeObject[], created = knownClusterWide(objects)): Names {
  return { creates: [...new Set(created.map(lockNameOf))], uses: [...new Set(objects.flatMap(namesUsedBy))] };
}

/** What another scenario might have created, so that this object would work only while that one runs. */
function namesUsedBy(object: KubeObject): string[] {
  const { priorityClassName, runtimeClassName } = podSpecOf(object) ?? {};
  const named = (kind: string, name: unknown) => (typeof name === 'string' && name ? [`${kind}/${name}`] : []);
  return [
    ...(isBuiltInGroup(groupOf(object)) ? [] : [groupOf(object)]),
    ...named('PriorityClass', priorityClassName).filter((name) => !name.startsWith('PriorityClass/system-')),
    ...named('RuntimeClass', runtimeClassName),
    ...named('CSIDriver', isA(object, 'StorageClass') && object.provisioner),
    ...claimsOf(object).flatMap((claim) => named('StorageClass', valueAt(claim, ['spec', 'storageClassName']))),
  ];
}
