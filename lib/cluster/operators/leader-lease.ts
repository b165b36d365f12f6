import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import type { ApiRequest } from '../relay/request.js';

/** The Lease by which an operator is the leader: the first that it takes, at its start or in its own namespace. */
export class LeaderLease {
  #asked?: { namespace?: string; name?: string };
  #isTaken = false;

  constructor(private readonly ownNamespace: string) {}

  saw(request: ApiRequest | undefined, status: number, isStarting: boolean): void {
    if (this.#isTaken || request?.resource !== 'leases' || request.isWatch) return;
    const { method, namespace, name } = request;
    if (namespace === 'kube-node-lease' || (!isStarting && namespace !== this.ownNamespace)) return;
    if (name) this.#asked = { namespace, name };
    this.#isTaken = method !== 'GET' && status < 300 && this.#asked !== undefined;
  }

  /** After a kill, the next process would wait until the Lease has run out, which takes 15 s or more. */
  async free(api: Api): Promise<void> {
    const { namespace = '', name = '' } = this.#asked ?? {};
    const path = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/${encodeURIComponent(name)}`;
    if (this.#isTaken) await api.patch(path, { spec: { holderIdentity: '' } }, { untimed: true }).catch(ignoring(404));
  }
}
