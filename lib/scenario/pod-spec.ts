import { FENCE_TOLERATION, LEASE_LABEL } from '../kube/marks.js';
import type { KubeObject } from '../manifest/objects.js';
import { type PodSpec, podSpecOf } from '../manifest/pod-spec.js';
import { parseToleration, type Toleration, tolerationOf } from '../model/kubernetes/toleration.js';
import type { TestNode } from './node.js';
import type { PodDefaults, ScenarioRuntime } from './runtime.js';

/** `'key=value:NoExecute for 8s'`, or a toleration as in a manifest. */
export type TolerationSpec = string | Toleration;

export function readTolerations(specs: TolerationSpec | readonly TolerationSpec[] = []): Toleration[] {
  return [specs].flat().map((spec) => (typeof spec === 'string' ? parseToleration(spec) : spec));
}

export function scaled(toleration: Toleration, { env: { timeScale } }: ScenarioRuntime): Toleration {
  const { tolerationSeconds } = toleration;
  return typeof tolerationSeconds === 'number'
    ? { ...toleration, tolerationSeconds: tolerationSeconds * timeScale }
    : toleration;
}

/** The scenario's own tolerations at its time scale, with those that it takes to be on its nodes at all. */
export function withHouseTolerations(own: readonly Toleration[], runtime: ScenarioRuntime): Toleration[] {
  const foreign = runtime.env.nodes.flatMap(({ lease }) => lease.foreignTaints.map(tolerationOf));
  const distinct = new Map(foreign.map((toleration) => [JSON.stringify(toleration), toleration]));
  // A node's own taints come first, as the first toleration that matches is the one that counts.
  return [...distinct.values(), ...own.map((toleration) => scaled(toleration, runtime)), FENCE_TOLERATION];
}

/** Passes the restricted Pod Security level, and leaves the user id to the cluster. */
export function plainPodSpec(
  { image, runAsUser }: PodDefaults,
  tolerations: Toleration[],
  gracePeriodSeconds = 1,
): PodSpec {
  return {
    containers: [
      {
        name: 'main',
        image,
        imagePullPolicy: 'IfNotPresent',
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      },
    ],
    securityContext: { runAsNonRoot: true, runAsUser, seccompProfile: { type: 'RuntimeDefault' } },
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: gracePeriodSeconds,
    tolerations,
  };
}

export interface Placement {
  nodes: readonly TestNode[];
  /** Set the node in the pod itself, and so go past the scheduler. */
  bind: boolean;
  /** Give a bound pod a selector that no node matches, so that a real kubelet turns it away. */
  inert?: boolean;
}

/** A copy that can run only in the scenario's namespace and on its nodes, and is otherwise as it was written. */
export function confine(manifest: KubeObject, { nodes, bind, inert }: Placement, runtime: ScenarioRuntime): KubeObject {
  const { namespace, podDefaults, nodes: all } = runtime.env;
  const object = structuredClone(manifest);
  // What a dump carries over from its own cluster. An owner that is not here would get the object deleted.
  const foreign = { uid: undefined, resourceVersion: undefined, ownerReferences: undefined, managedFields: undefined };
  object.metadata = { ...object.metadata, ...foreign, namespace };
  const spec = podSpecOf(object);
  if (!spec) return object;

  spec.tolerations = withHouseTolerations(spec.tolerations ?? [], runtime);
  spec.nodeName = bind ? nodes[0]?.name : undefined;
  spec.nodeSelector = bind && !inert ? undefined : { [LEASE_LABEL]: inert ? 'none' : namespace };
  const nodeSelectorTerms = nodes.map(({ name }) => ({
    matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }],
  }));
  const nodeAffinity =
    bind || nodes.length === all.length
      ? undefined
      : { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  if (spec.affinity ?? nodeAffinity) spec.affinity = { ...(spec.affinity as object | undefined), nodeAffinity };
  if (podDefaults.imageIsForced) {
    for (const container of spec.containers ?? []) container.image = podDefaults.image;
  }
  return object;
}
