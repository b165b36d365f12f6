import { groupOf } from '../../input/kinds.js';
import type { Api } from '../../kube/client/api.js';
import { DEVICE_RESOURCES } from '../../model/kubernetes/device.js';
import { groupBy } from '../../support/group-by.js';
import { InputError } from '../../support/input-error.js';
import { COPIED_KINDS } from './copied-kinds.js';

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

/** Without these, only the scenarios that drain are skipped. A role from an earlier release does not have them. */
export const DRAIN_RULES = [rule('', 'pods/eviction', 'create'), rule('policy', 'poddisruptionbudgets', 'list')];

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
    ...DRAIN_RULES,
  ],
  // No run is refused for want of this one. With it, a change of a workload's scale is seen.
  'evictest-workloads': [
    rule('apps', 'daemonsets deployments statefulsets', 'list watch'),
    rule('batch', 'jobs', 'list watch'),
    rule('policy', 'poddisruptionbudgets', 'list watch'),
  ],
  'evictest-simulated-nodes': [
    rule('', 'nodes', 'create delete'),
    rule('', 'nodes/status pods/status', 'patch'),
    rule('coordination.k8s.io', 'leases', 'create patch delete'),
  ],
  // Without this one, only the scenarios that use devices are skipped.
  'evictest-devices': [
    rule('resource.k8s.io', 'resourceslices devicetaintrules deviceclasses', 'get list watch create patch delete'),
    rule('resource.k8s.io', 'resourceclaims', 'get list watch create patch'),
    rule('resource.k8s.io', 'resourceclaims/status resourceclaims/binding', 'patch'),
  ],
  'evictest-rehearse': [...groupBy(COPIED_KINDS, groupOf)].map(([group, kinds]) =>
    rule(group, kinds.map(({ plural }) => plural).join(' '), 'list'),
  ),
  'evictest-watch': [rule('', 'nodes pods events', 'list watch')],
  'evictest-watch-devices': [rule('resource.k8s.io', DEVICE_RESOURCES.join(' '), 'list watch')],
  'evictest-watch-leader': [
    { ...rule('coordination.k8s.io', 'leases', 'get'), resourceNames: ['kube-controller-manager'] },
  ],
};

/** Asks the server, and changes nothing. Answers with words such as `create pods/eviction`. */
export async function missingPermissions(
  api: Api,
  rules: readonly PolicyRule[],
  namespace?: string,
): Promise<string[]> {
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
  return denied.flat();
}

export async function checkPermissions(api: Api, rules: readonly PolicyRule[], namespace?: string): Promise<void> {
  const missing = await missingPermissions(api, rules, namespace);
  if (missing.length === 0) return;
  throw new InputError(
    `This user lacks the permission to ${missing.join(', ')}. Nothing was changed. The roles in evictest's docs/clusterrole.yaml grant what is needed.`,
  );
}
