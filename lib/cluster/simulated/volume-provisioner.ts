import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { SIMULATED_LABEL } from '../../kube/marks.js';
import type { PodLife } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { parseQuantity } from '../../model/kubernetes/resources.js';
import { type Labels, matchesTerm, type NodeSelectorTerm } from '../../model/kubernetes/selector.js';
import { zoneLabelsOf } from '../../model/kubernetes/zones.js';
import { availabilityOf } from '../../model/workloads/availability.js';
import { HOSTNAME, isForManyNodes, simulatedDriverOf, VOLUME_KINDS, volumeKindOf } from './volume-kinds.js';

export const VOLUMES = '/api/v1/persistentvolumes';
export const STORAGE_CLASSES = '/apis/storage.k8s.io/v1/storageclasses';
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
/** An older way to name a claim's class. It counts before the field. */
export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';
/** On a volume that was made before its pod had a node: `zone` or `node`. It will stay in that of its first pod. */
export const STAYS_IN = 'evictest/stays-in';

export type Claim = V1PersistentVolumeClaim & { metadata: { name: string; namespace: string; uid: string } };
export type Volume = V1PersistentVolume & { metadata: { name: string } };

interface LabelledNode {
  name: string;
  labels: Labels;
}

export function classNameOf({ metadata, spec }: V1PersistentVolumeClaim): string | undefined {
  return metadata?.annotations?.[CLASS_ANNOTATION] ?? spec?.storageClassName ?? undefined;
}

export function madeVolumeName({ metadata }: Claim): string {
  return `pvc-${metadata.uid}`;
}

/** Whether it is for one node at a time, and in the template of a workload that wants several pods. */
export function isShared({ metadata: { name, namespace }, spec }: Claim, timeline: Timeline): boolean {
  const isSharer = (pod: PodLife) =>
    pod.namespace === namespace &&
    !!pod.traits.claims?.includes(name) &&
    !name.includes(pod.name) &&
    (availabilityOf(timeline.workloads.of(pod), timeline).wanted ?? 0) > 1;
  return !isForManyNodes(spec?.accessModes) && [...timeline.pods.values()].some(isSharer);
}

/** The node affinity of a volume that stays on this node, or in its zone. None, where nodes have no zone. */
export function affinityFor(staysIn: string | undefined, labels: Labels): NodeSelectorTerm[] | undefined {
  if (!staysIn) return undefined;
  const [key, value] = staysIn === 'node' ? [HOSTNAME, labels[HOSTNAME]] : (zoneLabelsOf(labels)[0] ?? []);
  return key && value ? [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] : undefined;
}

/**
 * Stands for the provisioner of every storage class: makes a volume for the claim if a real one would now, and the real
 * controller binds the two. `nodes` are those that the claim's pods may use, and
 * `selected` is that of its first pod. Answers with whether it made one.
 */
export async function provision(
  api: Api,
  run: string,
  claim: Claim,
  nodes: readonly LabelledNode[],
  selected?: string,
): Promise<boolean> {
  if (!claim.spec) return false;
  const { accessModes, volumeMode, resources, selector } = claim.spec;
  const { name, namespace, uid } = claim.metadata;
  const className = classNameOf(claim);
  // Such a claim asks for a volume that is there already.
  if (className === '' || selector) return false;
  const path = `${STORAGE_CLASSES}/${encodeURIComponent(className ?? '')}`;
  const storageClass = className ? await api.get<V1StorageClass>(path).catch(ignoring(404)) : undefined;
  const { provisioner, volumeBindingMode, parameters = {} } = storageClass ?? {};
  if (provisioner === 'kubernetes.io/no-provisioner') return false;
  const waitsForPod = volumeBindingMode === 'WaitForFirstConsumer';
  if (waitsForPod ? !selected : await isForOwnVolume(api, claim, !!storageClass)) return false;

  const isReplicated = Object.values(parameters).some((value) => /^regional-pd$|_ZRS$/.test(value));
  const named = volumeKindOf(provisioner ?? className ?? '');
  const kind = isReplicated ? 'replicated' : named === 'zonal' && isForManyNodes(accessModes) ? 'files' : named;
  const { staysIn, isAttached } = VOLUME_KINDS[kind];
  const allowed = storageClass?.allowedTopologies?.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map(({ key, values }) => ({ key, operator: 'In', values })),
  }));
  const open = nodes.filter((node) => allowed?.some((term) => matchesTerm(term, node)) ?? true);
  // With no node selected, a real provisioner picks a zone blindly. The zone of the first pod leaves nothing to luck.
  const followsPod = staysIn && !selected && open.length === nodes.length;
  const node = selected ? nodes.find((one) => one.name === selected) : inTurnFor(name, open);
  const terms = followsPod ? undefined : ((node && affinityFor(staysIn, node.labels)) ?? allowed);
  const driver = provisioner && !provisioner.includes('/') ? provisioner : simulatedDriverOf(kind);
  const volume = {
    metadata: {
      name: madeVolumeName(claim),
      labels: { [SIMULATED_LABEL]: run },
      annotations: followsPod ? { [STAYS_IN]: staysIn } : undefined,
    },
    spec: {
      storageClassName: className,
      accessModes,
      volumeMode,
      capacity: { storage: resources?.requests?.storage },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      nodeAffinity: terms?.length ? { required: { nodeSelectorTerms: terms } } : undefined,
      ...(isAttached ? { csi: { driver, volumeHandle: uid } } : { hostPath: { path: `/var/lib/evictest/${uid}` } }),
    },
  };
  // A volume that is refused is one scenario's trouble, and its pod will say that the claim is not bound.
  await api.create(VOLUMES, volume).catch(ignoring(403, 409, 422));
  return true;
}

/** As a real provisioner does, it spreads the claims of a StatefulSet over the zones by their ordinals. */
function inTurnFor(claim: string, nodes: readonly LabelledNode[]): LabelledNode | undefined {
  const perZone = [...new Map(nodes.map((node) => [zoneLabelsOf(node.labels)[0]?.[1] ?? node.name, node])).values()];
  return perZone[Number(/-(\d+)$/.exec(claim)?.[1] ?? 0) % perZone.length];
}

/** Whether the claim is left to the volumes that the user has brought. */
async function isForOwnVolume(api: Api, claim: Claim, hasClass: boolean): Promise<boolean> {
  const [className = '', { metadata, spec: wanted }] = [classNameOf(claim), claim];
  const { items } = await api.list<Volume>(VOLUMES, { labelSelector: `!${SIMULATED_LABEL}` });
  return items.some(({ spec }) => {
    if (!spec) return false;
    const { claimRef, storageClassName = '', capacity, accessModes, volumeMode } = spec;
    if (claimRef?.name === metadata.name && claimRef.namespace === metadata.namespace) return true;
    if (storageClassName !== className) return false;
    // A name such as `manual`, which has volumes and no StorageClass, has no provisioner either.
    if (className && !hasClass) return true;
    return (
      !claimRef &&
      volumeMode === wanted?.volumeMode &&
      !!wanted?.accessModes?.every((mode) => accessModes?.includes(mode)) &&
      parseQuantity(capacity?.storage ?? '0') >= parseQuantity(wanted.resources?.requests?.storage ?? '0')
    );
  });
}
