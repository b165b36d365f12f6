import { FENCE_TOLERATION, RESERVATION_LABEL } from '../kube/marks.js';
import type { KubeObject } from '../manifest/objects.js';
import { podSpecOf } from '../manifest/pod-spec.js';
import type { Taint } from '../model/kubernetes/taint.js';
import { type Toleration, tolerationOf } from '../model/kubernetes/toleration.js';
import { InputError } from '../support/input-error.js';
import { type PodDefaults, scaled } from './pod-spec.js';
import { keepInNamespace } from './shared-cluster.js';

export interface Placement {
  nodes: readonly { name: string }[];
  /** Set the node in the pod itself, and so go past the scheduler. */
  bind: boolean;
  /** Give a bound pod a selector that no node matches, so that a real kubelet turns it away. */
  inert?: boolean;
}

interface Bounds {
  namespace: string;
  /** All of the scenario's nodes, each with the taints that it had before. */
  nodes: readonly { foreignTaints: Taint[] }[];
  timeScale: number;
  podDefaults: PodDefaults;
  /** Only on a cluster that other people use. `mayUseNode` allows hostPath and the like. */
  shared?: { mayUseNode: boolean; note: (remark: string) => void };
}

/** Keeps what a scenario creates in its own namespace and on its own nodes. */
export class Confinement {
  constructor(private readonly bounds: Bounds) {}

  /** The scenario's own tolerations at its time scale, with those of the fence and of the nodes' own taints. */
  withNodeTolerations(own: readonly Toleration[]): Toleration[] {
    const { nodes, timeScale } = this.bounds;
    const foreign = nodes.flatMap(({ foreignTaints }) => foreignTaints.map(tolerationOf));
    const distinct = new Map(foreign.map((toleration) => [JSON.stringify(toleration), toleration]));
    // A node's own taints come first, as the first toleration that matches is the one that counts.
    return [...distinct.values(), ...own.map((toleration) => scaled(toleration, timeScale)), FENCE_TOLERATION];
  }

  /** A copy that can run only in the scenario's namespace and on its nodes. */
  confine(manifest: KubeObject, { nodes, bind, inert }: Placement): KubeObject {
    const { namespace, podDefaults, shared, nodes: all } = this.bounds;
    if (manifest.apiVersion === 'v1' && manifest.kind === 'Binding')
      throw new InputError(
        "A Binding could put a pod on a node that is not the scenario's. Name the node where you create the pod instead.",
      );
    const object = structuredClone(manifest);
    // What a dump carries over from its own cluster. An owner that is not here would get the object deleted.
    const foreign = {
      uid: undefined,
      resourceVersion: undefined,
      ownerReferences: undefined,
      managedFields: undefined,
    };
    object.metadata = { ...object.metadata, ...foreign, namespace };
    if (shared) for (const remark of keepInNamespace(object, shared.mayUseNode)) shared.note(remark);
    const spec = podSpecOf(object);
    if (!spec) return object;

    spec.tolerations = this.withNodeTolerations(spec.tolerations ?? []);
    spec.nodeName = bind ? nodes[0]?.name : undefined;
    spec.nodeSelector = bind && !inert ? undefined : { [RESERVATION_LABEL]: inert ? 'none' : namespace };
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
}
