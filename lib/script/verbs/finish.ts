import { patchPodStatus } from '../../cluster/simulated/kubelet.js';
import { exitedStatus } from '../../cluster/simulated/pod-status.js';
import { retryOnConflict } from '../../kube/client/api.js';
import type { Pod } from '../../kube/objects.js';
import type { PodLife } from '../../model/history/lives.js';
import { now } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { readPod } from './drain/eviction-api.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { Skip } from '../runtime/stopping.js';
import { refuseUnknown } from '../../input/unknown-options.js';

export interface FinishOptions {
  /** Its containers exit with 1, and not with 0. */
  failed?: boolean;
  /** For a pod with restartPolicy Always: its containers are restarted, and the pod does not end. */
  restart?: boolean;
}

/** Reports, in the place of a simulated kubelet, that a pod's containers have exited. */
export async function finishPod(runtime: ScenarioRuntime, life: PodLife, options: FinishOptions): Promise<Moment> {
  refuseUnknown('finish()', options, ['failed', 'restart']);
  // A real kubelet would overwrite the status, and its containers would run on.
  if (runtime.hasRealNodes) throw new Skip("it ends a pod's containers, which evictest does only on simulated nodes");
  const { name, uid, node } = life;
  if (node && (node.gone ?? node.ready !== 'True'))
    throw new InputError(`Pod ${name} cannot finish, as ${node.name} has no working kubelet to report that.`);

  const [exitCode, began] = [options.failed ? 1 : 0, now()];
  const restarts = { before: 0, seen: 0 };
  const onPod = (pod: Pod) => {
    if (pod.metadata.uid !== uid) return;
    restarts.seen = restartsOf(pod);
    runtime.recording.changes.notify();
  };
  runtime.recorder.listeners.pods.add(onPod);
  try {
    const { moment } = await retryOnConflict(async () => {
      const pod = await readPod(runtime, life);
      if (pod?.status?.phase !== 'Running' || pod.metadata.deletionTimestamp)
        throw new InputError(`Pod ${name} cannot finish, as it is not running.`);
      restarts.before = restartsOf(pod);
      const status = exitedStatus(pod, exitCode, ends(runtime, pod, options));
      return runtime.act({ verb: 'finish', pod: name, uid, exitCode }, () =>
        patchPodStatus(runtime.api, pod, status, runtime.signal),
      );
    });
    const seen = () => life.phase !== 'Running' || life.deletedAt !== undefined || restarts.seen > restarts.before;
    await runtime.untilSeen('pods', seen, began);
    return moment;
  } finally {
    runtime.recorder.listeners.pods.delete(onPod);
  }
}

function ends(runtime: ScenarioRuntime, { spec, metadata }: Pod, { failed, restart }: FinishOptions): boolean {
  const policy = spec?.restartPolicy;
  if (policy === 'Always') {
    if (!restart)
      runtime.note(
        `Pod ${metadata.name} has restartPolicy Always, so it was ended as a kubelet ends it when its node shuts down. To have its containers restarted instead, use restart: true.`,
      );
    return !restart;
  }
  const restarts = policy === 'OnFailure' && failed === true;
  if (restart !== undefined && restart !== restarts)
    throw new InputError(
      `Pod ${metadata.name} has restartPolicy ${policy ?? ''}, which decides whether it is restarted. Leave out "restart".`,
    );
  return !restarts;
}

function restartsOf({ status }: Pod): number {
  return status?.containerStatuses?.[0]?.restartCount ?? 0;
}
