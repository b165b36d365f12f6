import type { V1Deployment, V1DaemonSet } from '@kubernetes/client-node';
import { lastWordsOf } from '../cluster/last-words.js';
import type { Api } from '../kube/client/api.js';
import { type Node, NODES, type Pod, podsPath, taintsOf } from '../kube/objects.js';
import { stateOfPod } from '../kube/recorder/pod-state.js';
import { objectsIn } from '../input/json.js';
import { isA, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf } from '../input/pod-spec.js';
import { formatRequirement, requirementsOf } from '../model/kubernetes/selector.js';
import { tolerationOf } from '../model/kubernetes/toleration.js';
import { now, sleep } from '../support/clock.js';
import { InputError } from '../support/input-error.js';
import { dependsOnOtherPods, narrowTo, nodesMatching } from './node-demands.js';

// The pods of a setup on kind, where they really run. One of them is often the operator under test.

const CONTROL_PLANE = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];
const READY_MS = 180_000;
/** A pull may fail once, and a program may crash until another is up. */
const TROUBLE_MS = 20_000;
const LOOK_MS = 250;

/** Puts them on the control-plane node, which no scenario taints or stops. Answers with remarks. */
export async function keepFromWorkers(api: Api, objects: readonly KubeObject[]): Promise<string[]> {
  const { items } = await api.list<Node>(NODES);
  const node = items.find(({ metadata }) => CONTROL_PLANE.some((label) => label in (metadata.labels ?? {})));
  const safe = node ? [{ name: node.metadata.name, labels: node.metadata.labels ?? {} }] : [];
  return objects.flatMap((object) => {
    const spec = podSpecOf(object);
    if (!spec) return [];
    // Otherwise the kubelet would try to pull an image that was loaded with the tag "latest".
    for (const container of [spec.containers, spec.initContainers].flatMap(objectsIn))
      container.imagePullPolicy ??= 'IfNotPresent';
    if (!node || isA(object, 'DaemonSet')) return [];
    if (nodesMatching(spec, safe).length === 0 || dependsOnOtherPods(spec))
      return `${titleOf(object)} chooses its own nodes, so it may run on a worker, where a scenario's taint can evict it.`;
    spec.tolerations = [...(spec.tolerations ?? []), ...taintsOf(node).map(tolerationOf)];
    narrowTo(spec, safe);
    return [];
  });
}

/**
 * Resolves when a workload has all its pods ready, or else with its first pod that `suffices`. Throws, with the cause,
 * if it cannot. `path` is the workload's.
 */
export async function untilAvailable(
  api: Api,
  title: string,
  path: string,
  signal: AbortSignal,
  suffices?: (pod: Pod) => boolean,
): Promise<Pod | undefined> {
  let [deadline, hadTrouble] = [now() + READY_MS, false];
  for (;;) {
    await sleep(LOOK_MS, signal);
    const workload = await api.get<V1Deployment & V1DaemonSet>(path, { signal });
    const { metadata, spec, status } = workload;
    const [ready, wanted] = [
      status?.readyReplicas ?? status?.numberReady ?? 0,
      spec?.replicas ?? status?.desiredNumberScheduled,
    ];
    const isCurrent = (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 1);
    if (!suffices && isCurrent && ready >= (wanted ?? 0)) return undefined;

    const labelSelector = requirementsOf(spec?.selector ?? {})
      .map(formatRequirement)
      .join();
    const { items } = await api.list<Pod>(podsPath(metadata?.namespace ?? ''), { labelSelector }, { signal });
    const found = suffices && items.find(suffices);
    if (found) return found;
    const troubled = items.find((pod) => stateOfPod(pod).trouble);
    const refusal = status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
    if ((troubled ?? refusal) && !hadTrouble) [deadline, hadTrouble] = [Math.min(deadline, now() + TROUBLE_MS), true];
    if (now() < deadline) continue;
    const pod = troubled ?? items.find((one) => !stateOfPod(one).ready);
    const cause = pod ? await describe(api, pod) : (refusal ?? 'it has made too few pods');
    throw new InputError(`${title} has ${ready} of ${wanted ?? 0} pods ready: ${cause}`);
  }
}

async function describe(api: Api, pod: Pod): Promise<string> {
  const { pod: name, namespace, phase, trouble } = stateOfPod(pod);
  const unscheduled = pod.status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const state = `pod ${name} is ${phase}, and ${trouble ?? unscheduled?.message ?? 'not ready'}`.replace(/\.?$/, '.');
  if (/Image/.test(trouble ?? ''))
    return `${state} For an image that you have built, list it under "images" in the settings.`;
  const unready = pod.status?.containerStatuses?.find(({ ready }) => !ready)?.name;
  if (!unready) return state;
  const path = `${podsPath(namespace, name)}/log?tailLines=10&container=${encodeURIComponent(unready)}`;
  const log = await api.transport.exchange({ method: 'GET', path, timeoutMs: 5000 }).catch(() => undefined);
  return log?.body.trim() ? `${state} From its log:\n${lastWordsOf(log.body)}` : state;
}
