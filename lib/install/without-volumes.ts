import { isObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import { isA } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf, podSpecPathOf } from '../input/pod-spec.js';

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
  const template = valueAt(object, podSpecPathOf(object)?.slice(0, -1) ?? []) as Pick<KubeObject, 'metadata'>;
  const annotations = { ...(template.metadata?.annotations as object), [REPLACED_CLAIMS]: [...claimed].join() };
  template.metadata = { ...template.metadata, annotations };
  for (const container of [spec.containers, spec.initContainers].flatMap(objectsIn))
    removeFields(container, 'volumeDevices');
  return [REMARK];
}
