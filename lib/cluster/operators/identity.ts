import { ApiError, ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { NAMESPACES } from '../../kube/objects.js';
import { InputError } from '../../support/input-error.js';
import type { Account } from './container.js';

const NAMESPACE = 'evictest-operators';
const BINDINGS = '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings';
/** Longer than any run. */
const TOKEN_SECONDS = 30 * 24 * 3600;

/** How an operator reaches the cluster. */
export interface Login {
  server: string;
  ca: string;
  token: string;
  /** That of its service account. */
  namespace: string;
}

/** A token of the operator's own service account. Without one, it gets an account that may do anything. */
export async function createIdentity(
  api: Api,
  operator: string,
  own: Account | undefined,
  signal: AbortSignal,
): Promise<{ account: Account; token: string }> {
  const settings = { signal, untimed: true };
  const account = own ?? { namespace: NAMESPACE, name: operator };
  const accounts = `${NAMESPACES}/${account.namespace}/serviceaccounts`;
  const binding = {
    metadata: { name: `evictest-operator-${operator}` },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  };
  try {
    if (!own) {
      await api.create(NAMESPACES, { metadata: { name: NAMESPACE } }, settings).catch(ignoring(409));
      await api.create(BINDINGS, binding, settings);
      await api.create(accounts, { metadata: { name: operator } }, settings).catch(ignoring(409));
    }
    const { status } = await api.request<{ status: { token: string } }>('POST', `${accounts}/${account.name}/token`, {
      ...settings,
      body: { spec: { expirationSeconds: TOKEN_SECONDS } },
    });
    return { account, token: status.token };
  } catch (error) {
    throw error instanceof ApiError
      ? new InputError(`The operator ${operator} could not be given a service account: ${error.message}`)
      : error;
  }
}

/** `namespace` is the one that a client takes where it is told none. */
export function kubeconfigOf(name: string, { server, ca, token }: Login, namespace?: string): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  });
}
