import { DEVICE_RESOURCES, type DeviceResource } from '../../../model/kubernetes/device.js';
import { CONTROLLERS } from '../../../model/rules/deadlines/evictors.js';
import { nodeTaints } from '../../../model/rules/deadlines/node-taints/evictor.js';

export const SYSTEM_ACCOUNTS = 'system:serviceaccount:kube-system:';
export const NODE_CONTROLLER = `${SYSTEM_ACCOUNTS}${nodeTaints.account}`;
export const EVICTING_USERS = CONTROLLERS.map(({ account }) => `${SYSTEM_ACCOUNTS}${account}`);

const PATH =
  /^\/api(?:\/v1|s\/(?:apps|batch|policy|coordination\.k8s\.io|events\.k8s\.io|resource\.k8s\.io)\/\w+)\/(?:namespaces\/([^/?]+)\/)?(\w+)(?:\/([^/?]+))?(?:\/(\w+))?/;
const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);
const CONNECTIONS = new Set(['exec', 'attach', 'portforward', 'proxy', 'log']);
const WORKLOADS = new Set(
  'deployments statefulsets daemonsets replicasets replicationcontrollers jobs poddisruptionbudgets'.split(' '),
);
export const EVENT_REASONS =
  'TaintManagerEviction RegisteredNode NodeNotReady Killing Preempted SuccessfulDelete'.split(' ');
const KEPT_REASON = new RegExp(EVENT_REASONS.join('|'));

export interface Target {
  namespace?: string;
  resource: string;
  name?: string;
  subresource?: string;
}

/** What a request is about, if it is in one of the API groups that matter. Only the cluster's own API server has them. */
export function targetOf(uri: string): Target | undefined {
  const match = PATH.exec(uri);
  return match ? { namespace: match[1], resource: match[2] ?? '', name: match[3], subresource: match[4] } : undefined;
}

export function isWrite(verb: string): boolean {
  return WRITES.has(verb);
}

/** A list, a watch and a connection to a container take their time on a healthy server too. */
export function isUsuallyQuick({ subresource = '' }: Target, verb: string): boolean {
  return (verb === 'get' || (isWrite(verb) && verb !== 'deletecollection')) && !CONNECTIONS.has(subresource);
}

export function isWorkload(resource: string): boolean {
  return WORKLOADS.has(resource);
}

export function isDeviceResource(resource: string): resource is DeviceResource {
  return (DEVICE_RESOURCES as readonly string[]).includes(resource);
}

/** Also where the entry has only the body of the request. */
export function taintsDevices({ resource }: Target, text: string): boolean {
  return resource === 'devicetaintrules' || (resource === 'resourceslices' && text.includes('NoExecute'));
}

export function isControllerManager(userOrAgent: string): boolean {
  return userOrAgent.includes('kube-controller-manager');
}

/** Decides from the URL and the verb, and at most a search of the entry's text, whether the entry is worth parsing. */
export function mayMatter({ namespace, resource, name, subresource }: Target, verb: string, text: string): boolean {
  const isNodeOrPod = (resource === 'pods' || resource === 'nodes') && !CONNECTIONS.has(subresource ?? '');
  if (!isWrite(verb)) {
    if (!isNodeOrPod) return false;
    if (!name) return !namespace && isControllerManager(text);
    return resource === 'pods' && EVICTING_USERS.some((user) => text.includes(user));
  }
  switch (resource) {
    case 'leases':
      return namespace === 'kube-system' && (name ? name === 'kube-controller-manager' : isControllerManager(text));
    case 'events':
      return text.includes(NODE_CONTROLLER) || KEPT_REASON.test(text);
    case 'serviceaccounts':
      return name === nodeTaints.account && subresource === 'token';
    case 'namespaces':
      return verb === 'delete';
    default:
      return (
        isNodeOrPod ||
        isDeviceResource(resource) ||
        (isWorkload(resource) && !subresource && text.includes('responseObject'))
      );
  }
}
