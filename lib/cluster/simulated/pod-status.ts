import type { V1Container } from '@kubernetes/client-node';
import type { Pod } from '../../kube/objects.js';
import { atLeast } from '../../model/kubernetes/version.js';

// The status that a kubelet would report for a pod, as a strategic merge patch.

/** From this version on, a kubelet gives every pod a final phase before it removes it. */
const FINAL_PHASE_SINCE = '1.27.0';
/** What a process that SIGTERM has killed exits with. */
const KILLED = 143;

interface ContainerState {
  running?: { startedAt: Date };
  terminated?: { exitCode: number; reason: string; finishedAt: Date };
}

const isSidecar = ({ restartPolicy }: V1Container) => restartPolicy === 'Always';

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** What a healthy kubelet has to report, if the pod's status does not say so already. */
export function statusToReport(pod: Pod, version: string): object | undefined {
  if (hasEnded(pod)) return undefined;
  if (pod.metadata.deletionTimestamp) return statusOfDeleted(pod, version);
  if (pod.status?.phase === 'Pending' || hasExited(pod)) return runningStatus(pod);
  // The node controller marks the pods of a failed node as not ready, and only their kubelet takes that back.
  return holds(pod, 'Ready') === gatesAreOpen(pod) ? undefined : { conditions: [readyCondition(pod)] };
}

/** Its containers have exited. Unless the pod `ends` with that, they are to be restarted. */
export function exitedStatus(pod: Pod, exitCode: number, ends: boolean): object {
  const { initContainers, containers } = pod.spec ?? {};
  const reason = ends && exitCode === 0 ? 'PodCompleted' : 'ContainersNotReady';
  return {
    ...(ends && { phase: exitCode === 0 ? 'Succeeded' : 'Failed' }),
    conditions: [condition('ContainersReady', false, reason), condition('Ready', false, reason)],
    ...(ends && { initContainerStatuses: initContainers?.map((each) => containerStatus(pod, each, exited(0))) }),
    containerStatuses: containers?.map((each) => containerStatus(pod, each, exited(exitCode))),
  };
}

/** Only a finalizer or a Job's controller gives anyone the time to see it, so other pods are spared the request. */
function statusOfDeleted(pod: Pod, version: string): object | undefined {
  const { ownerReferences, finalizers, deletionGracePeriodSeconds } = pod.metadata;
  const isJobs = ownerReferences?.some(({ kind }) => kind === 'Job') === true;
  if (!finalizers?.length && !(isJobs && deletionGracePeriodSeconds)) return undefined;
  // A server stops cleanly when it is told to, but a Job's work is cut short.
  const exitCode = isJobs || pod.status?.phase === 'Pending' ? KILLED : 0;
  const ends = isJobs || atLeast(version, FINAL_PHASE_SINCE);
  return ends || !hasExited(pod) ? exitedStatus(pod, exitCode, ends) : undefined;
}

function runningStatus(pod: Pod): object {
  const { initContainers, containers } = pod.spec ?? {};
  const running = { running: { startedAt: new Date() } };
  return {
    phase: 'Running',
    startTime: pod.status?.startTime ?? new Date(),
    conditions: [condition('Initialized', true), condition('ContainersReady', true), readyCondition(pod)],
    initContainerStatuses: initContainers?.map((each) =>
      containerStatus(pod, each, isSidecar(each) ? running : exited(0)),
    ),
    containerStatuses: containers?.map((each) => containerStatus(pod, each, running)),
  };
}

function exited(exitCode: number): ContainerState {
  return { terminated: { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', finishedAt: new Date() } };
}

function containerStatus({ status }: Pod, { name, image = '' }: V1Container, state: ContainerState) {
  const last = status?.containerStatuses?.find((other) => other.name === name);
  const restarts = state.running && last?.state?.terminated;
  return {
    name,
    image,
    imageID: '',
    ready: state.running !== undefined,
    started: state.running !== undefined,
    restartCount: (last?.restartCount ?? 0) + (restarts ? 1 : 0),
    state,
    lastState: restarts ? last.state : last?.lastState,
  };
}

function hasExited({ status }: Pod): boolean {
  return status?.containerStatuses?.some(({ state }) => state?.terminated) === true;
}

function holds({ status }: Pod, conditionType: string): boolean {
  return status?.conditions?.some(({ type, status }) => type === conditionType && status === 'True') === true;
}

function gatesAreOpen(pod: Pod): boolean {
  return (pod.spec?.readinessGates ?? []).every(({ conditionType }) => holds(pod, conditionType));
}

function readyCondition(pod: Pod): object {
  return gatesAreOpen(pod) ? condition('Ready', true) : condition('Ready', false, 'ReadinessGatesNotReady');
}

/** A null removes the reason that the condition had. */
function condition(type: string, isTrue: boolean, reason: string | null = null): object {
  return { type, status: isTrue ? 'True' : 'False', reason, lastTransitionTime: new Date() };
}
