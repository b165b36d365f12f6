import { placeIn } from '../../input/documents.js';
import { isObject, objectsIn, type Path, valueAt } from '../../input/json.js';
import type { KubeObject, Manifest } from '../../input/objects.js';
import { isBuiltInWorkload, podSpecOf, podSpecPathOf, type PodSpec } from '../../input/pod-spec.js';
import { storedToleration } from '../../input/tolerations.js';
import type { Labels } from '../../model/kubernetes/selector.js';
import type { Toleration } from '../../model/kubernetes/toleration.js';
import { afterAdmission, afterDaemonSetController } from '../../model/kubernetes/default-tolerations.js';
import { placementBeside, tolerationListsOf } from './custom-resources.js';
import { covers } from './tolerated.js';

/** An object from a file, or from a cluster, where it has no place. */
export type Found = Manifest | { object: KubeObject; source?: undefined };

interface TolerationList {
  found: Found;
  /** Where in the object the list is, or belongs. */
  listPath: Path;
  /** False for a list that an operator reads. `spec` then has only what chooses the nodes. */
  isPodSpec: boolean;
  spec: PodSpec;
  hasSeveralLists: boolean;
}

export interface AuditedWorkload extends TolerationList {
  kind: string;
  namespace: string;
  name: string;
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

/** One for a pod template, and one for each further list of tolerations in a custom resource. */
export function workloadsOf(
  found: Found,
  defaultNamespace: string,
  runtimeClasses: readonly KubeObject[] = [],
): AuditedWorkload[] {
  const { object } = found;
  const [spec, specPath] = [podSpecOf(object), podSpecPathOf(object)];
  const main = spec && specPath ? [{ spec, listPath: [...specPath, 'tolerations'], isPodSpec: true }] : [];
  const others = tolerationListsOf(object)
    .filter((listPath) => listPath.join() !== main[0]?.listPath.join())
    .map((listPath) => ({ spec: placementBeside(object, listPath), listPath, isPodSpec: false }));
  const hasSeveralLists = main.length + others.length > 1;
  return [...main, ...others].map((list) =>
    workloadOf({ ...list, found, hasSeveralLists }, defaultNamespace, runtimeClasses),
  );
}

function workloadOf(
  list: TolerationList,
  defaultNamespace: string,
  runtimeClasses: readonly KubeObject[],
): AuditedWorkload {
  const { found, spec, listPath } = list;
  const { object } = found;
  const { kind, metadata } = object;
  const written = ((valueAt(object, listPath) ?? []) as object[]).map(storedToleration);
  const isDaemonSet = kind === 'DaemonSet' && isBuiltInWorkload(object);
  // A pod that a server has stored has been through admission, and has its node from the scheduler.
  const isStoredPod = kind === 'Pod' && !!metadata?.uid;
  const isStatic = isStoredPod && [metadata.ownerReferences].flat().some((owner) => owner?.kind === 'Node');
  const made = isDaemonSet ? afterDaemonSetController(written, spec.hostNetwork === true) : written;
  // Admission gives a pod the tolerations and the node selector of its RuntimeClass.
  const runtimeClass = runtimeClasses.find((one) => nameOf(one) === valueAt(spec, ['runtimeClassName']));
  const ofClass = (field: string) => valueAt(runtimeClass, ['scheduling', field]);
  const [selector, added] = [ofClass('nodeSelector'), objectsIn(ofClass('tolerations')).map(storedToleration)];
  return {
    ...list,
    spec: isObject(selector) ? { ...spec, nodeSelector: { ...spec.nodeSelector, ...(selector as Labels) } } : spec,
    kind,
    namespace: metadata?.namespace || defaultNamespace,
    name: nameOf(object),
    written,
    tolerations: isStoredPod ? written : [...afterAdmission(made).filter((own) => !covers(added, own)), ...added],
    isDaemonSet,
    bypassesScheduler: !!spec.nodeName && !isDaemonSet && (isStatic || !isStoredPod),
    running: [],
  };
}

export function nameOf({ metadata }: KubeObject): string {
  return metadata?.name || metadata?.generateName || '(unnamed)';
}

export function statusOf({ found }: AuditedWorkload): PodStatus {
  return found.object.status ?? {};
}

export function labelOf({ kind, namespace, name }: Pick<AuditedWorkload, 'kind' | 'namespace' | 'name'>): string {
  return `${kind} ${namespace}/${name}`;
}

/** The path, in its document, of its tolerations or of one of them; failing those, of its pod spec. */
export function tolerationsPath({ found, listPath }: AuditedWorkload, index?: number): Path {
  const isWritten = valueAt(found.object, listPath) !== undefined;
  const inObject = isWritten ? [...listPath, ...(index === undefined ? [] : [index])] : listPath.slice(0, -1);
  return [...(found.source ? found.path : []), ...inObject];
}

/** A sentence about a workload, after its place if it has one. */
export function about(workload: AuditedWorkload, predicate: string, index?: number): string {
  const { source } = workload.found;
  const place = source ? `${placeIn(source, tolerationsPath(workload, index), 'key')}: ` : '';
  return `${place}${labelOf(workload)} ${predicate}`;
}
