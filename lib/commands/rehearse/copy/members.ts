import type { V1Pod } from '@kubernetes/client-node';
import { hasEnded } from '../../../cluster/simulated/pod-status.js';
import { keyOf, type Unknown } from '../../../history/rehearsal.js';
import { scaled, scalingOf } from '../../../input/autoscalers.js';
import { finishesAtInstall } from '../../../input/hooks.js';
import { type JsonObject, objectsIn, removeFields, valueAt } from '../../../input/json.js';
import { isA, isKubernetesOwn } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { podSpecOf, replicasOf } from '../../../input/pod-spec.js';
import type { Pod } from '../../../kube/objects.js';
import { markedToFinish } from '../../../script/verbs/steady-state/finishing.js';
import { groupBy } from '../../../support/group-by.js';
import type { Item } from '../source/source.js';
import { type Member, nameOf, type Seat } from './copy.js';
import { keptClaimSpec, keptLabels, keptPodSpec, pick, shellOf } from './kept-fields.js';

const CONTROLLERS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job'];
const OF_A_CONTROLLER = 'replicas selector serviceName podManagementPolicy ordinals strategy';

type Report = (unknown: Unknown) => void;

const podOf = ({ object }: Item) => object as unknown as Pod;
const controllerOf = ({ metadata }: KubeObject) =>
  objectsIn(metadata?.ownerReferences).find(({ controller }) => controller) as
    { apiVersion?: string; kind: string; name: string } | undefined;

/** The kubelet makes such a pod from a file. No drain evicts it, and it never moves. */
export function isStaticPod(object: KubeObject): boolean {
  return (
    controllerOf(object)?.kind === 'Node' ||
    !!valueAt(object, ['metadata', 'annotations', 'kubernetes.io/config.mirror'])
  );
}

/** The workloads among these objects, each with the places of its pods on the nodes that `hasNode` knows. */
export function membersOf(items: readonly Item[], hasNode: (name: string) => boolean, report: Report): Member[] {
  const controllers = new Map(
    items.filter(({ object }) => isA(object, ...CONTROLLERS)).map((item) => [keyOf(nameOf(item.object)), item]),
  );
  const ownerOf = ({ object }: Item): Item | undefined => {
    const [owner, { namespace }] = [controllerOf(object), nameOf(object)];
    if (!owner || !isKubernetesOwn({ apiVersion: 'v1', ...owner })) return undefined;
    // `kubectl get deployments,pods` leaves out the ReplicaSet between them.
    const deployment = owner.name.replace(`-${object.metadata?.labels?.['pod-template-hash'] ?? '/'}`, '');
    return (
      controllers.get(keyOf({ namespace, ...owner })) ??
      (owner.kind === 'ReplicaSet'
        ? controllers.get(keyOf({ namespace, kind: 'Deployment', name: deployment }))
        : undefined)
    );
  };
  const topOf = (item: Item) => [ownerOf(item) ?? item].map((owner) => ownerOf(owner) ?? owner)[0] ?? item;
  const pods = items.filter(
    ({ object }) => isA(object, 'Pod') && !object.metadata?.deletionTimestamp && !isStaticPod(object),
  );
  const podsByTop = groupBy(pods, topOf);
  const autoscalers = new Map(
    items.flatMap((item) => {
      const target = scalingOf(item.object)?.reference;
      return target ? [[keyOf({ ...nameOf(item.object), kind: target.kind, name: target.name }), item] as const] : [];
    }),
  );

  const cronJobs = items.filter(({ object, isStored }) => isA(object, 'CronJob') && !isStored);
  const tops = [...controllers.values(), ...pods, ...cronJobs].filter((item) => topOf(item) === item);
  return tops.flatMap((item): Member[] => {
    const name = nameOf(item.object);
    const all = (podsByTop.get(item) ?? []).map(podOf);
    const running = all.filter((pod) => !hasEnded(pod));
    const own = name.kind === 'Job' && running.length === 0 ? all : running;
    if (item.object.metadata?.deletionTimestamp || (item.isStored && /^(Pod|Job)$/.test(name.kind) && own.length === 0))
      return [];

    const object = item.isStored ? storedWorkload(item.object, own) : writtenWorkload(item.object);
    const autoscaler = autoscalers.get(keyOf(name));
    const [scaling, replicas] = [autoscaler && scalingOf(autoscaler.object), replicasOf(object)];
    if (scaling && typeof replicas === 'number') (object.spec as JsonObject).replicas = scaled(replicas, scaling);
    if (replicasOf(object) === 0) return [];

    const owner = name.kind === 'Pod' ? controllerOf(item.object) : undefined;
    const reason = owner ? whyUnknownOwner(owner) : whyUnknownPlacing(object);
    if (reason) report({ ...name, ...item.place, reason });
    const seats = own.flatMap((pod) => seatOf(pod, name.kind)).filter(({ node }) => hasNode(node));
    return [{ ...name, ...item, object, seats, autoscaler, isOperated: !!owner }];
  });
}

function seatOf({ metadata, spec, status }: Pod, kind: string): Seat[] {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  const isUnready = kind !== 'Job' && (ready ? ready.status !== 'True' : status?.phase === 'Pending');
  const pod = kind === 'StatefulSet' || kind === 'Pod' ? metadata.name : undefined;
  return spec?.nodeName ? [{ node: spec.nodeName, pod, isUnready }] : [];
}

function whyUnknownOwner({ apiVersion = 'v1', kind, name }: NonNullable<ReturnType<typeof controllerOf>>): string {
  return CONTROLLERS.includes(kind) && isKubernetesOwn({ apiVersion, kind })
    ? `its owner, ${kind} ${name}, was not given`
    : `it belongs to ${kind} ${name}, whose operator is not running here`;
}

/** It takes out what would keep the pods Pending here. */
function whyUnknownPlacing(object: KubeObject): string | undefined {
  const spec = podSpecOf(object) ?? {};
  const { schedulerName = 'default-scheduler' } = spec;
  const removed = removeFields(spec, 'schedulerName', 'resourceClaims');
  // Their controllers are at work in a real cluster, and an account does not bear on where a pod runs.
  removeFields(spec, 'readinessGates', 'schedulingGates', 'serviceAccountName', 'serviceAccount');
  for (const container of objectsIn(spec.containers)) removeFields(container.resources, 'claims');
  if (schedulerName && schedulerName !== 'default-scheduler')
    return `its scheduler, ${schedulerName as string}, is not running here`;
  return removed.includes('resourceClaims') ? 'it claims devices, and their drivers are not running here' : undefined;
}

/** A Job of an install has ended by the time that a cluster is upgraded. */
function writtenWorkload(written: KubeObject): KubeObject {
  const object = structuredClone(written);
  removeFields(object.metadata, 'finalizers');
  return isA(object, 'Job') && !finishesAtInstall(object) ? markedToFinish(object) : object;
}

/** A member's object as a report may have it. */
export function keptWorkload({ object, isStored }: Member): KubeObject {
  if (isStored) return object;
  if (!isA(object, 'Job', 'CronJob')) return storedWorkload(object, []);
  const spec = valueAt(object, isA(object, 'Job') ? ['spec'] : ['spec', 'jobTemplate', 'spec']);
  const job = storedWorkload({ ...object, kind: 'Job', spec }, []);
  return { ...job, spec: pick(job.spec, 'template') };
}

function storedWorkload(stored: KubeObject, pods: readonly Pod[]): KubeObject {
  const spec = podSpecOf(stored) ?? {};
  if (stored.kind === 'Pod') return shellOf(stored, { spec: keptPodSpec(spec) });
  const madeAt = ({ metadata }: V1Pod) => String(metadata?.creationTimestamp);
  const newest = pods.toSorted((a, b) => madeAt(a).localeCompare(madeAt(b))).at(-1);
  const labels = keptLabels(valueAt(stored, ['spec', 'template', 'metadata', 'labels']));
  const template = { metadata: { labels }, spec: keptPodSpec(spec, newest) };
  if (stored.kind === 'Job') {
    // The API server gives a Job a selector of its own.
    removeFields(labels, 'controller-uid', 'batch.kubernetes.io/controller-uid');
    const job = shellOf(stored, { spec: { parallelism: pods.length, completions: pods.length, template } });
    return pods.every(hasEnded) ? markedToFinish(job) : job;
  }
  const volumeClaimTemplates = objectsIn(valueAt(stored, ['spec', 'volumeClaimTemplates'])).map((claim) => ({
    metadata: pick(claim.metadata, 'name'),
    spec: keptClaimSpec(claim.spec),
  }));
  return shellOf(stored, {
    spec: {
      ...pick(stored.spec, OF_A_CONTROLLER),
      template,
      ...(volumeClaimTemplates.length > 0 && { volumeClaimTemplates }),
    },
  });
}
