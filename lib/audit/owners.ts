import { isObject } from '../manifest/json.js';
import { isBuiltInWorkload } from '../manifest/pod-spec.js';
import { labelOf, statusOf, type Workload } from './workload.js';

/** Who stamps out each kind from a template. Operators also own objects, but only to have them collected. */
const MAKERS = new Map([
  ['Pod', ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job']],
  ['ReplicaSet', ['Deployment']],
  ['ReplicationController', ['DeploymentConfig']],
  ['Job', ['CronJob']],
]);

/** Leaves the topmost of each chain of owners, with the chain's pods as its `running`. */
export function foldIntoOwners(all: readonly Workload[]): Workload[] {
  const index = new Map<string, Workload>();
  for (const workload of all) {
    const { uid } = workload.found.object.metadata ?? {};
    if (uid && !index.has(uid)) index.set(uid, workload);
    index.set(beside(workload, workload), (uid ? index.get(uid) : undefined) ?? workload);
  }
  const tops = new Set<Workload>();
  const uids = new Set<string | undefined>();
  for (const workload of all) {
    const uid = workload.found.object.metadata?.uid;
    if (uid && uids.has(uid)) continue;
    uids.add(uid);
    const maker = makerOf(workload, index) ?? workload;
    const top = makerOf(maker, index) ?? maker;
    tops.add(top);
    if (isRunning(workload)) top.running.push(workload);
  }
  return all.filter((workload) => tops.has(workload));
}

/** A name counts only within one file: the same name in another is a proposal, or another cluster's. */
function beside({ found, namespace }: Workload, { kind, name }: { kind: string; name: string }): string {
  return `${found.source?.file ?? ''} ${labelOf({ kind, namespace, name })}`;
}

function makerOf(workload: Workload, index: Map<string, Workload>): Workload | undefined {
  const { found, kind } = workload;
  const { ownerReferences, labels } = found.object.metadata ?? {};
  const reference = [ownerReferences].flat().find((owner) => isObject(owner) && owner.controller);
  const makers = MAKERS.get(kind);
  if (!makers || typeof reference?.name !== 'string') return undefined;

  const owner = index.get(reference.uid ?? '') ?? index.get(beside(workload, reference));
  if (owner) return makers.includes(owner.kind) || !isBuiltInWorkload(owner.found.object) ? owner : undefined;
  // `kubectl get deployments,pods` leaves out the ReplicaSet between them, which is named after the Deployment.
  const suffix = `-${labels?.['pod-template-hash'] ?? ''}`;
  if (reference.kind !== 'ReplicaSet' || !reference.name.endsWith(suffix)) return undefined;
  return index.get(beside(workload, { kind: 'Deployment', name: reference.name.slice(0, -suffix.length) }));
}

function isRunning(pod: Workload): boolean {
  const { uid, deletionTimestamp } = pod.found.object.metadata ?? {};
  const finished = ['Succeeded', 'Failed'].includes(statusOf(pod).phase ?? '');
  return pod.kind === 'Pod' && !!uid && !!pod.spec.nodeName && !deletionTimestamp && !finished;
}
