import type { Deleter } from '../../model/history/deleters.js';
import type { EvictingController } from '../../model/rules/deadlines/evictor.js';
import { CONTROLLERS } from '../../model/rules/deadlines/evictors.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';
import { SYSTEM_ACCOUNTS } from './input/audit-filter.js';
import type { AuditedRequest } from './input/records.js';

const MANAGER = 'system:kube-controller-manager';

const DELETERS_BY_CONTROLLER = new Map<string | undefined, Deleter['by']>([
  ...CONTROLLERS.map(({ account }) => [account, 'taint-controller'] as const),
  ...[
    'pod-garbage-collector',
    'generic-garbage-collector',
    'namespace-controller',
    'ttl-after-finished-controller',
  ].map((name) => [name, 'garbage-collector'] as const),
  ...['replicaset', 'replication', 'statefulset', 'daemon-set', 'job'].map(
    (kind) => [`${kind}-controller`, 'owner'] as const,
  ),
]);

/** Without accounts of their own, the controllers share one user, and only the end of the user agent tells them apart. */
function controllerOf({ user, agent = '' }: AuditedRequest): string | undefined {
  if (user === MANAGER) return agent.slice(agent.lastIndexOf('/') + 1);
  return user.startsWith(SYSTEM_ACCOUNTS) ? user.slice(SYSTEM_ACCOUNTS.length) : undefined;
}

/** The evicting controller whose account made the request. */
export function evictorBehind(request: AuditedRequest): EvictingController | undefined {
  const account = controllerOf(request);
  return CONTROLLERS.find((controller) => controller.account === account);
}

/** The taint controller has kept the account of the node controller, of which it was once a part. */
export function isByNodeController(request: AuditedRequest): boolean {
  return controllerOf(request) === nodeTaints.account;
}

export function isByPodCollector(request: AuditedRequest): boolean {
  return controllerOf(request) === 'pod-garbage-collector';
}

export function isByControllerManager(request: AuditedRequest): boolean {
  return request.user === MANAGER || DELETERS_BY_CONTROLLER.has(controllerOf(request));
}

/** The node whose kubelet made the request. */
export function kubeletOf({ user }: AuditedRequest): string | undefined {
  return /^system:node:(.+)/.exec(user)?.[1];
}

export function deleterIn(request: AuditedRequest): Deleter {
  const { user, subresource } = request;
  if (subresource === 'eviction') return { by: 'eviction-api', user };
  if (user === 'system:kube-scheduler') return { by: 'preemption', user };
  return { by: DELETERS_BY_CONTROLLER.get(controllerOf(request)) ?? (user === MANAGER ? 'unknown' : 'user'), user };
}
