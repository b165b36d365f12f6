import { isForManyNodes, volumeKindOf } from '../cluster/simulated/volume-kinds.js';
import { isObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import { isA } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf, podSpecPathOf } from '../input/pod-spec.js';
import { LACKS_VOLUME_ANNOTATION } from '../kube/marks.js';

/** On a pod: the names of the volumes that were claims. They hold no local data, so a drain does not count them. */
export const REPLACED_CLAIMS = 'evictest/replaced-claims';

const REMARK =
  'Pods got an emptyDir in place of each claim, and no claim was bound. A volume is cluster-wide, and on an existing cluster a provisioner could have made a real disk for a simulated node.';

/** For simulated nodes on a cluster that other people use: its pods start with no volume. Answers with remarks. */
export function runWithoutVolumes(object: KubeObject): string[] {
  if (isA(object, 'PersistentVolumeClaim') && isObject(object.spec)) {
    // With no class, it could be bound to someone's free volume. The annotation is an older name for the class.
    object.spec.storageClassName = 'evictest-never-bound';
    removeFields(object.metadata?.annotations, 'volume.beta.kubernetes.io/storage-class');
    return [REMARK];
  }
  const spec = podSpecOf(object);
  if (!spec) return [];
  const volumes = objectsIn(spec.volumes);
  const claimed = new Set([
    ...volumes.filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral).map(({ name }) => name),
    ...objectsIn(valueAt(object, ['spec', 'volumeClaimTemplates'])).map((one) => valueAt(one, ['metadata', 'name'])),
  ]);
  if (claimed.size === 0) return [];
  removeFields(object.spec, 'volumeClaimTemplates');
  spec.volumes = [
    ...volumes.filter(({ name }) => !claimed.has(name)),
    ...[...claimed].map((name) => ({ name, emptyDir: {} })),
  ];
  annotatePods(object, { [REPLACED_CLAIMS]: [...claimed].join() });
  for (const container of [spec.containers, spec.initContainers].flatMap(objectsIn))
    removeFields(container, 'volumeDevices');
  return [REMARK];
}

function annotatePods(object: KubeObject, added: Record<string, string>): void {
  const template = valueAt(object, podSpecPathOf(object)?.slice(0, -1) ?? []) as Pick<KubeObject, 'metadata'>;
  template.metadata = {
    ...template.metadata,
    annotations: { ...(template.metadata?.annotations as object), ...added },
  };
}

/** The same objects, in which each pod says what would tie its volumes to a place, so that the judge can tell when that matters. */
export function markWhatTiesVolumes(objects: readonly KubeObject[]): KubeObject[] {
  const ofKind = (kind: string) => objects.filter((object) => isA(object, kind));
  const keyOf = ({ metadata }: KubeObject, claim: unknown) => `${metadata?.namespace || 'default'}/${String(claim)}`;
  const claims = new Map(ofKind('PersistentVolumeClaim').map((claim) => [keyOf(claim, claim.metadata?.name), claim]));
  const placed = ofKind('PersistentVolume').filter((volume) => valueAt(volume, ['spec', 'local']));
  const tieOf = (claim: unknown) => {
    const name = valueAt(claim, ['spec', 'storageClassName']);
    const provisioner = ofKind('StorageClass').find(({ metadata }) => metadata?.name === name)?.provisioner ?? name;
    const kind = volumeKindOf(typeof provisioner === 'string' ? provisioner : '');
    const isLocal = kind === 'local' || provisioner === 'kubernetes.io/no-provisioner';
    if (isLocal || placed.some((volume) => valueAt(volume, ['spec', 'storageClassName']) === name)) return 'node';
    return kind === 'files' || isForManyNodes([valueAt(claim, ['spec', 'accessModes'])].flat()) ? [] : 'zone';
  };
  return objects.map((object) => {
    // A claim that is not among these objects is taken for a usual cloud disk. An ephemeral volume goes with its pod.
    const ties = [
      ...objectsIn(valueAt(object, ['spec', 'volumeClaimTemplates'])),
      ...objectsIn(podSpecOf(object)?.volumes).flatMap(({ persistentVolumeClaim: source }) =>
        isObject(source) ? (claims.get(keyOf(object, source.claimName)) ?? {}) : [],
      ),
    ].flatMap(tieOf);
    if (ties.length === 0 || !podSpecOf(object)) return object;
    const marked = structuredClone(object);
    annotatePods(marked, { [LACKS_VOLUME_ANNOTATION]: ties.includes('node') ? 'node' : 'zone' });
    return marked;
  });
}
