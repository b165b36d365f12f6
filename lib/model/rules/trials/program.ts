import { groupBy } from '../../../support/group-by.js';
import { stablePlace } from '../../faults/stable-names.js';
import { type Caller, isEvictingController, operatorOf } from '../../history/callers.js';
import { asksToDelete } from '../../history/deleting-calls.js';
import type { CallLife, FaultLife, PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';

// The program under test, as a trial shows it.

export function isProgram(by: Caller, { start }: Timeline): boolean {
  const operator = start.trial?.operator;
  return operator === undefined ? isEvictingController(by) : operatorOf(by) === operator;
}

export function programName({ start }: Timeline): string {
  return start.trial?.operator === undefined ? 'the controller' : `operator ${start.trial.operator}`;
}

export function writesOf(timeline: Timeline): CallLife[] {
  return timeline.calls.filter(({ by, method }) => method !== 'GET' && isProgram(by, timeline));
}

export function podDeletionsBy(timeline: Timeline): CallLife[] {
  return writesOf(timeline).filter(asksToDelete);
}

export function hasSucceeded({ status = Infinity }: CallLife): boolean {
  return status < 300;
}

export function verbOf({ method, subresource }: CallLife): string {
  if (subresource === 'eviction') return 'evict';
  return { POST: 'create', PUT: 'update' }[method] ?? method.toLowerCase();
}

/** `nodes/node-1`, or `pods/web-* in shop`. It is the same in every run of a file. */
export function stableNameOf(
  { resource, name, namespace }: Pick<CallLife, 'resource' | 'name' | 'namespace'>,
  timeline: Timeline,
): string {
  const place = stablePlace(timeline, { name, namespace });
  return `${resource}/${place.name}${place.namespace ? ` in ${place.namespace}` : ''}`;
}

/** The change with which the trial took over from the file. Another's taint leaves the file's steps to go on. */
export function takeOverOf({ faults }: Timeline): FaultLife['meanwhile'] {
  return [...faults.values()].find(({ meanwhile }) => meanwhile && meanwhile.change !== 'taint')?.meanwhile;
}

/** `patch maintenances/m/status` */
export function stableWriteOf(call: CallLife, timeline: Timeline): string {
  const part = call.subresource && call.subresource !== 'eviction' ? `/${call.subresource}` : '';
  return `${verbOf(call)} ${stableNameOf(call, timeline).replace(/( in .*)?$/, `${part}$1`)}`;
}

export function writesByName(calls: CallLife[], timeline: Timeline): Map<string, CallLife[]> {
  return groupBy(calls, (call) => stableWriteOf(call, timeline));
}

/** The trial's fault, once it has met its call or its event. The file's own faults have no name. */
export function firedFaultsOf({ faults }: Timeline): (FaultLife & { firedAt: number })[] {
  return [...faults.values()].filter(
    (fault): fault is FaultLife & { firedAt: number } => fault.firedAt !== undefined && fault.name !== undefined,
  );
}

/** Whether a step of the file came during the trial's fault or just after it. Which comes first is then left to chance. */
export function racesWithAStep(timeline: Timeline): boolean {
  const { actionEntries, start, now } = timeline;
  return firedFaultsOf(timeline).some(({ firedAt, endedAt = now, meanwhile }) => {
    const isItsChange = (at: number) => !!meanwhile && meanwhile.from <= at && at <= (meanwhile.to ?? now);
    return actionEntries.some(({ at }) => at > firedAt && at <= endedAt + start.lagBudgetMs && !isItsChange(at));
  });
}

/** The pod that had the name when the call was sent. */
export function podNamedBy({ name, namespace, at, uid }: CallLife, timeline: Timeline): PodLife | undefined {
  let pod = timeline.podNamed(name, namespace);
  while (pod?.previous && pod.uid !== uid && (pod.previous.goneAt ?? pod.created.to) > at) pod = pod.previous;
  return pod;
}
