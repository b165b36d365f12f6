import type { Api } from '../../kube/client/api.js';
import { now } from '../../support/clock.js';
import type { ApiRequest } from '../relay/request.js';
import type { Account } from './container.js';

const REVIEWS = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
const VERBS: Record<string, string> = { POST: 'create', PUT: 'update', PATCH: 'patch' };

export interface Forbidden {
  /** Such as "delete pods". */
  what: string;
  namespace?: string;
  firstAt: number;
  lastAt: number;
}

/** The calls of an operator that its own roles do not allow. */
export class ForbiddenCalls {
  readonly listeners = new Set<(call: Forbidden) => void>();
  readonly #found = new Map<string, Forbidden>();

  constructor(
    private readonly api: Api,
    readonly account: Account,
  ) {}

  since(clockMs: number): Forbidden[] {
    return [...this.#found.values()].filter(({ lastAt }) => lastAt >= clockMs);
  }

  /** A quota, a webhook and a namespace that is being deleted answer with 403 too, so the authorizer is asked. */
  async saw(request: ApiRequest | undefined, status: number): Promise<void> {
    if (status !== 403 || !request) return;
    const { group, resource, subresource, namespace, name } = request;
    const [verb, lastAt] = [verbOf(request), now()];
    const what = `${verb} ${[resource, group].filter(Boolean).join('.')}${subresource ? `/${subresource}` : ''}`;
    const { account } = this;
    const spec = {
      user: `system:serviceaccount:${account.namespace}:${account.name}`,
      groups: ['system:serviceaccounts', `system:serviceaccounts:${account.namespace}`, 'system:authenticated'],
      resourceAttributes: { verb, group, resource, subresource, namespace, name },
    };
    const review = await this.api
      .request<{ status: { allowed: boolean } }>('POST', REVIEWS, { body: { spec }, untimed: true })
      .catch(() => undefined);
    if (review?.status.allowed !== false) return;
    const key = `${what} ${namespace ?? ''}`;
    const call = { what, namespace, firstAt: this.#found.get(key)?.firstAt ?? lastAt, lastAt };
    this.#found.set(key, call);
    for (const listener of this.listeners) listener(call);
  }

  /** It continues the words "the operator". */
  describe({ what }: Forbidden): string {
    const { namespace, name } = this.account;
    return `was forbidden to ${what}. No role of its service account ${namespace}/${name} allows that`;
  }
}

function verbOf({ method, name, isWatch }: ApiRequest): string {
  if (method === 'DELETE') return name ? 'delete' : 'deletecollection';
  return VERBS[method] ?? (isWatch ? 'watch' : name ? 'get' : 'list');
}
