import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import {
  HOSTNAME,
  isForManyNodes,
  simulatedDriverOf,
  type VolumeKind,
  volumeKindOf,
} from '../../../cluster/simulated/volume-kinds.js';
import { classNameOf } from '../../../cluster/simulated/volume-provisioner.js';
import { isObject, objectsIn, removeFields, valueAt } from '../../../input/json.js';
import { isA } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { claimsOf } from '../../../input/pod-spec.js';
import { isDefaultClass } from '../../../install/clashes.js';
import { isZoneKey } from '../../../model/kubernetes/zones.js';
import { podSpecOf } from '../../../input/pod-spec.js';
import { groupBy } from '../../../support/group-by.js';

/**
 * A volume is cluster-wide, so trials could not share one. In a trial each claim gets a simulated volume of the kind
 * that its own is, which stays in the zone or on the node where its pod starts. This answers with a copy.
 */
export function claimsSimulatedBy(storage: readonly KubeObject[]): (object: KubeObject) => KubeObject {
  const volumes = storage.filter((one) => isA(one, 'PersistentVolume')) as unknown as V1PersistentVolume[];
  const classes = storage.filter((one) => isA(one, 'StorageClass'));
  const byName = new Map(volumes.map((volume) => [volume.metadata?.name, volume]));
  const byClass = groupBy(volumes, ({ spec }) => spec?.storageClassName ?? '');
  const kindOf = (claim: V1PersistentVolumeClaim): VolumeKind => {
    const name = classNameOf(claim);
    const storageClass = classes.find((one) =>
      name === undefined ? isDefaultClass(one) : one.metadata?.name === name,
    );
    const { provisioner = '', parameters = {} } = (storageClass ?? {}) as Partial<V1StorageClass>;
    const isStatic = provisioner === '' || provisioner === 'kubernetes.io/no-provisioner';
    const volume = byName.get(claim.spec?.volumeName) ?? (isStatic ? byClass.get(name ?? '')?.[0] : undefined);
    const kind = volume
      ? kindOfVolume(volume)
      : volumeKindOf([provisioner || name, ...Object.values(parameters)].join(' '));
    return kind !== 'local' && isForManyNodes(claim.spec?.accessModes) ? 'files' : kind;
  };

  return (written) => {
    if (claimsOf(written).length === 0) return written;
    const object = structuredClone(written);
    for (const claim of claimsOf(object).filter(isObject)) {
      const kind = kindOf(claim);
      removeFields(claim.metadata, 'annotations');
      removeFields(claim.spec, 'volumeName', 'selector', 'dataSource', 'dataSourceRef', 'volumeAttributesClassName');
      if (isObject(claim.spec)) claim.spec.storageClassName = kind === 'files' ? 'nfs' : simulatedDriverOf(kind);
    }
    return object;
  };
}

/** The claims that the pods of a workload name. */
export function claimNamesOf(workload: KubeObject): unknown[] {
  return objectsIn(podSpecOf(workload)?.volumes).map((one) => valueAt(one, ['persistentVolumeClaim', 'claimName']));
}

/** Its node affinity says how far it can go. Where it has none, its driver says whether it must be attached. */
function kindOfVolume({ spec, metadata }: V1PersistentVolume): VolumeKind {
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const requirements = terms.flatMap(({ matchExpressions = [], matchFields = [] }) => [
    ...matchExpressions,
    ...matchFields,
  ]);
  if (requirements.some(({ key }) => key === HOSTNAME || /(^metadata\.name|\/(hostname|node|nodename))$/.test(key)))
    return 'local';
  const zones = [
    ...requirements.flatMap(({ key, values = [] }) => (isZoneKey(key) ? values.filter(Boolean) : [])),
    ...Object.entries(metadata?.labels ?? {}).flatMap(([key, value]) => (isZoneKey(key) ? value.split('__') : [])),
  ];
  if (new Set(zones).size === 1) return 'zonal';
  const isFiles = ['nfs', 'azureFile', 'cephfs', 'glusterfs', 'hostPath'].some((type) => valueAt(spec, [type]));
  return isFiles || volumeKindOf(spec?.csi?.driver ?? '') === 'files' ? 'files' : 'replicated';
}
