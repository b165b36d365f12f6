import { hasStatus, ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { listKind } from '../../kube/client/list-kind.js';
import type { KubeObject } from '../../input/objects.js';
import { InputError } from '../../support/input-error.js';
import { atLeast } from '../../model/kubernetes/version.js';

type Resource = [apiVersion: string, kind: string];

const OPENSHIFT: Resource = ['apps.openshift.io/v1', 'DeploymentConfig'];

/** Only reads. With no namespace, it reads them all. */
export async function listWorkloads(
  api: Api,
  namespace?: string,
): Promise<{ objects: KubeObject[]; warnings: string[] }> {
  const isOpenShift = await api.get(`/apis/${OPENSHIFT[0]}`).catch(ignoring(403, 404));
  const resources: Resource[] = [
    ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind): Resource => ['apps/v1', kind]),
    ...(isOpenShift ? [OPENSHIFT] : []),
    [atLeast(api.version, '1.21.0') ? 'batch/v1' : 'batch/v1beta1', 'CronJob'],
    ['batch/v1', 'Job'],
    ['v1', 'ReplicationController'],
    ['v1', 'Pod'],
  ];
  const scope = namespace === undefined ? 'all namespaces' : `the namespace ${namespace}`;
  const forbidden: string[] = [];
  const lists = await Promise.all(
    resources.map((resource) =>
      list(api, resource, namespace).catch((error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        forbidden.push(`${resource[1]}s`);
        return [];
      }),
    ),
  );
  if (forbidden.includes('Pods')) {
    throw new InputError(
      `This user may not list pods in ${scope}. Choose another with -n, or ask for the role "view".`,
    );
  }
  const unseen = `This user may not list ${forbidden.sort().join(', ')} in ${scope}, so only their pods are audited.`;
  return { objects: lists.flat(), warnings: forbidden.length > 0 ? [unseen] : [] };
}

export function listNodes(api: Api): Promise<KubeObject[]> {
  return list(api, ['v1', 'Node']).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    throw new InputError('This user may not list nodes, so their taints are unknown. Name the taints with --taint.');
  });
}

export async function listRuntimeClasses(api: Api): Promise<KubeObject[]> {
  return (await list(api, ['node.k8s.io/v1', 'RuntimeClass']).catch(ignoring(403, 404))) ?? [];
}

function list(api: Api, [apiVersion, kind]: Resource, namespace?: string): Promise<KubeObject[]> {
  return listKind(api, { apiVersion, kind }, namespace);
}
