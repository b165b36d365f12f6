import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import pLimit, { type LimitFunction } from 'p-limit';
import { ApiError, downWebhookIn, ignoring } from '../../../kube/client/api-error.js';
import { type Pod, podsPath } from '../../../kube/objects.js';
import type { PodLife } from '../../../model/history/lives.js';
import { isSelectedBy, requirementsOf } from '../../../model/kubernetes/selector.js';
import { atLeast } from '../../../model/kubernetes/version.js';
import { sleep } from '../../../support/clock.js';
import { convergeMs } from '../../runtime/conclude.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';

/** Why the Eviction API did not take a pod. */
export interface Refusal {
  /**
   * `later` is a 429. `never` is its answer for a pod that has several budgets. `webhook` is one that is down, and may
   * come back. `unclear` is no verdict at all.
   */
  kind: 'later' | 'never' | 'webhook' | 'unclear';
  message: string;
}

/** More would only wait for a connection, and keep the simulated kubelets waiting too. */
const EVICT_AT_ONCE = 16;
/** The server may have charged the budget for a request that is broken off. That blocks the pod for two minutes. */
const ANSWER_MS = 40_000;

const READ_EVERY_MS = 25;

const queues = new WeakMap<ScenarioRuntime, LimitFunction>();

/** Evictions have been served as policy/v1 since 1.22, and policy/v1beta1 was the only version before that. */
function policyVersion({ api }: ScenarioRuntime): string {
  return atLeast(api.version, '1.22.0') ? 'policy/v1' : 'policy/v1beta1';
}

/** Asks once for a pod's eviction, and records the request and its answer. */
export function requestEviction(
  runtime: ScenarioRuntime,
  pod: PodLife,
  gracePeriodSeconds?: number,
): Promise<Refusal | undefined> {
  const inTurn = queues.get(runtime) ?? pLimit(EVICT_AT_ONCE);
  queues.set(runtime, inTurn);
  const send = () => inTurn(() => sendEviction(runtime, pod, gracePeriodSeconds));
  if (!pod.node?.simulated || !pod.owner?.startsWith('StatefulSet/')) return send();
  return runtime.pace.keeping(pod.uid, async () => {
    const refusal = await send();
    if (!refusal) await untilBudgetsSaw(runtime, pod);
    return refusal;
  });
}

/**
 * A budget notes an evicted pod by its name, until its controller sees that pod go. A simulated pod could be replaced
 * before that, and its successor would then count as evicted for two minutes. A real pod takes longer to stop.
 */
async function untilBudgetsSaw(runtime: ScenarioRuntime, pod: PodLife): Promise<void> {
  const deadline = runtime.allow(convergeMs(runtime));
  const isNoted = async () => (await budgetsOf(runtime, pod)).some(({ status }) => status?.disruptedPods?.[pod.name]);
  while ((await isNoted()) && runtime.now() < deadline()) await sleep(READ_EVERY_MS, runtime.signal);
}

function sendEviction(
  runtime: ScenarioRuntime,
  pod: PodLife,
  gracePeriodSeconds?: number,
): Promise<Refusal | undefined> {
  const { name, namespace, uid } = pod;
  const body = {
    apiVersion: policyVersion(runtime),
    kind: 'Eviction',
    metadata: { name, namespace },
    // kubectl names no UID, and so may evict the next pod of a StatefulSet too.
    deleteOptions: { preconditions: { uid }, gracePeriodSeconds },
  };
  // The server pauses for 500 ms whenever two evictions compete for one budget, which is no stall.
  const settings = { ...runtime.writing, body, patienceMs: 0, timeoutMs: ANSWER_MS, untimed: true };
  return runtime.write(async () => {
    const answer = runtime.announce({ verb: 'evict', pod: name, uid });
    try {
      await runtime.api.request('POST', `${podsPath(namespace, name)}/eviction`, settings);
      return void answer(false);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { status, message, unclear } = error;
      if (downWebhookIn(message)) return (answer(true, status), { kind: 'webhook', message });
      const overlapping = status === 500 && (await budgetsOf(runtime, pod)).length > 1;
      if (overlapping || !unclear) answer(true, status);
      if (overlapping) return { kind: 'never', message };
      if (status === 429) return { kind: 'later', message };
      // After a 404 or a 409, the watch will show that the pod has gone.
      if (unclear || status === 404 || status === 409) return { kind: 'unclear', message };
      throw error;
    }
  });
}

/** Nothing, if it has gone. */
export async function readPod({ api, signal }: ScenarioRuntime, life: PodLife): Promise<Pod | undefined> {
  const pod = await api.get<Pod>(podsPath(life.namespace, life.name), { signal }).catch(ignoring(404));
  return pod?.metadata.uid === life.uid ? pod : undefined;
}

/** The disruption budgets that select a pod, as the server has them now. */
export async function budgetsOf(
  runtime: ScenarioRuntime,
  { namespace, traits }: PodLife,
): Promise<V1PodDisruptionBudget[]> {
  const { api, signal } = runtime;
  const path = `/apis/${policyVersion(runtime)}/namespaces/${namespace}/poddisruptionbudgets`;
  const { items } = await api.list<V1PodDisruptionBudget>(path, {}, { signal });
  // In policy/v1beta1, an empty selector selects no pod.
  const counts = (selector = {}) => policyVersion(runtime) === 'policy/v1' || requirementsOf(selector).length > 0;
  return items.filter(({ spec }) => counts(spec?.selector) && isSelectedBy(spec?.selector, traits.labels ?? {}));
}
