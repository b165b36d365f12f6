import type { V1Container, V1LifecycleHandler, V1PodSpec, V1Probe } from '@kubernetes/client-node';
import { objectsIn } from './json.js';
import { alwaysFails, sleepMsOf } from './sleeps.js';

// The least time that a kubelet takes to start and to stop a pod, as far as its spec shows. The API server may
// not have checked that spec yet, so a list may be none.

/** Counted from when the kubelet can start the pod's first container. `Infinity` is never. */
export interface StartTimes {
  /** Its init containers and postStart hooks are done. */
  runningMs: number;
  readyMs: number;
  /** The containers that are not ready yet when the pod begins to run. */
  slow: string[];
}

export type Spec = Partial<Pick<V1PodSpec, 'containers' | 'initContainers' | 'terminationGracePeriodSeconds'>>;

const DEFAULT = { periodSeconds: 10, graceSeconds: 30 };

export const itemsOf = <T>(list?: T[]) => objectsIn(list) as T[];
const wordsOf = (list?: unknown) => (Array.isArray(list) ? list.map(String) : []);

export const isSidecar = ({ restartPolicy }: V1Container) => restartPolicy === 'Always';

/** The containers that run for as long as the pod does. */
function lastingContainersOf(spec: Spec = {}): V1Container[] {
  return [...itemsOf(spec.initContainers).filter(isSidecar), ...itemsOf(spec.containers)];
}

/**
 * A kubelet starts one container after another, and waits for each postStart hook. After a sidecar it also waits for
 * the startup probe. The initial delays of both probes count from the container's start, and so do not add up.
 */
export function startTimesOf({ initContainers, containers }: Spec = {}): StartTimes {
  let at = 0;
  const startedAt = new Map<V1Container, number>();
  const start = (container: V1Container) => {
    startedAt.set(container, at);
    at += hookMs(container.lifecycle?.postStart, container);
  };
  const passes = (container: V1Container, probe: V1Probe | undefined, notBefore: number) => {
    if (!probe) return notBefore;
    if (whyNeverPasses(probe, container)) return Infinity;
    const first = Math.max(notBefore, (startedAt.get(container) ?? 0) + 1000 * (probe.initialDelaySeconds ?? 0));
    return first + 1000 * periodOf(probe) * Math.max(0, (probe.successThreshold ?? 1) - 1);
  };

  const readyAt = new Map<string, number>();
  for (const container of itemsOf(initContainers)) {
    if (isSidecar(container)) {
      start(container);
      at = passes(container, container.startupProbe, at);
      readyAt.set(container.name, passes(container, container.readinessProbe, at));
    } else at += initMs(container);
  }
  itemsOf(containers).forEach(start);
  for (const one of itemsOf(containers))
    readyAt.set(one.name, passes(one, one.readinessProbe, passes(one, one.startupProbe, at)));
  const slow = [...readyAt].flatMap(([name, ms]) => (ms > at ? name : []));
  return { runningMs: at, readyMs: Math.max(at, ...readyAt.values()), slow };
}

/** How much later than that a real kubelet may find a healthy pod ready, as it probes only once in each period. */
export function probePeriodsMsOf(spec?: Spec): number {
  const msOf = ({ startupProbe, readinessProbe }: V1Container) =>
    [startupProbe, readinessProbe].reduce((sum, probe) => sum + (probe ? 1000 * periodOf(probe) : 0), 0);
  return Math.max(0, ...lastingContainersOf(spec).map(msOf));
}

/** The preStop hooks of all containers run side by side, and end with the grace period. */
export function stopMsOf(spec: Spec = {}, graceSeconds = spec.terminationGracePeriodSeconds): number {
  const hooks = lastingContainersOf(spec).map((container) => hookMs(container.lifecycle?.preStop, container));
  return Math.min(Math.max(0, ...hooks), 1000 * (graceSeconds ?? DEFAULT.graceSeconds));
}

/** Whether a preStop hook does something whose length the spec does not show. */
export function hasUnknownPreStop(spec?: Spec): boolean {
  return lastingContainersOf(spec).some(
    (one) => !!one.lifecycle?.preStop && !one.lifecycle.preStop.sleep && hookMs(one.lifecycle.preStop, one) === 0,
  );
}

/** Why a pod of this spec can never be ready, whatever its containers do. */
export function whyNeverReady(spec?: Spec): string | undefined {
  for (const container of lastingContainersOf(spec))
    for (const field of ['startupProbe', 'readinessProbe'] as const) {
      const why = container[field] && whyNeverPasses(container[field], container);
      if (why) return `the ${field} of container ${container.name} ${why}`;
    }
  return undefined;
}

function whyNeverPasses({ httpGet, tcpSocket, exec }: V1Probe, { ports }: V1Container): string | undefined {
  const port = httpGet?.port ?? tcpSocket?.port;
  if (typeof port === 'string' && !itemsOf(ports).some(({ name }) => name === port))
    return `uses the port "${port}", and that container has no port of this name`;
  return alwaysFails(wordsOf(exec?.command)) ? 'runs a command that always fails' : undefined;
}

/** The API server takes 0 for "not given". */
function periodOf({ periodSeconds = 0 }: V1Probe): number {
  return periodSeconds > 0 ? periodSeconds : DEFAULT.periodSeconds;
}

export function hookMs(hook: V1LifecycleHandler | undefined, container: V1Container): number {
  return hook?.sleep ? 1000 * hook.sleep.seconds || 0 : sleepMsOf(wordsOf(hook?.exec?.command), variablesOf(container));
}

/** A kubelet expands `$(NAME)` in a container's command, but not in a hook's. */
export function initMs(container: V1Container): number {
  const variables = variablesOf(container);
  const words = [...wordsOf(container.command), ...wordsOf(container.args)].map((word) =>
    word.replace(/\$\((\w+)\)/g, (whole, name: string) => variables.get(name) ?? whole),
  );
  return sleepMsOf(words, variables);
}

/** One that comes from a Secret or a ConfigMap is set, but to nothing that could be taken for a length. */
function variablesOf({ env }: V1Container): Map<string, string> {
  return new Map(itemsOf(env).map(({ name, value }) => [name, value ?? '']));
}
