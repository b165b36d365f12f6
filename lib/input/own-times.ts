import { LEAST_START_MS } from '../model/history/kubelet-waits.js';
import { BACK_OFF_MS } from '../model/workloads/job-back-off.js';
import { finishesAtInstall } from './hooks.js';
import { titleOf } from './kinds.js';
import { objectsIn, type Path, valueAt } from './json.js';
import type { KubeObject } from './objects.js';
import { podSpecOf, replicasOf } from './pod-spec.js';
import { type Spec, startTimesOf, stopMsOf } from './pod-times.js';

/** A length of time that Kubernetes counts by itself, and that no time scale shortens. */
export interface OwnTime {
  ms: number;
  /** For people: `activeDeadlineSeconds of Job batch`. */
  what: string;
}

/** A time that a simulated kubelet waits, or the sum or the difference of several. A time scale shortens a part of it. */
export interface PodTime {
  fixedMs: number;
  scaledMs: number;
  /** For people: `the start of Deployment web`. */
  what: string;
}

const OF_A_WORKLOAD = ['activeDeadlineSeconds', 'ttlSecondsAfterFinished', 'progressDeadlineSeconds'];
const PROBES = ['startupProbe', 'readinessProbe', 'livenessProbe'];
/** A rollout waits `minReadySeconds` for each pod in turn. */
const MOST_TURNS = 20;

/** Probes, hooks and grace periods count only on real nodes. A real container takes as long to start at any scale. */
export function ownTimesOf(object: KubeObject, hasRealNodes: boolean): OwnTime[] {
  const spec = podSpecOf(object);
  if (!spec) return [];
  const timesIn = (holder: unknown, path: Path, turns = 1): OwnTime[] => {
    const seconds = valueAt(holder, path);
    if (typeof seconds !== 'number' || seconds <= 0) return [];
    const what = `${path.at(-1) ?? ''} of ${titleOf(object)}`;
    return Array.from({ length: turns }, (_, turn) => ({ ms: seconds * 1000 * (turn + 1), what }));
  };
  const own = valueAt(object, object.kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec'] : ['spec']);
  if (finishesAtInstall(object)) return timesIn(own, ['ttlSecondsAfterFinished']);
  const replicas = replicasOf(object);
  const ofContainers = [
    ...timesIn(spec, ['terminationGracePeriodSeconds']),
    ...podTimesOf(object)
      .map(({ scaledMs, what }) => ({ ms: scaledMs, what }))
      .filter(({ ms }) => ms > 0),
    ...objectsIn(spec.containers).flatMap((one) =>
      PROBES.flatMap((probe) => timesIn(one, [probe, 'initialDelaySeconds'])),
    ),
  ];
  return [
    ...OF_A_WORKLOAD.flatMap((field) => timesIn(own, [field])),
    ...timesIn(own, ['minReadySeconds'], Math.min(MOST_TURNS, typeof replicas === 'number' ? replicas : MOST_TURNS)),
    ...timesIn(spec, ['activeDeadlineSeconds']),
    ...(object.kind === 'Job' ? [{ ms: BACK_OFF_MS.first, what: `the back-off of ${titleOf(object)}` }] : []),
    ...(hasRealNodes ? ofContainers : []),
  ];
}

/** `turns` is how many of its pods may be replaced one after another. Those of a StatefulSet always are. */
export function podTimesOf(object: KubeObject, turns: 'one' | 'all' = 'one'): PodTime[] {
  const spec = podSpecOf(object) as Spec | undefined;
  if (!spec || finishesAtInstall(object)) return [];
  const [{ runningMs, readyMs }, stopMs, title] = [startTimesOf(spec), stopMsOf(spec), titleOf(object)];
  const replicas = turns === 'all' || object.kind === 'StatefulSet' ? replicasOf(object) : 1;
  const count = Math.min(MOST_TURNS, typeof replicas === 'number' ? replicas : MOST_TURNS);
  const once = [
    { fixedMs: LEAST_START_MS, scaledMs: readyMs, what: `the start of ${title}` },
    { fixedMs: 0, scaledMs: stopMs, what: `the preStop hook of ${title}` },
    { fixedMs: LEAST_START_MS, scaledMs: stopMs && stopMs + readyMs, what: `the replacement of ${title}` },
  ];
  const inTurn = Array.from({ length: Math.max(1, count) }, (_, turn) =>
    once.map((one) => ({ ...one, fixedMs: one.fixedMs * (turn + 1), scaledMs: one.scaledMs * (turn + 1) })),
  );
  return [
    { fixedMs: LEAST_START_MS, scaledMs: runningMs, what: `the start of ${title}` },
    ...inTurn.flat(),
    // A drain goes on when the old pod is gone, whether or not the new one is ready.
    {
      fixedMs: LEAST_START_MS,
      scaledMs: stopMs && readyMs - stopMs,
      what: `the time from a stop to a start of ${title}`,
    },
  ].filter(({ scaledMs }) => Number.isFinite(scaledMs) && scaledMs !== 0);
}
