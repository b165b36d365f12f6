import type { V1Container } from '@kubernetes/client-node';
import { isSidecar, startTimesOf } from '../../input/pod-times.js';
import type { Pod } from '../../kube/objects.js';
import { atLeast } from '../../model/kubernetes/version.js';

// The status that a kubelet would report for a pod, as a strategic merge patch.

/** From this version on, a kubelet gives every pod a final phase before it removes it. */
const FINAL_PHASE_SINCE = '1.27.0';
/** From this version on, a pod that its kubelet evicts gets a DisruptionTarget condition. */
const DISRUPTION_TARGET_SINCE = '1.26.0';
const CRASH_LOOP = 'CrashLoopBackOff';
/** What a process that SIGTERM has killed exits with. */
const KILLED = 143;

interface ContainerState {
  running?: { startedAt: Date };
  waiting?: { reason: string; message: string };
  terminated?: { exitCode: number; reason: string; finishedAt: Date };
}

/** Why a kubelet ends a pod or refuses it. The reason is such as `Evicted` or `OutOfcpu`. */
export interface Failure {
  reason: string;
  message: string;
}

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** Which run of its containers is under way, or is next. The first is 0. */
export function runsOf(pod: Pod): number {
  return (pod.status?.containerStatuses?.[0]?.restartCount ?? 0) + (hasExited(pod) ? 1 : 0);
}

/** Its containers run, and have passed their probes or not. Nothing, if its status says so already. */
export function runningStatus(pod: Pod, probesPass: boolean): object | undefined {
  if (pod.status?.phase === 'Running' && !hasExited(pod) && holds(pod, 'ContainersReady') === probesPass) {
    // The node controller marks the pods of a failed node as not ready, and only their kubelet takes that back.
    return !probesPass || holds(pod, 'Ready') === gatesAreOpen(pod) ? undefined : { conditions: [readyCondition(pod)] };
  }
  const slow = probesPass ? [] : startTimesOf(pod.spec).slow;
  const running = (each: V1Container) => {
    const status = containerStatus(pod, each, { running: { startedAt: startedAtOf(pod, each) ?? new Date() } });
    return slow.includes(each.name) ? { ...status, ready: false, started: !each.startupProbe } : status;
  };
  return startedStatus(pod, probesPass, running, running);
}

/** Its containers have crashed, and wait to be restarted. Nothing, if its status says so already. */
export function crashingStatus(pod: Pod): object | undefined {
  // Such a pod is not restarted, so its first crash is its last.
  if (pod.spec?.restartPolicy === 'Never') return exitedStatus(pod, 1, true);
  if (pod.status?.containerStatuses?.some(({ state }) => state?.waiting?.reason === CRASH_LOOP)) return undefined;
  const sidecar = (each: V1Container) => containerStatus(pod, each, { running: { startedAt: new Date() } });
  return startedStatus(pod, false, sidecar, (each) => {
    const waiting = { reason: CRASH_LOOP, message: `back-off 10s restarting failed container=${each.name}` };
    const status = containerStatus(pod, each, { waiting });
    return { ...status, restartCount: status.restartCount + 1, lastState: exited(1) };
  });
}

/** The kubelet has evicted it, or has refused to start it. */
export function failedStatus(pod: Pod, { reason, message }: Failure, version: string): object {
  if (pod.status?.phase === 'Pending') return { phase: 'Failed', reason, message };
  const isTarget = reason === 'Evicted' && atLeast(version, DISRUPTION_TARGET_SINCE);
  const conditions = [
    ...unreadyConditions('PodFailed'),
    ...(isTarget ? [{ ...condition('DisruptionTarget', true, 'TerminationByKubelet'), message }] : []),
  ];
  return { ...exitedStatus(pod, KILLED, true), conditions, reason, message };
}

/** Its containers have exited. Unless the pod `ends` with that, they are to be restarted. */
export function exitedStatus(pod: Pod, exitCode: number, ends: boolean): object {
  const { initContainers, containers } = pod.spec ?? {};
  const reason = ends && exitCode === 0 ? 'PodCompleted' : 'ContainersNotReady';
  return {
    ...(ends && { phase: exitCode === 0 ? 'Succeeded' : 'Failed' }),
    conditions: unreadyConditions(reason),
    ...(ends && { initContainerStatuses: initContainers?.map((each) => containerStatus(pod, each, exited(0))) }),
    containerStatuses: containers?.map((each) => containerStatus(pod, each, exited(exitCode))),
  };
}

/** Only a finalizer or a Job's controller gives anyone the time to see it, so other pods are spared the request. */
export function statusOfDeleted(pod: Pod, version: string): object | undefined {
  const { ownerReferences, finalizers, deletionGracePeriodSeconds } = pod.metadata;
  const isJobs = ownerReferences?.some(({ kind }) => kind === 'Job') === true;
  if (!finalizers?.length && !(isJobs && deletionGracePeriodSeconds)) return undefined;
  // A server stops cleanly when it is told to, but a Job's work is cut short.
  const exitCode = isJobs || pod.status?.phase === 'Pending' ? KILLED : 0;
  const ends = isJobs || atLeast(version, FINAL_PHASE_SINCE);
  return ends || !hasExited(pod) ? exitedStatus(pod, exitCode, ends) : undefined;
}

type StatusOf = (container: V1Container) => object;

function startedStatus(pod: Pod, isReady: boolean, ofSidecar: StatusOf, ofContainer: StatusOf): object {
  const { initContainers, containers } = pod.spec ?? {};
  const readiness = isReady
    ? [condition('ContainersReady', true), readyCondition(pod)]
    : unreadyConditions('ContainersNotReady');
  return {
    phase: 'Running',
    startTime: pod.status?.startTime ?? new Date(),
    conditions: [condition('Initialized', true), ...readiness],
    initContainerStatuses: initContainers?.map((each) =>
      isSidecar(each) ? ofSidecar(each) : containerStatus(pod, each, exited(0)),
    ),
    containerStatuses: containers?.map(ofContainer),
  };
}

function startedAtOf({ status }: Pod, { name }: V1Container): Date | undefined {
  return status?.containerStatuses?.find((other) => other.name === name)?.state?.running?.startedAt;
}

function unreadyConditions(reason: string): object[] {
  return [condition('ContainersReady', false, reason), condition('Ready', false, reason)];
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

export function hasExited({ status }: Pod): boolean {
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
