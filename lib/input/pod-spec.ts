import type { Toleration } from '../model/kubernetes/toleration.js';
import { isObject, objectsIn, valueAt, type Path } from './json.js';

export interface PodSpec {
  tolerations?: Toleration[] | null;
  nodeName?: string;
  nodeSelector?: Record<string, string>;
  hostNetwork?: boolean;
  containers?: { name?: string; image?: string; [field: string]: unknown }[];
  [field: string]: unknown;
}

interface Typed {
  apiVersion?: string;
  kind?: string;
}

const TEMPLATED: Path = ['spec', 'template', 'spec'];
const BUILT_IN_GROUP = /^((apps|batch|extensions|apps\.openshift\.io)\/)?[^/]*$/;
const PATHS = new Map<string | undefined, Path>([
  ['Pod', ['spec']],
  ['PodTemplate', ['template', 'spec']],
  ['CronJob', ['spec', 'jobTemplate', ...TEMPLATED]],
  ...['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job', 'DeploymentConfig'].map(
    (kind) => [kind, TEMPLATED] as const,
  ),
]);

/** Whether it is a workload of Kubernetes or OpenShift, rather than a custom resource of the same name. */
export function isBuiltInWorkload({ apiVersion = '', kind }: Typed): boolean {
  return PATHS.has(kind) && BUILT_IN_GROUP.test(apiVersion);
}

export const WORKLOAD_KINDS = [...PATHS.keys()] as string[];

/** Kubernetes' own groups hold no custom resources, so any other kind there that runs containers is a slip. */
export function hasMisspeltKind(object: Typed): boolean {
  if (PATHS.has(object.kind) || !BUILT_IN_GROUP.test(object.apiVersion ?? '')) return false;
  return [...PATHS.values()].some((path) => valueAt(object, [...path, 'containers']));
}

/** Where its pod spec belongs. A custom resource, such as an Argo Rollout, counts if it has a template in that place. */
export function podSpecPathOf(object: Typed): Path | undefined {
  if (isBuiltInWorkload(object)) return PATHS.get(object.kind);
  return [TEMPLATED, PATHS.get('CronJob') ?? []].find((path) =>
    Array.isArray(valueAt(object, [...path, 'containers'])),
  );
}

/** The labels that its pods get. */
export function podLabelsOf(object: Typed): Record<string, string> | undefined {
  const path = podSpecPathOf(object);
  const labels = path && valueAt(object, [...path.slice(0, -1), 'metadata', 'labels']);
  return isObject(labels) ? (labels as Record<string, string>) : undefined;
}

/** How many pods it wants at a time. A count that the API server would refuse is taken as the default. */
export function replicasOf(object: Typed): number | 'one on each node' {
  const path = podSpecPathOf(object);
  if (!path || object.kind === 'PodTemplate') return 0;
  if (object.kind === 'DaemonSet') return 'one on each node';
  // The count is beside the pod template.
  const counts = ['replicas', 'parallelism'].map((field) => valueAt(object, [...path.slice(0, -2), field]));
  return counts.find((count): count is number => Number.isInteger(count) && Number(count) >= 0) ?? 1;
}

/** The object's own pod spec, not a copy. */
export function podSpecOf(object: Typed): PodSpec | undefined {
  const path = podSpecPathOf(object);
  const spec = path && valueAt(object, path);
  return isObject(spec) ? spec : undefined;
}

/** The claims that it is, or that a controller will make for it. */
export function claimsOf(object: Typed): unknown[] {
  const ephemeral = objectsIn(podSpecOf(object)?.volumes).flatMap(
    (volume) => valueAt(volume, ['ephemeral', 'volumeClaimTemplate']) ?? [],
  );
  return [
    ...(object.kind === 'PersistentVolumeClaim' ? [object] : []),
    ...objectsIn(valueAt(object, ['spec', 'volumeClaimTemplates'])),
    ...ephemeral,
  ];
}
