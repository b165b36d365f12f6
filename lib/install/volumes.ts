import { randomBytes } from 'node:crypto';
import type { V1PersistentVolume, V1StorageClass } from '@kubernetes/client-node';
import {
  HOSTNAME,
  isForManyNodes,
  simulatedDriverOf,
  type VolumeKind,
  volumeKindOf,
} from '../cluster/simulated/volume-kinds.js';
import {
  CLASS_ANNOTATION,
  type Claim,
  classNameOf,
  SELECTED_NODE,
  STORAGE_CLASSES,
  type Volume,
  VOLUMES,
} from '../cluster/simulated/volume-provisioner.js';
import { isObject, type JsonObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import { isA, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { claimsOf, podSpecOf } from '../input/pod-spec.js';
import { ignoring } from '../kube/client/api-error.js';
import type { Api } from '../kube/client/api.js';
import { SIMULATED_LABEL } from '../kube/marks.js';
import { isZoneKey, zoneLabelsOf } from '../model/kubernetes/zones.js';
import { isDefaultClass } from './clashes.js';
import type { LabelledNode } from './node-demands.js';
import { markWhatTiesVolumes } from './without-volumes.js';

// What the claims, volumes and classes of another cluster become here. The manifests are as they were written, and no
// API server has checked them.

interface Site {
  api: Api;
  isShared: boolean;
  hasRealNodes: boolean;
  /** Those that the manifests' pods may use, in the order of their numbers. */
  nodes: readonly LabelledNode[];
  note: (remark: string) => void;
}

/** What the binder and the scheduler of a dump's cluster wrote on a claim. */
const OF_A_BINDING = [
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
  'volume.kubernetes.io/storage-provisioner',
  'volume.beta.kubernetes.io/storage-provisioner',
  SELECTED_NODE,
];

/** The in-tree types of volume that are attached to a node. Their drivers have left Kubernetes, or need a cloud. */
const IN_TREE_DISKS = `awsElasticBlockStore gcePersistentDisk azureDisk cinder vsphereVolume portworxVolume rbd iscsi
  fc photonPersistentDisk scaleIO`.split(/\s+/);

/** On a local volume: the node of another cluster that it named. */
const WRITTEN_NODE = 'evictest/written-node';
const REGION = 'topology.kubernetes.io/region';
/** The labels by which a volume from before CSI says where it is. */
const PLACE_LABEL = /^(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)$/;

const isStorage = (object: KubeObject) =>
  isA(object, 'PersistentVolume', 'StorageClass', 'CSIDriver') || claimsOf(object).length > 0;

/** The same objects, with those about storage fitted to this cluster and its nodes. */
export async function withVolumesFitted(written: readonly KubeObject[], site: Site): Promise<readonly KubeObject[]> {
  const { api, isShared, hasRealNodes } = site;
  if (isShared) return hasRealNodes ? written : markWhatTiesVolumes(written);
  if (!written.some(isStorage)) return written;
  const objects = written.map((object) => (isStorage(object) ? structuredClone(object) : object));
  const ofKind = (kind: string) => objects.filter((object) => isA(object, kind));
  const [presentVolumes, presentClasses] = await Promise.all([
    api.list<Volume>(VOLUMES, { labelSelector: `!${SIMULATED_LABEL}` }),
    api.list<V1StorageClass>(STORAGE_CLASSES),
  ]);
  const volumes = [...presentVolumes.items, ...(ofKind('PersistentVolume') as unknown as Volume[])];
  const claims = objects.flatMap(claimsOf).filter(isObject) as unknown as Claim[];
  for (const claim of claims) unbind(claim, volumes);
  if (hasRealNodes) return objects;

  for (const volume of ofKind('PersistentVolume')) fitVolume(volume, volumes, site);
  for (const storageClass of ofKind('StorageClass')) fitClass(storageClass, site);
  // The scheduler would wait for the driver to publish how much room it has.
  for (const driver of ofKind('CSIDriver')) removeFields(driver.spec, 'storageCapacity');
  const classes = [...presentClasses.items, ...ofKind('StorageClass')] as KubeObject[];
  const kinds = new Set(claims.flatMap((claim) => giveUsualClass(claim, classes, volumes) ?? []));
  await Promise.all([...kinds].map((kind) => createUsualClass(api, kind)));
  return objects;
}

/** Whether only the scheduler can tell which nodes a bare pod's volumes allow. `applied` is what the scenario has created. */
export function mayHavePlacedVolume(pod: KubeObject, applied: readonly string[]): boolean {
  return (
    objectsIn(podSpecOf(pod)?.volumes).some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral) &&
    applied.some((object) => /^(PersistentVolume|StorageClass)\//.test(object))
  );
}

/** A dump's claim is bound again here: to its volume if that is given too, and otherwise to a new one. */
function unbind(claim: Claim, volumes: readonly Volume[]): void {
  const { spec } = claim;
  const wasBound = removeFields(valueAt(claim, ['metadata', 'annotations']), ...OF_A_BINDING).length > 0;
  const name: unknown = spec?.volumeName;
  if (typeof name !== 'string' || volumes.some((volume) => valueAt(volume, ['metadata', 'name']) === name)) return;
  if (!wasBound && claim.status?.phase !== 'Bound' && !name.startsWith('pvc-')) return;
  removeFields(spec, 'volumeName', 'selector', ...(spec?.storageClassName ? [] : ['storageClassName']));
}

/**
 * A claim whose class is not here gets one of ours, which waits for the first pod as a cloud's usual class does. A class
 * of the written name would be cluster-wide, and in the way of a scenario that brings its own.
 */
function giveUsualClass(claim: Claim, classes: KubeObject[], volumes: readonly Volume[]): VolumeKind | undefined {
  const [name, { spec }] = [classNameOf(claim), claim];
  if (!isObject(spec) || name === '' || spec.volumeName || spec.selector) return undefined;
  const isProvided =
    classes.some((one) => (name === undefined ? isDefaultClass(one) : one.metadata?.name === name)) ||
    volumes.some((volume) => (volume.spec?.storageClassName ?? '') === (name ?? ''));
  const kind = volumeKindOf(name ?? '');
  if (isProvided || kind === 'files' || isForManyNodes([spec.accessModes].flat())) return undefined;
  removeFields(valueAt(claim, ['metadata', 'annotations']), CLASS_ANNOTATION);
  spec.storageClassName = `evictest-${kind}`;
  return kind;
}

/** It stays until the cluster is thrown away. */
async function createUsualClass(api: Api, kind: VolumeKind): Promise<void> {
  const storageClass = {
    metadata: { name: `evictest-${kind}` },
    provisioner: simulatedDriverOf(kind),
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  await api.create(STORAGE_CLASSES, storageClass).catch(ignoring(409));
}

function fitClass(storageClass: KubeObject, site: Site): void {
  const terms = objectsIn(storageClass.allowedTopologies).map(({ matchLabelExpressions }) => ({
    matchLabelExpressions: objectsIn(matchLabelExpressions).filter((one) => fitTopology(one, storageClass, site)),
  }));
  const isOpen = terms.some(({ matchLabelExpressions }) => matchLabelExpressions.length === 0);
  storageClass.allowedTopologies = isOpen || terms.length === 0 ? undefined : terms;
}

function fitVolume(volume: KubeObject, all: readonly Volume[], site: Site): void {
  const { spec, metadata } = volume;
  if (!isObject(spec) || !metadata) return;
  const { csi } = spec;
  // The controller knows a volume by its handle, and may remember one of an earlier scenario on a node that has gone.
  const volumeHandle = `${metadata.name ?? 'volume'}-${randomBytes(4).toString('hex')}`;
  if (removeFields(spec, ...IN_TREE_DISKS).length > 0) spec.csi = { driver: simulatedDriverOf('zonal'), volumeHandle };
  else if (isObject(spec.azureFile) || (isObject(csi) && volumeKindOf(String(csi.driver)) === 'files')) {
    // The CSIDriver that says that these need no attaching is seldom in the chart.
    removeFields(spec, 'csi', 'azureFile');
    spec.nfs = { server: simulatedDriverOf('files'), path: '/' };
  } else if (isObject(csi)) csi.volumeHandle &&= volumeHandle;

  const byLabels = Object.entries(metadata.labels ?? {})
    .filter(([key, value]: [string, unknown]) => PLACE_LABEL.test(key) && typeof value === 'string')
    .map(([key, value]) => ({ key, operator: 'In', values: value.split('__') }));
  removeFields(metadata.labels, ...byLabels.map(({ key }) => key));
  const written = objectsIn(valueAt(spec, ['nodeAffinity', 'required', 'nodeSelectorTerms']));
  const terms = (written.length > 0 ? written : [{ matchExpressions: byLabels }]).map((term: JsonObject) => ({
    matchExpressions: [...objectsIn(term.matchExpressions), ...objectsIn(term.matchFields)].filter(
      (one) => (moveToOwnNode(one, volume, all, site), fitTopology(one, volume, site)),
    ),
  }));
  const isOpen = terms.some(({ matchExpressions }) => matchExpressions.length === 0);
  spec.nodeAffinity = isOpen ? undefined : { required: { nodeSelectorTerms: terms } };
}

/** A driver labels each node with its own key for the zone. Answers with whether the requirement is to be kept. */
function fitTopology(requirement: JsonObject, object: KubeObject, { nodes, note }: Site): boolean {
  const key = String(requirement.key);
  if (key.endsWith('/region')) {
    requirement.key = REGION;
    return nodes.some(({ labels }) => REGION in labels);
  }
  if (!isZoneKey(key)) return true;
  const keys = nodes.flatMap(({ labels }) => zoneLabelsOf(labels).map(([one]) => one));
  if (keys.length === 0)
    note(
      `${titleOf(object)} was created without its zone, because no node has one. To test zones, give each pool under "nodes" the label topology.kubernetes.io/zone.`,
    );
  requirement.key = keys.includes(key) ? key : keys[0];
  return keys.length > 0;
}

/** A local volume names a node of the cluster that it came from. Each such name stands for one of the scenario's nodes. */
function moveToOwnNode(requirement: JsonObject, volume: KubeObject, all: readonly Volume[], site: Site): void {
  const { nodes, note } = site;
  const [key, names] = [String(requirement.key), [requirement.values].flat().map(String)];
  if (requirement.operator !== 'In' || !/^metadata\.name$|\/(hostname|node|nodename)$/.test(key)) return;
  if (nodes.some(({ labels }) => names.includes(labels[key] ?? ''))) return;
  const hostOf = (node: LabelledNode) => node.labels[HOSTNAME] ?? node.name;
  const meant = nodes.filter((node) => names.includes(node.name) || names.includes(hostOf(node)));
  Object.assign(requirement, { key: HOSTNAME, values: meant.map(hostOf) });
  if (meant.length > 0) return;

  const earlier = all.flatMap(
    ({ metadata }: V1PersistentVolume) => metadata?.annotations?.[WRITTEN_NODE]?.split(',') ?? [],
  );
  const taken = new Map(earlier.map((pair) => pair.split('=') as [string, string]));
  for (const name of names.filter((one) => !taken.has(one))) {
    // A name such as worker-2 means node 2.
    const numbered = nodes[Number(/^[a-z-]+0*(\d+)$/.exec(name)?.[1]) - 1];
    const free = [numbered, ...nodes].find((node) => node && ![...taken.values()].includes(hostOf(node)));
    const node = free ?? nodes[taken.size % nodes.length];
    if (node) taken.set(name, hostOf(node));
  }
  const values = (requirement.values = names.map((name) => taken.get(name) ?? name));
  const pairs = names.map((name, index) => `${name}=${values[index] ?? ''}`).join();
  const annotations = { ...(volume.metadata?.annotations as object), [WRITTEN_NODE]: pairs };
  volume.metadata = { ...volume.metadata, annotations };
  note(`${titleOf(volume)} is on ${values.join(', ')}, because the scenario has no node ${names.join(', ')}.`);
}
