import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { FAULT_VERBS, type FaultVerb, type Step, type StepOf } from './schema.js';

const MOMENTS = ['deadline', 'evicted', 'gone', 'fired', 'released', 'budget'] as const;

/** A wait ends this long after a moment. */
export interface Wait {
  moment: (typeof MOMENTS)[number] | 'now';
  offsetMs: number;
}

/** Reads `5s`, `evicted` or `deadline-20ms`. */
export function parseWait(text: string): Wait {
  const [, word, rest = ''] = /^([a-z]+)(.*)$/is.exec(text.trim()) ?? [];
  if (word === undefined) return { moment: 'now', offsetMs: parseDuration(text) };
  const moment = MOMENTS.find((known) => known === word);
  const quoted = JSON.stringify(text.slice(0, 80));
  if (!moment) {
    const fix = didYouMean(word, MOMENTS) || ` Write 5s, or one of ${MOMENTS.join(', ')}.`;
    throw new InputError(`${quoted} is neither a duration nor a moment.${fix}`);
  }
  const offset = rest.trim() || '+0';
  if (!/^[+-]/.test(offset)) throw new InputError(`${quoted} has no sign before its offset. Write ${moment}+500ms.`);
  if (offset.startsWith('-') && moment !== 'deadline')
    throw new InputError(`${quoted} cannot be waited for: only a deadline is known beforehand. Use "+".`);
  return { moment, offsetMs: (offset.startsWith('-') ? -1 : 1) * parseDuration(offset.slice(1)) };
}

/** kubectl takes several taints with spaces between them. */
export function taintsIn(given: string | string[]): string[] {
  return [given].flat().flatMap((text) => text.trim().split(/\s+/));
}

export type FaultStep = { [V in FaultVerb]: StepOf<V> }[FaultVerb];

export function isFault(step: Step): step is FaultStep {
  return FAULT_VERBS.some((verb) => verb in step);
}

export function faultVerbOf(step: FaultStep): FaultVerb {
  return FAULT_VERBS.find((verb) => verb in step) as FaultVerb;
}

/** Whether a fault, or a wait for a call, is about a node. Otherwise it is about a pod. */
export function aimsAtNode(step: FaultStep | StepOf<'waitForCall'>): boolean {
  return 'holdWatch' in step ? step.holdWatch === 'node' : step.node !== undefined;
}
