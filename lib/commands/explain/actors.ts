import type { Deleter } from '../../model/history/deleters.js';
import type { AuditedRequest } from './input/records.js';

const ACCOUNTS = 'system:serviceaccount:kube-system:';
const MANAGER = 'system:kube-controller-manager';

const DELETERS_BY_CONTROLLER = new Map<string | undefined, Deleter['by']>([
  ['node-controller', 'taint-controller'],
  ['device-taint-eviction-controller', 'taint-controller'],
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
  return user.startsWith(ACCOUNTS) ? user.slice(ACCOUNTS.length) : undefined;
}

/** The taint controller has kept the account of the node controller, of which it was once a part. */
export function isByNodeController(request: AuditedRequest): boolean {
  return controllerOf(request) === 'node-controller';
}

export function isByDeviceController(request: AuditedRequest): boolean {
  return controllerOf(request) === 'device-taint-eviction-controller';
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
