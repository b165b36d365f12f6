import { inSeconds, inWords } from '../../../support/duration.js';
import { isResource } from '../../faults/single-fault.js';
import { triggersAt } from '../../faults/changes.js';
import { Delays } from '../../history/delays.js';
import type { ActionEntry } from '../../history/entry.js';
import { type CallLife, type FaultLife, labelOf, type PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { isSetByNodeController, type Taint } from '../../kubernetes/taint.js';
import { isProgram, podDeletionsBy, podNamedBy, programName, verbOf, writesOf } from './program.js';
import type { Breach } from './breach.js';

// Cancelled means cancelled: no new deletion is sent once the program has had time to see that its trigger is undone.

/** After one of these steps, a deletion may have another reason than the trigger that is undone. */
const OTHER_REASONS: ActionEntry['verb'][] = ['delete', 'evict', 'update', 'finish', 'crash-loop', 'delete-node'];

/** What the step does, if it takes back an earlier one. */
export function kindOfUndoing(action?: ActionEntry): string | undefined {
  if (action?.verb === 'taint') return action.add.length === 0 ? 'untaint' : undefined;
  if (action?.verb === 'set-health') return action.health === 'healthy' ? 'recovery' : undefined;
  if (action?.verb === 'set-pressure') return action.pressure ? undefined : 'recovery';
  if (action?.verb === 'remove') return `deletion of ${action.object.split('/', 1).join()}`;
  return action?.verb === 'uncordon' ? 'uncordon' : undefined;
}

const isOurs = ({ key }: Taint) => key.startsWith('evictest/');

/** Whether it is the taint that a trial adds as someone else's. That is no step of the file, and no trigger. */
export function isOthersTaint(action: ActionEntry): boolean {
  return action.verb === 'taint' && action.add.some(isOurs);
}

export function hasTrigger(at: number, timeline: Timeline): boolean {
  return triggersAt(timeline, at).some((one) => one.kind !== 'taint' || !isOurs(one.taint));
}

/** The last steps by some time, if they left no trigger standing. */
export interface Undoing {
  steps: ActionEntry[];
  /** When the first of its triggers was set. */
  triggeredAt: number;
  /** Whether the trigger was about this node. A custom resource may be about any. */
  covers: (node?: string) => boolean;
  removed: string[];
}

export function undoingAt(at: number, timeline: Timeline): Undoing | undefined {
  const actions = timeline.actionEntries.filter(
    (action) => action.at <= at && action.verb !== 'touch' && !isOthersTaint(action),
  );
  const steps = actions.slice(actions.findLastIndex((action) => !kindOfUndoing(action)) + 1);
  if (steps.length === 0 || hasTrigger(at, timeline)) return undefined;
  const earlier = actions.slice(0, -steps.length);
  const triggers = steps.flatMap((step) => earlier.findLast((action) => isUndoneBy(action, step)) ?? []);
  const times = triggers.map((trigger) => trigger.at);
  if (triggers.length === 0 || earlier.some(({ verb, at }) => at > Math.max(...times) && OTHER_REASONS.includes(verb)))
    return undefined;
  const removed = steps.flatMap((step) => (step.verb === 'remove' ? step.object : []));
  const covers = (node?: string) => removed.length > 0 || steps.some((step) => 'node' in step && step.node === node);
  return { steps, triggeredAt: Math.min(...times), covers, removed };
}

function isUndoneBy(action: ActionEntry, step: ActionEntry): boolean {
  if (step.verb === 'remove') return action.verb === 'apply' && action.object === step.object;
  const verb = step.verb === 'uncordon' ? 'cordon' : step.verb;
  return action.verb === verb && !kindOfUndoing(action) && subjectOf(action).name === subjectOf(step).name;
}

function subjectOf(step: ActionEntry): { kind: string; name: string } {
  if ('node' in step) return { kind: 'Node', name: step.node };
  if ('pod' in step) return { kind: 'Pod', name: step.pod };
  const [kind = '', name = ''] = 'object' in step ? step.object.split('/') : [];
  return { kind, name };
}

/** When the program was told of the step and of all that Kubernetes does in answer, or `Infinity`. */
function toldAt(step: ActionEntry, timeline: Timeline): number {
  const { kind, name } = subjectOf(step);
  // Kubernetes takes a node's taints off some time after an uncordon or a recovery, and the program may go by those.
  const mirrored = (step.verb === 'taint' ? [] : (timeline.nodes.get(name)?.taintIntervals ?? [])).filter(
    ({ taint, arrived }) => kind === 'Node' && isSetByNodeController(taint) && arrived.from <= step.at,
  );
  const doneAt = Math.max(step.at, ...mirrored.map(({ removed }) => removed?.to ?? Infinity));
  const told = timeline.told.find(
    (one) =>
      one.at >= step.at &&
      isProgram(one.by, timeline) &&
      isResource(kind, one.resource) &&
      (one.name === name || one.name === ''),
  );
  const hidden = Delays.NONE.withFaults(timeline, (fault) => hides(fault, step));
  return Math.max(told?.at ?? Infinity, hidden.after(doneAt, 0));
}

/** Whether the fault, while it lasts, keeps the program from hearing of the step. */
function hides({ kind, aim }: FaultLife, step: ActionEntry): boolean {
  if (kind !== 'hold-watch' && kind !== 'cut-watch') return kind === 'restart';
  const subject = subjectOf(step);
  const isOfIt = kind === 'cut-watch' || (aim.name ?? subject.name) === subject.name;
  return isOfIt && isResource(subject.kind, aim.resource ?? '');
}

interface LateDeletion {
  call: CallLife;
  pod: PodLife;
  undoing: Undoing;
  toldAt: number;
  /** It was sent more than a lag budget after the program was told. */
  isWrong: boolean;
}

/** The requests to delete a pod that were sent after their trigger was undone. */
export function lateDeletionsOf(timeline: Timeline): LateDeletion[] {
  const stalls = Delays.ofStalls(timeline);
  return podDeletionsBy(timeline).flatMap((call) => {
    const [pod, undoing] = [podNamedBy(call, timeline), undoingAt(call.at, timeline)];
    if (!pod || !undoing?.covers(pod.node?.name) || (pod.deletedAt ?? Infinity) < call.at) return [];
    if ((call.uid ?? pod.uid) !== pod.uid || isItsOwn(pod, undoing, timeline)) return [];
    const at = Math.max(...undoing.steps.map((step) => toldAt(step, timeline)));
    return { call, pod, undoing, toldAt: at, isWrong: call.at > stalls.after(at, timeline.start.lagBudgetMs) };
  });
}

/** A program tidies up the pods that it has made, and those of a custom resource that is deleted. */
function isItsOwn(pod: PodLife, { removed }: Undoing, timeline: Timeline): boolean {
  const made = writesOf(timeline).filter((call) => verbOf(call) === 'create' && !call.subresource);
  if (made.some(({ repliedUid }) => repliedUid === pod.uid)) return true;
  const isMade = (owner: string) => made.some(({ name }) => owner.endsWith(`/${name}`));
  const owners = [pod.owner ?? [], pod.higherOwners ?? []].flat();
  return removed.length > 0 && owners.some((owner) => removed.includes(owner) || isMade(owner));
}

export function describeUndoing({ steps }: Undoing): string {
  const [first] = steps;
  const of = first && 'node' in first ? ` of ${first.node}` : first ? ` ${subjectOf(first).name}` : '';
  return `the ${kindOfUndoing(first) ?? ''}${of} at ${inSeconds(first?.at ?? 0)}`;
}

export function cancelledBreaches(timeline: Timeline): Breach[] {
  if (timeline.start.trial?.clean?.deletesAfterUndo) return [];
  return lateDeletionsOf(timeline).flatMap(({ call, pod, undoing, toldAt, isWrong }): Breach[] => {
    if (!isWrong) return [];
    const refused = (call.status ?? 200) < 300 ? '' : `. The request was refused with ${call.status}`;
    return [
      {
        kind: 'cancelled',
        about: `${verbOf(call)} pods`,
        at: call.at,
        pod,
        expected: `${programName(timeline)} to leave pod ${labelOf(pod)} alone after ${describeUndoing(undoing)}`,
        observed: `it was told of that at ${inSeconds(toldAt)}, and sent a request to ${verbOf(call)} the pod ${inWords(call.at - toldAt)} later${refused}`,
      },
    ];
  });
}

/**
 * The pods that the program deleted while a fault kept a step from it. If the fault hid two steps on one object, such
 * as an untaint and a new taint, it may never learn of the first.
 */
export function staleDeletionsOf(timeline: Timeline): { call: CallLife; pod: PodLife; step: ActionEntry }[] {
  const { faults, actionEntries, now, start } = timeline;
  const blind = [...faults.values()].flatMap((fault) => {
    const { firedAt = Infinity, endedAt = now } = fault;
    const hidden = actionEntries.filter((step) => step.at <= endedAt && hides(fault, step));
    // The step whose event fired the fault came just before it.
    const cause = fault.kind === 'restart' ? undefined : hidden.findLast(({ at }) => at < firedAt);
    const steps = hidden.filter(
      (step) => step.at >= firedAt || (step === cause && firedAt - step.at < start.lagBudgetMs),
    );
    return steps.flatMap((step) => {
      if (!kindOfUndoing(step) && step.verb !== 'update' && step.verb !== 'tolerate') return [];
      const isCovered = steps.some((next) => next.at > step.at && subjectOf(next).name === subjectOf(step).name);
      return { step, to: isCovered ? Infinity : endedAt };
    });
  });
  const late = lateDeletionsOf(timeline);
  return podDeletionsBy(timeline).flatMap((call) => {
    const pod = podNamedBy(call, timeline);
    const unaware = late.find((one) => one.call === call && !one.isWrong)?.undoing.steps[0];
    const step = unaware ?? blind.find(({ step, to }) => step.at <= call.at && call.at <= to)?.step;
    return step && pod && (call.status ?? Infinity) < 300 && (pod.deletedAt ?? 0) >= call.at ? { call, pod, step } : [];
  });
}
