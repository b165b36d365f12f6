import type { Api } from '../../kube/client/api.js';
import { InputError } from '../../support/input-error.js';

export interface PolicyRule {
  apiGroups: [string];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

const rule = (group: string, resources: string, verbs: string): PolicyRule => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});

/** The roles in docs/clusterrole.yaml, which is generated from here. */
export const ROLES = {
  evictest: [
    rule('', 'nodes', 'get list watch patch'),
    rule('', 'namespaces', 'get list create patch delete'),
    rule('', 'pods', 'get list watch create patch delete'),
    rule('', 'events', 'list watch'),
    rule('apps', 'daemonsets deployments statefulsets', 'get list create patch'),
    rule('batch', 'jobs', 'get list create'),
    rule('policy', 'poddisruptionbudgets', 'get create'),
  ],
  'evictest-simulated-nodes': [
    rule('', 'nodes', 'create delete'),
    rule('', 'nodes/status pods/status', 'patch'),
    rule('coordination.k8s.io', 'leases', 'create patch delete'),
  ],
  'evictest-watch': [rule('', 'nodes pods events', 'list watch')],
  'evictest-watch-leader': [
    { ...rule('coordination.k8s.io', 'leases', 'get'), resourceNames: ['kube-controller-manager'] },
  ],
};

/** Asks the server, and changes nothing. */
export async function checkPermissions(api: Api, rules: readonly PolicyRule[], namespace?: string): Promise<void> {
  const wanted = rules.flatMap(({ apiGroups: [group], resources, verbs }) =>
    resources.flatMap((path) => verbs.map((verb) => ({ group, path, verb }))),
  );
  const denied = await Promise.all(
    wanted.map(async ({ group, path, verb }) => {
      const [resource, subresource] = path.split('/');
      const scope = resource === 'leases' ? 'kube-node-lease' : resource === 'nodes' ? undefined : namespace;
      const body = { spec: { resourceAttributes: { group, resource, subresource, verb, namespace: scope } } };
      const { status } = await api.request<{ status: { allowed: boolean } }>(
        'POST',
        '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
        { body },
      );
      return status.allowed ? [] : [`${verb} ${path}`];
    }),
  );
  if (denied.flat().length === 0) return;
  throw new InputError(
    `This user lacks the permission to ${denied.flat().join(', ')}. Nothing was changed. The roles in evictest's docs/clusterrole.yaml grant what is needed.`,
  );
}
