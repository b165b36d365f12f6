import type { V1OwnerReference } from '@kubernetes/client-node';
import { hasEnded } from '../../../cluster/simulated/pod-status.js';
import { ignoring } from '../../../kube/client/api-error.js';
import type { Pod } from '../../../kube/objects.js';
import { REPLACED_CLAIMS } from '../../../install/without-volumes.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { describeHoldups } from './holdups.js';

/** Without one of these, kubectl drain refuses a node that has a certain kind of pod. */
export const DRAIN_FLAGS = ['ignore-daemonsets', 'delete-emptydir-data', 'force'] as const;
export type DrainFlag = (typeof DRAIN_FLAGS)[number];

/** kubectl skips a mirror pod, and a DaemonSet's pod that has not ended. Either would come straight back. */
export function isDrained(pod: Pod): boolean {
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return false;
  return !daemonSetOf(pod) || hasEnded(pod);
}

/** Names each pod for which kubectl drain needs a flag that it lacks. Empty if there is none. */
export async function whyRefused(
  runtime: ScenarioRuntime,
  pods: readonly Pod[],
  lacks: readonly DrainFlag[],
): Promise<string> {
  if (lacks.length === 0) return '';
  const objections = pods
    .filter((pod) => !hasEnded(pod))
    .map(async (pod) =>
      (await flagsNeededFor(runtime, pod))
        .filter(([flag]) => lacks.includes(flag))
        .map(([flag, why]) => ({ pod: pod.metadata, cause: `${why}, which needs --${flag}` })),
    );
  return describeHoldups((await Promise.all(objections)).flat());
}

async function flagsNeededFor({ api, signal }: ScenarioRuntime, pod: Pod): Promise<[DrainFlag, why: string][]> {
  const daemonSet = daemonSetOf(pod);
  if (daemonSet) {
    const path = `/apis/apps/v1/namespaces/${pod.metadata.namespace}/daemonsets/${encodeURIComponent(daemonSet)}`;
    return (await api.get(path, { signal }).catch(ignoring(404)))
      ? [['ignore-daemonsets', 'belongs to a DaemonSet']]
      : [['force', 'belongs to a DaemonSet that has been deleted']];
  }
  if (!isDrained(pod)) return [];
  const replaced = pod.metadata.annotations?.[REPLACED_CLAIMS]?.split(',') ?? [];
  const needed: [DrainFlag, string][] = [];
  if (pod.spec?.volumes?.some(({ name, emptyDir }) => emptyDir && !replaced.includes(name)))
    needed.push(['delete-emptydir-data', 'has an emptyDir volume']);
  if (!controllerOf(pod)) needed.push(['force', 'has no controller']);
  return needed;
}

export function controllerOf({ metadata }: Pod): V1OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

/** Other projects have a kind of this name too, and kubectl evicts their pods. */
function daemonSetOf(pod: Pod): string | undefined {
  const { apiVersion, kind, name } = controllerOf(pod) ?? {};
  return apiVersion === 'apps/v1' && kind === 'DaemonSet' ? name : undefined;
}
