import type { Names } from '../../cluster/cluster-wide.js';
import { valueAt } from '../../manifest/json.js';
import { groupOf, isA, isKnownClusterWide, isKubernetesOwn } from '../../manifest/kinds.js';
import type { KubeObject } from '../../manifest/objects.js';
import { podSpecOf } from '../../manifest/pod-spec.js';

// How the cluster-wide objects of one scenario could get in the way of another.

/** They would send requests to a pod of the chart, with a certificate for a namespace that the pod is not in. */
export function callsABackend(object: KubeObject): boolean {
  return isA(object, 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration', 'APIService');
}

/** Whether it acts on objects that do not name it, so that no other scenario may run while it is there. */
export function affectsEveryScenario(object: KubeObject): boolean {
  if (isA(object, 'PriorityClass')) return object.globalDefault === true;
  if (isA(object, 'StorageClass'))
    return valueAt(object, ['metadata', 'annotations', 'storageclass.kubernetes.io/is-default-class']) === 'true';
  return isA(
    object,
    'PersistentVolume',
    'ValidatingAdmissionPolicyBinding',
    'MutatingAdmissionPolicyBinding',
    'FlowSchema',
  );
}

/** The name by which scenarios take turns. A group of custom resources counts as one name, with its definitions. */
export function lockNameOf(object: KubeObject): string {
  if (isA(object, 'CustomResourceDefinition')) return String(valueAt(object, ['spec', 'group']));
  return isKubernetesOwn(object) ? `${object.kind}/${object.metadata?.name ?? ''}` : groupOf(object);
}

/** As far as they can be told with no cluster at hand. */
export function clusterWideNamesOf(objects: readonly KubeObject[]): Names {
  const created = objects.filter((one) => isKnownClusterWide(one) && !isA(one, 'Namespace') && !callsABackend(one));
  const used = objects.flatMap((object) => {
    const { priorityClassName, runtimeClassName } = podSpecOf(object) ?? {};
    return [
      groupOf(object),
      ...(typeof priorityClassName === 'string' ? [`PriorityClass/${priorityClassName}`] : []),
      ...(typeof runtimeClassName === 'string' ? [`RuntimeClass/${runtimeClassName}`] : []),
    ];
  });
  return { creates: [...new Set(created.map(lockNameOf))], uses: [...new Set(used)] };
}
