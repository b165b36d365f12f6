import { isObject } from '../../input/json.js';
import { isBuiltInWorkload } from '../../input/pod-spec.js';
import { labelOf, statusOf, type AuditedWorkload } from './workload.js';

/** Which kinds create each kind from a template. Operators also own objects, but only to have them collected. */
const OWNER_KINDS = new Map([
  ['Pod', ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job']],
  ['ReplicaSet', ['Deployment']],
  ['ReplicationController', ['DeploymentConfig']],
  ['Job', ['CronJob']],
]);

/** Leaves the topmost of each chain of owners, with the chain's pods as its `running`. */
export function foldIntoOwners(all: readonly AuditedWorkload[]): AuditedWorkload[] {
  const index = new Map<string, AuditedWorkload>();
  // Which of an operator's lists a pod was made from is not known, so its pods are reported by themselves.
  for (const workload of all.filter(({ isPodSpec }) => isPodSpec)) {
    const { uid } = workload.found.object.metadata ?? {};
    if (uid && !index.has(uid)) index.set(uid, workload);
    index.set(beside(workload, workload), (uid ? index.get(uid) : undefined) ?? workload);
  }
  const tops = new Set<AuditedWorkload>();
  const seen = new Set<string>();
  for (const workload of all) {
    const uid = workload.found.object.metadata?.uid;
    const key = [uid, ...workload.listPath].join();
    if (uid && seen.has(key)) continue;
    seen.add(key);
    const owner = ownerOf(workload, index) ?? workload;
    const top = ownerOf(owner, index) ?? owner;
    tops.add(top);
    if (isRunning(workload)) top.running.push(workload);
  }
  return all.filter((workload) => tops.has(workload));
}

/** A name counts only within one file: the same name in another is a proposal, or another cluster's. */
function beside({ found, namespace }: AuditedWorkload, { kind, name }: { kind: string; name: string }): string {
  return `${found.source?.file ?? ''} ${labelOf({ kind, namespace, name })}`;
}

function ownerOf(workload: AuditedWorkload, index: Map<string, AuditedWorkload>): AuditedWorkload | undefined {
  const { found, kind } = workload;
  const { ownerReferences, labels } = found.object.metadata ?? {};
  const reference = [ownerReferences].flat().find((owner) => isObject(owner) && owner.controller);
  const ownerKinds = OWNER_KINDS.get(kind);
  if (!ownerKinds || typeof reference?.name !== 'string') return undefined;

  const owner = index.get(reference.uid ?? '') ?? index.get(beside(workload, reference));
  if (owner) return ownerKinds.includes(owner.kind) || !isBuiltInWorkload(owner.found.object) ? owner : undefined;
  // `kubectl get deployments,pods` leaves out the ReplicaSet between them, which is named after the Deployment.
  const suffix = `-${labels?.['pod-template-hash'] ?? ''}`;
  if (reference.kind !== 'ReplicaSet' || !reference.name.endsWith(suffix)) return undefined;
  return index.get(beside(workload, { kind: 'Deployment', name: reference.name.slice(0, -suffix.length) }));
}

function isRunning(pod: AuditedWorkload): boolean {
  const { uid, deletionTimestamp } = pod.found.object.metadata ?? {};
  const finished = ['Succeeded', 'Failed'].includes(statusOf(pod).phase ?? '');
  return pod.kind === 'Pod' && !!uid && !!pod.spec.nodeName && !deletionTimestamp && !finished;
}
