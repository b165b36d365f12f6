import { placeIn } from '../manifest/documents.js';
import type { Path } from '../manifest/json.js';
import type { KubeObject, Manifest } from '../manifest/objects.js';
import { isBuiltInWorkload, podSpecOf, podSpecPathOf, type PodSpec } from '../manifest/pod-spec.js';
import { storedToleration } from '../manifest/tolerations.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { afterAdmission, afterDaemonSetController } from '../model/kubernetes/default-tolerations.js';

/** An object from a file, or from a cluster, where it has no place. */
export type Found = Manifest | { object: KubeObject; source?: undefined };

export interface AuditedWorkload {
  found: Found;
  kind: string;
  namespace: string;
  name: string;
  spec: PodSpec;
  specPath: Path;
  written: Toleration[];
  /** Those of a pod made now. */
  tolerations: Toleration[];
  isDaemonSet: boolean;
  /** It names its node, so that the scheduler never sees it. */
  bypassesScheduler: boolean;
  /** Its pods that are on a node, where the input is a dump or a cluster. */
  running: AuditedWorkload[];
}

export interface PodStatus {
  phase?: string;
  conditions?: { type?: string; message?: string }[];
  initContainerStatuses?: { state?: { waiting?: { reason?: string } } }[];
  containerStatuses?: PodStatus['initContainerStatuses'];
}

export function workloadOf(found: Found, defaultNamespace: string): AuditedWorkload | undefined {
  const { object } = found;
  const [spec, specPath] = [podSpecOf(object), podSpecPathOf(object)];
  if (!spec || !specPath) return undefined;
  const { kind, metadata } = object;
  const written = (spec.tolerations ?? []).map(storedToleration);
  const isDaemonSet = kind === 'DaemonSet' && isBuiltInWorkload(object);
  // A pod that a server has stored has been through admission, and has its node from the scheduler.
  const isStoredPod = kind === 'Pod' && !!metadata?.uid;
  const isStatic = isStoredPod && [metadata.ownerReferences].flat().some((owner) => owner?.kind === 'Node');
  const made = isDaemonSet ? afterDaemonSetController(written, spec.hostNetwork === true) : written;
  return {
    found,
    kind,
    namespace: metadata?.namespace || defaultNamespace,
    name: metadata?.name || metadata?.generateName || '(unnamed)',
    spec,
    specPath,
    written,
    tolerations: isStoredPod ? written : afterAdmission(made),
    isDaemonSet,
    bypassesScheduler: !!spec.nodeName && !isDaemonSet && (isStatic || !isStoredPod),
    running: [],
  };
}

export function statusOf({ found }: AuditedWorkload): PodStatus {
  return found.object.status ?? {};
}

export function labelOf({ kind, namespace, name }: Pick<AuditedWorkload, 'kind' | 'namespace' | 'name'>): string {
  return `${kind} ${namespace}/${name}`;
}

/** The path, in its document, of its tolerations or of one of them; failing those, of its pod spec. */
export function tolerationsPath({ found, spec, specPath }: AuditedWorkload, index?: number): Path {
  const below = 'tolerations' in spec ? ['tolerations', ...(index === undefined ? [] : [index])] : [];
  return [...(found.source ? found.path : []), ...specPath, ...below];
}

/** A sentence about a workload, after its place if it has one. */
export function about(workload: AuditedWorkload, predicate: string, index?: number): string {
  const { source } = workload.found;
  const place = source ? `${placeIn(source, tolerationsPath(workload, index), 'key')}: ` : '';
  return `${place}${labelOf(workload)} ${predicate}`;
}
