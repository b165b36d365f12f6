import { BACK_OFF_MS } from '../model/workloads/job-back-off.js';
import { titleOf } from './kinds.js';
import { objectsIn, type Path, valueAt } from './json.js';
import type { KubeObject } from './objects.js';
import { podSpecOf, replicasOf } from './pod-spec.js';

/** A length of time that Kubernetes counts by itself, and that no time scale shortens. */
export interface OwnTime {
  ms: number;
  /** For people: `activeDeadlineSeconds of Job batch`. */
  what: string;
}

const OF_A_WORKLOAD = ['activeDeadlineSeconds', 'ttlSecondsAfterFinished', 'progressDeadlineSeconds'];
const PROBES = ['startupProbe', 'readinessProbe', 'livenessProbe'];
/** A rollout waits `minReadySeconds` for each pod in turn. */
const MOST_TURNS = 20;

/** Probes and grace periods count only where containers run. */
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
  const replicas = replicasOf(object);
  const ofContainers = [
    ...timesIn(spec, ['terminationGracePeriodSeconds']),
    ...objectsIn(spec.containers).flatMap((one) =>
      PROBES.flatMap((probe) => timesIn(one, [probe, 'initialDelaySeconds'])),
    ),
  ];
  return [
    ...OF_A_WORKLOAD.flatMap((field) => timesIn(own, [field])),
    ...timesIn(own, ['minReadySeconds'], Math.min(MOST_TURNS, typeof replicas === 'number' ? replicas : MOST_TURNS)),
    ...timesIn(spec, ['activeDeadlineSeconds']),
    ...(object.kind === 'Job' ? [{ ms: BACK_OFF_MS.first, what: `the back-off of ${titleOf(object)}` }] : []),
    ...periodOf(object),
    ...(hasRealNodes ? ofContainers : []),
  ];
}

/** Of a CronJob that runs every few minutes. Whether any other runs during a test depends on the time of day. */
function periodOf(object: KubeObject): OwnTime[] {
  const schedule = object.kind === 'CronJob' ? valueAt(object, ['spec', 'schedule']) : undefined;
  const [found, minutes = 1] = /^\s*\*(?:\/(\d+))?\s+\*\s/.exec(typeof schedule === 'string' ? schedule : '') ?? [];
  return found ? [{ ms: Number(minutes) * 60_000, what: `the schedule of ${titleOf(object)}` }] : [];
}
