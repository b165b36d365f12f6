import { isObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import { groupOf, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { claimsOf, type PodSpec, podSpecOf } from '../input/pod-spec.js';
import { InputError } from '../support/input-error.js';
import { removalRemarks } from './removed-fields.js';

const TAKES_TRAFFIC = "could take traffic that is meant for other people's services";

/** Namespaced kinds that act outside their namespace, by `Kind.group`. */
const REFUSED = new Map([
  ['Endpoints.', 'could open a way to any address in the cluster'],
  ['EndpointSlice.discovery.k8s.io', 'could open a way to any address in the cluster'],
  ['Ingress.networking.k8s.io', TAKES_TRAFFIC],
  ['Ingress.extensions', TAKES_TRAFFIC],
  ['Route.route.openshift.io', TAKES_TRAFFIC],
  ['*.gateway.networking.k8s.io', TAKES_TRAFFIC],
  ['CSIStorageCapacity.storage.k8s.io', "would change where other people's pods are scheduled"],
]);

/** What exposes a Service outside the cluster's own network, besides its type. */
const EXPOSING = [
  'externalIPs',
  'externalTrafficPolicy',
  'healthCheckNodePort',
  'allocateLoadBalancerNodePorts',
  'loadBalancerClass',
  'loadBalancerIP',
  'loadBalancerSourceRanges',
];

/** The first field by which its pods could change their node, or reach other people's pods on it. */
function nodeAccessOf(spec: PodSpec): string | undefined {
  const containers = [...objectsIn(spec.containers), ...objectsIn(spec.initContainers)];
  const uses = {
    hostNetwork: spec.hostNetwork,
    hostPID: spec.hostPID,
    hostIPC: spec.hostIPC,
    hostPath: objectsIn(spec.volumes).some(({ hostPath }) => hostPath),
    hostPort: containers.some(({ ports }) => objectsIn(ports).some(({ hostPort }) => hostPort)),
    privileged: containers.some((container) => valueAt(container, ['securityContext', 'privileged'])),
  };
  return Object.entries(uses).find(([, used]) => used)?.[0];
}

/** What an object of its kind could do to other people, if anything. */
export function actsBeyondNamespace(object: KubeObject): string | undefined {
  return REFUSED.get(`${object.kind}.${groupOf(object)}`) ?? REFUSED.get(`*.${groupOf(object)}`);
}

/** For a cluster that other people use. Throws if the object cannot be kept from acting beyond its namespace. */
export function refuseHarm(object: KubeObject, mayUseNode: boolean): void {
  const [what, harm] = [titleOf(object), actsBeyondNamespace(object)];
  if (harm) throw new InputError(`${what} ${harm}, so it is not created on an existing cluster. Leave it out.`);
  if (claimsOf(object).some((claim) => valueAt(claim, ['spec', 'volumeName']) ?? valueAt(claim, ['spec', 'selector'])))
    throw new InputError(
      `${what} claims an existing volume, whose data could be deleted with the namespace. Remove volumeName and selector from the claim.`,
    );
  const access = mayUseNode ? undefined : nodeAccessOf(podSpecOf(object) ?? {});
  if (access)
    throw new InputError(
      `${what} uses ${access}, by which it could change a real node in ways that cannot be undone. Use --simulated-nodes, or allow it with "podSecurity: privileged" in the scenario.`,
    );
}

function keepServiceInside({ apiVersion, kind, spec }: KubeObject): string[] {
  if (apiVersion !== 'v1' || kind !== 'Service' || !isObject(spec)) return [];
  return [
    ...(spec.type === 'NodePort' || spec.type === 'LoadBalancer' ? removeFields(spec, 'type') : []),
    ...removeFields(spec, ...EXPOSING),
    ...objectsIn(spec.ports).flatMap((port) => removeFields(port, 'nodePort')),
  ];
}

/**
 * For a cluster that other people use. Takes out of the object whatever would act beyond its namespace. Answers with
 * remarks that say what was taken out.
 */
export function keepInNamespace(object: KubeObject): string[] {
  const spec = podSpecOf(object);
  // The undo lifts the finalizers of pods and of what the scenario itself created, and knows of no other object.
  const templates = [...claimsOf(object).filter((claim) => claim !== object), valueAt(object, ['spec', 'jobTemplate'])];
  return removalRemarks(object, {
    "its pods could have preempted other people's": removeFields(
      spec,
      'priorityClassName',
      'priority',
      'preemptionPolicy',
    ),
    'what its templates make could have kept the namespace from being deleted': templates.flatMap((template) =>
      removeFields(valueAt(template, ['metadata']), 'finalizers'),
    ),
    "it would have taken an address or a port that is the whole cluster's": keepServiceInside(object),
  });
}
