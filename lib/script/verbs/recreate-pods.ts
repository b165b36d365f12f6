import pLimit from 'p-limit';
import { CREATE_AT_ONCE } from '../../install/stages.js';
import { ignoring } from '../../kube/client/api-error.js';
import { hasEnded } from '../../model/history/lives.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { untilWorkloadsRest } from '../runtime/settle.js';
import type { TestNode } from './node.js';
import { TestPod } from './pod.js';

/**
 * A pod that was placed before a taint keeps running, so a missing toleration hides until the pod is made anew. This
 * deletes each pod of these nodes that has an owner, and waits until the workloads are whole or can get no further.
 */
export async function recreatePodsOn(runtime: ScenarioRuntime, nodes: readonly TestNode[]): Promise<void> {
  await runtime.untilSchedulerKnows();
  const pods = nodes.flatMap(({ life }) => [...life.pods]).filter((pod) => pod.owner && !hasEnded(pod));
  const inTurn = pLimit(CREATE_AT_ONCE);
  await Promise.all(pods.map((pod) => inTurn(() => new TestPod(runtime, pod).delete().catch(ignoring(404, 409)))));
  await untilWorkloadsRest(runtime);
}
