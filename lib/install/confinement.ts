import { FENCE_TOLERATION, RESERVATION_LABEL, SCENARIO_LABEL } from '../kube/marks.js';
import { isA, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { type PodSpec, podSpecOf } from '../input/pod-spec.js';
import type { Labels, LabelSelector } from '../model/kubernetes/selector.js';
import type { Taint } from '../model/kubernetes/taint.js';
import { type Toleration, tolerationOf } from '../model/kubernetes/toleration.js';
import { InputError } from '../support/input-error.js';
import { translateReferences, translateSelector } from './namespaces.js';
import { keepToScenario } from './removed-fields.js';
import { runWithoutVolumes } from './without-volumes.js';
import {
  dependsOnOtherPods,
  dropDemands,
  type LabelledNode,
  narrowTo,
  nodesMatching,
  poolToDeclare,
  unpin,
} from './node-demands.js';
import type { PodDefaults } from './idle-pod.js';
import { keepInNamespace, refuseHarm } from './shared-cluster.js';
import type { TimeScale } from './time-scale.js';

export interface Destination {
  nodes: readonly { name: string }[];
  /** Set the node in the pod itself, and so go past the scheduler. */
  bind: boolean;
  /** Give a bound pod a selector that no node matches, so that a real kubelet turns it away. */
  inert?: boolean;
  /** The claim of a bare pod. Its devices are on `node`. */
  claim?: { node: string; reserveFor: (pod: { name: string; uid: string }) => Promise<void> };
}

interface Bounds {
  /** The scenario's own. */
  namespace: string;
  namespaceFor: (written?: string) => string;
  /** All of the scenario's nodes, each with the taints that it had before. */
  nodes: readonly { foreignTaints: Taint[] }[];
  labelsOf: (node: string) => Labels;
  /** The scenario has said which labels its nodes have. */
  hasPools: boolean;
  timeScale: TimeScale;
  podDefaults: PodDefaults;
  /** Only on a cluster that other people use. `mayUseNode` allows hostPath and the like. */
  shared?: { mayUseNode: boolean; hasRealNodes: boolean };
  note: (remark: string) => void;
}

/** Keeps what a scenario creates in its own namespaces and on its own nodes. */
export class Confinement {
  constructor(private readonly bounds: Bounds) {}

  /** Whether containers run the image of `--image`, and not their own. */
  get replacesImages(): boolean {
    return this.bounds.podDefaults.imageIsForced;
  }

  /** The namespace in the cluster for a name in a manifest. None, or `default`, is the scenario's own. */
  namespaceFor(written: string | undefined): string {
    return this.bounds.namespaceFor(written);
  }

  /** A manifest's `namespaceSelector`, made to select the same namespaces here, and none of another scenario. */
  namespaceSelectorFor(written: LabelSelector = {}): LabelSelector {
    const { namespace, namespaceFor, shared } = this.bounds;
    const matchExpressions = translateSelector(written, { nameOf: namespaceFor, isShared: !!shared });
    return { matchLabels: { [SCENARIO_LABEL]: namespace }, matchExpressions };
  }

  /** The scenario's own tolerations at its time scale, with those of the fence and of the nodes' own taints. */
  withNodeTolerations(own: readonly Toleration[]): Toleration[] {
    const { nodes, timeScale } = this.bounds;
    const foreign = nodes.flatMap(({ foreignTaints }) => foreignTaints.map(tolerationOf));
    const distinct = new Map(foreign.map((toleration) => [JSON.stringify(toleration), toleration]));
    // A node's own taints come first, as the first toleration that matches is the one that counts.
    return [...distinct.values(), ...own.map((toleration) => timeScale.toleration(toleration)), FENCE_TOLERATION];
  }

  /** Throws for an object that could not be confined. */
  check(manifest: KubeObject): void {
    if (isA(manifest, 'Binding'))
      throw new InputError(
        "A Binding could put a pod on a node that is not the scenario's. Name the node where you create the pod instead.",
      );
    if (this.bounds.shared) refuseHarm(manifest, this.bounds.shared.mayUseNode);
  }

  /** Throws for a change that would undo what `confine` does. */
  checkChange(before: KubeObject, after: KubeObject): void {
    const ties = (object: KubeObject) => {
      const { metadata: { labels = {}, annotations } = {} } = object;
      const { nodeName, nodeSelector } = podSpecOf(object) ?? {};
      const marks = Object.entries({ ...labels, ...(annotations as object), ...nodeSelector });
      return JSON.stringify([nodeName, marks.filter(([key]) => key.startsWith('evictest/')).sort()]);
    };
    if (ties(before) !== ties(after))
      throw new InputError(
        `this would change a nodeName, or a label that begins with "evictest/", of ${titleOf(after)}. Those keep the pods to the scenario's nodes. Leave them as they are.`,
      );
    if (!this.bounds.shared) return;
    this.check(after);
    const [had, has] = [before, after].map((object) => keepInNamespace(structuredClone(object)));
    const added = has?.find((remark) => !had?.includes(remark));
    if (added) throw new InputError(added.replace('was created without', 'cannot be given'));
  }

  /** A copy that can run only in the scenario's namespaces and on its nodes. */
  confine(manifest: KubeObject, placement: Destination): KubeObject {
    const { namespaceFor, podDefaults, shared, note } = this.bounds;
    this.check(manifest);
    const object = structuredClone(manifest);
    // What a dump carries over from its own cluster. An owner that is not here would get the object deleted.
    const foreign = {
      uid: undefined,
      resourceVersion: undefined,
      ownerReferences: undefined,
      managedFields: undefined,
    };
    object.metadata = { ...object.metadata, ...foreign, namespace: namespaceFor(object.metadata?.namespace) };
    translateReferences(object, namespaceFor, (selector) => this.namespaceSelectorFor(selector));
    const remarks = [
      ...(shared ? keepInNamespace(object) : []),
      ...(shared && !shared.hasRealNodes ? runWithoutVolumes(object) : []),
      ...keepToScenario(object),
    ];
    for (const remark of remarks) note(remark);
    const spec = podSpecOf(object);
    if (!spec) return object;

    spec.tolerations = this.withNodeTolerations(spec.tolerations ?? []);
    this.#place(object, spec, placement);
    if (podDefaults.imageIsForced) {
      for (const container of spec.containers ?? []) container.image = podDefaults.image;
    }
    return object;
  }

  /** Its own selector and affinity choose among the nodes that it is given. */
  #place(object: KubeObject, spec: PodSpec, { nodes, bind, inert }: Destination): void {
    const { namespace, labelsOf, note, nodes: all } = this.bounds;
    const given = nodes.map(({ name }) => ({ name, labels: labelsOf(name) }));
    if (unpin(spec, given))
      note(
        `${titleOf(object)} was created without its choice of a node by name, because the scenario has no such node.`,
      );
    if (bind) {
      spec.nodeName = this.#nodeToBind(object, spec, given);
      if (inert) spec.nodeSelector = { [RESERVATION_LABEL]: 'none' };
      return;
    }
    // No pod of it will be Pending, so nothing else would say why it has none.
    if (isA(object, 'DaemonSet') && nodesMatching(spec, given).length === 0)
      note(
        `${titleOf(object)} has no pod, as it selects none of its nodes. ${poolToDeclare(spec, given) ?? ''}`.trim(),
      );
    spec.nodeName = undefined;
    spec.nodeSelector = { ...spec.nodeSelector, [RESERVATION_LABEL]: inert ? 'none' : namespace };
    if (nodes.length < all.length) narrowTo(spec, nodes);
  }

  #nodeToBind(pod: KubeObject, spec: PodSpec, given: LabelledNode[]): string | undefined {
    const { hasPools, note } = this.bounds;
    if (given.length > 1 && dependsOnOtherPods(spec))
      note(
        `${titleOf(pod)} was bound with no regard to its pod affinity and spread. To have the scheduler place it, add "scheduled: true".`,
      );
    const [matching] = nodesMatching(spec, given);
    if (matching) return matching.name;
    const advice = poolToDeclare(spec, given) ?? 'Check its nodeSelector and node affinity.';
    if (hasPools) throw new InputError(`${titleOf(pod)} selects none of the nodes that it may use. ${advice}`);
    // A kubelet turns away a pod that is bound to it and does not select it.
    dropDemands(spec);
    note(
      `${titleOf(pod)} was bound to a node that it does not select, and lost its nodeSelector and node affinity. ${advice}`,
    );
    return given[0]?.name;
  }
}
