import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import { shownName } from '../../../model/history/namespace-index.js';
import { downWebhookIn } from '../../../kube/client/api-error.js';
import type { Pod } from '../../../kube/objects.js';
import type { PodLife } from '../../../model/history/lives.js';
import type { Timeline } from '../../../model/history/timeline.js';
import { isSelectedBy } from '../../../model/kubernetes/selector.js';
import { formatDuration } from '../../../support/duration.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { budgetsOf, readPod, type Refusal } from './eviction-api.js';

/** The owners of which Kubernetes cannot read how many pods they want. For a custom resource, the budget itself says so. */
const WITHOUT_SCALE = /^(Job|DaemonSet)\//;

/** Why a pod is still there when its time is up. */
export interface Holdup {
  pod: PodLife;
  /** It continues the pod's name and a colon. */
  cause: string;
  /** False if it may only be slow. */
  blocks: boolean;
}

/** Nothing, if a fresh read finds that it has gone after all. */
export async function holdupOf(
  runtime: ScenarioRuntime,
  life: PodLife,
  refusal?: Refusal,
): Promise<Holdup | undefined> {
  const pod = await readPod(runtime, life);
  if (!pod) return undefined;
  if (pod.metadata.deletionTimestamp) return { pod: life, ...whyTerminating(pod, life) };
  const budgets = await budgetsOf(runtime, life);
  const [budget] = budgets;
  const blocking = (cause: string) => ({ pod: life, cause, blocks: true });
  if (refusal?.kind === 'webhook')
    return blocking(`blocked by the webhook ${downWebhookIn(refusal.message) ?? ''}, which has no ready pod`);
  if (refusal?.kind === 'never') {
    const names = budgets.map(({ metadata }) => metadata?.name).join(' and ');
    return blocking(
      `blocked, because the Eviction API refuses a pod that is under several disruption budgets (${names})`,
    );
  }
  if (refusal?.kind === 'later' && budget && !budget.status?.disruptionsAllowed)
    return blocking(blockedBy(budget, life.namespace, runtime.timeline));
  const cause = `not evicted yet. The last answer of the Eviction API was: ${refusal?.message ?? 'none'}`;
  return { pod: life, cause, blocks: false };
}

function blockedBy({ metadata, spec, status }: V1PodDisruptionBudget, namespace: string, timeline: Timeline): string {
  const blocked = `blocked by the disruption budget ${metadata?.name ?? ''}`;
  const failure = status?.conditions?.find(({ reason }) => reason === 'SyncFailed');
  const needsScale = spec?.maxUnavailable !== undefined || typeof spec?.minAvailable === 'string';
  const isInTheWay = (pod: PodLife) =>
    pod.namespace === namespace &&
    pod.goneAt === undefined &&
    WITHOUT_SCALE.test(pod.owner ?? '') &&
    isSelectedBy(spec?.selector, pod.traits.labels ?? {});
  const pod = needsScale ? [...timeline.pods.values()].find(isInTheWay) : undefined;
  const [kind = '', owner = ''] = pod?.owner?.split('/') ?? [];
  if (pod)
    return `${blocked}, which allows no disruption because it selects pod ${shownName(pod)} of ${kind} ${owner}, and a ${kind} has no scale subresource. Keep that pod out of its selector, or give it a number as minAvailable`;
  if (failure) return `${blocked}, which its controller cannot work out (${failure.message})`;
  if (!status?.observedGeneration) return `${blocked}, which its controller has not worked out`;
  const { desiredHealthy, currentHealthy, expectedPods } = status;
  if (expectedPods === 0)
    return `${blocked}, which counts only pods that have a controller. For others, give it a number as minAvailable`;
  if (currentHealthy > desiredHealthy) return `${blocked}, which allows no disruption at present`;
  return `${blocked}, which needs ${desiredHealthy} healthy ${desiredHealthy === 1 ? 'pod' : 'pods'} and has ${currentHealthy}`;
}

function whyTerminating({ metadata }: Pod, { node, stop }: PodLife): Omit<Holdup, 'pod'> {
  const { finalizers = [], deletionGracePeriodSeconds } = metadata;
  if (!deletionGracePeriodSeconds && finalizers.length > 0)
    return { cause: `still Terminating, held by the finalizer ${finalizers.join(', ')}`, blocks: true };
  if (node && (node.gone ?? node.ready !== 'True'))
    return { cause: `still Terminating, as ${node.name} has no working kubelet to stop it`, blocks: true };
  const why = stop
    ? `as its preStop hook takes ${formatDuration(stop.realMs)}`
    : `with a grace period of ${deletionGracePeriodSeconds ?? 0} s`;
  const cause = `still Terminating, ${why}. A longer timeout may help`;
  return { cause, blocks: false };
}

/** Pods with the same cause are named together. */
export function describeHoldups(
  holdups: readonly { pod: Pick<PodLife, 'name' | 'shownNamespace'>; cause: string }[],
): string {
  const causes = [...new Set(holdups.map(({ cause }) => cause))];
  const namesWith = (cause: string) =>
    holdups.filter((other) => other.cause === cause).map(({ pod }) => shownName(pod));
  return causes.map((cause) => `${someOf(namesWith(cause))}: ${cause}`).join('; ');
}

export function someOf(names: readonly string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(', ')} and ${names.length - 3} more` : names.join(', ');
}
