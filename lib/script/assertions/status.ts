import { ignoring } from '../../kube/client/api-error.js';
import type { AssertionEntry } from '../../model/history/entry.js';
import { sleep } from '../../support/clock.js';
import { inSeconds } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import type { Workload } from '../verbs/workload.js';
import { conclude, timeToConverge } from '../runtime/conclude.js';
import { aboutSubject, subjectOf } from './subject.js';
import { reactedAt } from './timing.js';

const READ_EVERY_MS = 100;

const REPLICAS = 'replicas readyReplicas availableReplicas observedGeneration';
const COUNTERS: Record<string, string | undefined> = {
  Deployment: `${REPLICAS} updatedReplicas unavailableReplicas terminatingReplicas collisionCount`,
  ReplicaSet: `${REPLICAS} fullyLabeledReplicas terminatingReplicas`,
  StatefulSet: `${REPLICAS} currentReplicas updatedReplicas collisionCount`,
  DaemonSet:
    'desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady numberAvailable numberUnavailable numberMisscheduled observedGeneration collisionCount',
  Job: 'active ready succeeded failed terminating',
  PodDisruptionBudget: 'currentHealthy desiredHealthy disruptionsAllowed expectedPods observedGeneration',
};

/** The server leaves out a counter that is 0, so a mistyped one would always be 0. */
export function checkCounter(kind: string, field: string): void {
  const known = COUNTERS[kind]?.split(' ');
  if (!known || known.includes(field)) return;
  const fix = didYouMean(field, known) || ` It has ${known.join(', ')}.`;
  throw new InputError(`the status of a ${kind} has no counter ${JSON.stringify(field.slice(0, 80))}.${fix}`);
}

export interface Reported {
  metadata: { generation?: number };
  spec?: { replicas?: number; updateStrategy?: { rollingUpdate?: { partition?: number } } };
  status?: Record<string, number | undefined>;
}

/** Whether a status is visibly older than the workload's spec, or than its pods. */
function isBehind({ metadata, status = {} }: Reported, { kind, lives }: Workload): boolean {
  const { observedGeneration = Infinity, readyReplicas = 0, numberReady = 0 } = status;
  const ready = lives.filter((pod) => pod.ready).length;
  if (observedGeneration < (metadata.generation ?? 0)) return true;
  // A DaemonSet does not count a pod on a node where it would make none.
  if (kind === 'DaemonSet') return numberReady > ready;
  return COUNTERS[kind]?.startsWith(REPLICAS) === true && readyReplicas !== ready;
}

/** What a workload's status must come to say. */
interface Report extends Pick<AssertionEntry, 'check' | 'expected' | 'about'> {
  /** The field of the status that is noted with the answer. */
  field: string;
  isMet: (object: Reported) => boolean;
  /** Completes "it …". */
  observed: (object: Reported) => string;
}

/** The user may not be allowed to watch the workload's kind, so this one reads. */
export async function untilReported(workload: Workload, report: Report, inTime?: string): Promise<void> {
  const [{ runtime }, { field, isMet, observed, about, ...words }] = [workload, report];
  const subject = subjectOf(workload);
  const [deadline, reacted] = [timeToConverge(runtime, inTime), reactedAt(subject)];
  const caughtUp = timeToConverge(runtime);
  // An operator may have yet to make it.
  const read = () => workload.read<Reported>().catch(ignoring(...(runtime.hasOperatorPods ? [404] : [])));
  let object = await read();
  // The wanted value may be from before the last step, so it has to outlast the controller's reaction.
  const readUntil = () =>
    !object || !isMet(object) ? deadline() : isBehind(object, workload) ? caughtUp() : reacted();
  for (; runtime.now() < readUntil(); object = await read()) await sleep(READ_EVERY_MS, runtime.signal);
  if (object) runtime.recording.sawAnswer(object, `status.${field}`);
  conclude(runtime, {
    ...words,
    passed: !!object && isMet(object),
    subject: subject.label,
    observed: `it ${object ? observed(object) : 'does not exist'} at ${inSeconds(runtime.now())}`,
    about: { ...aboutSubject(subject).about, ...about },
  });
}

export async function status(workload: Workload, field: string, wanted: number, inTime?: string): Promise<void> {
  if (wanted === 0) checkCounter(workload.kind, field);
  const valueOf = (object: Reported) => object.status?.[field] ?? 0;
  const report = {
    check: 'status',
    field,
    expected: `to report ${field} ${wanted}`,
    isMet: (object: Reported) => valueOf(object) === wanted,
    observed: (object: Reported) => `is ${JSON.stringify(valueOf(object))}`,
    about: { field, value: wanted },
  };
  await untilReported(workload, report, inTime);
}
