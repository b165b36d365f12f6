import type { V1DaemonSet, V1Job, V1ReplicaSet } from '@kubernetes/client-node';
import type { BudgetEntry, WorkloadEntry } from '../../model/history/object-entries.js';
import { afterDaemonSetController } from '../../model/kubernetes/default-tolerations.js';
import { atLeast } from '../../model/kubernetes/version.js';
import { placementOf } from '../placement.js';
import type { ServedObject } from './object-log.js';

type BudgetSpec = Pick<BudgetEntry, 'selector' | 'minAvailable' | 'maxUnavailable' | 'unhealthyPodEvictionPolicy'>;
type Wish = Pick<WorkloadEntry, 'replicas' | 'completions' | 'failed' | 'backsOffPerIndex' | 'template'>;

const replicated = ({ spec }: V1ReplicaSet): Wish => ({ replicas: spec?.replicas ?? 1 });

const WISHES = new Map<string, (object: ServedObject) => Wish>([
  ['apps/v1 Deployment', replicated],
  ['apps/v1 StatefulSet', replicated],
  ['apps/v1 ReplicaSet', replicated],
  ['v1 ReplicationController', replicated],
  ['apps/v1 DaemonSet', wishOfDaemonSet],
  ['batch/v1 Job', wishOfJob],
]);

/** The collections that are watched from the start. Of ReplicaSets, which are many and large, only the owners are needed. */
export function workloadCollections(version: string, namespace?: string): string[] {
  const within = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return [
    ...['deployments', 'statefulsets', 'daemonsets'].map((resource) => `/apis/apps/v1${within}/${resource}`),
    `/apis/batch/v1${within}/jobs`,
    budgetsPath(version, namespace),
  ];
}

export function budgetsPath(version: string, namespace?: string): string {
  const within = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `/apis/policy/${atLeast(version, '1.21.0') ? 'v1' : 'v1beta1'}${within}/poddisruptionbudgets`;
}

/** The entry for a workload or a disruption budget. A Deployment speaks for its ReplicaSets. */
export function stateOfObject(object: ServedObject): Omit<WorkloadEntry, 'at'> | Omit<BudgetEntry, 'at'> | undefined {
  const { apiVersion = '', kind = '', metadata: { name = '', namespace = '', ownerReferences = [] } = {} } = object;
  if (kind === 'PodDisruptionBudget' && apiVersion.startsWith('policy/')) {
    const { spec = {} } = object as { spec?: BudgetSpec };
    const { minAvailable, maxUnavailable, unhealthyPodEvictionPolicy } = spec;
    // Before policy/v1, an empty selector selected no pod.
    const selector =
      apiVersion === 'policy/v1' || Object.keys(spec.selector ?? {}).length > 0 ? spec.selector : undefined;
    return { type: 'budget', name, namespace, selector, minAvailable, maxUnavailable, unhealthyPodEvictionPolicy };
  }
  if (ownerReferences.some((owner) => owner.controller && owner.kind === 'Deployment')) return undefined;
  const wish = WISHES.get(`${apiVersion} ${kind}`)?.(object);
  const minReadySeconds = (object as { spec?: { minReadySeconds?: number } }).spec?.minReadySeconds || undefined;
  return wish && { type: 'workload', object: `${kind}/${name}`, namespace, ...wish, minReadySeconds };
}

function wishOfDaemonSet({ spec }: V1DaemonSet): Wish {
  const pod = spec?.template.spec;
  const { nodeSelector, nodeAffinity } = placementOf(pod);
  const tolerations = afterDaemonSetController(pod?.tolerations ?? [], pod?.hostNetwork === true);
  return { template: { nodeSelector, nodeAffinity, tolerations } };
}

/** A Job that has failed still counts as wanting its pods, so that it is not taken for healthy. */
function wishOfJob({ spec, status }: V1Job): Wish {
  const is = (type: string) => status?.conditions?.some((one) => one.type === type && one.status === 'True') === true;
  const parallelism = spec?.parallelism ?? 1;
  return {
    replicas: spec?.suspend || is('Complete') ? 0 : parallelism,
    completions: spec?.completions ?? parallelism,
    failed: is('Failed') || is('FailureTarget') || undefined,
    backsOffPerIndex: spec?.backoffLimitPerIndex !== undefined || undefined,
  };
}
