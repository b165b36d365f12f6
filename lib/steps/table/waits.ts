import { z } from 'zod';
import { formatDuration, parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { defineStep, noAim } from '../define-step.js';
import { oneOf, pod, text } from '../fields.js';
import type { Plan } from '../plan.js';
import { nextPod, untilLeft } from '../pod-waits.js';
import { at, FieldError } from '../../input/field-error.js';
import { FAULT_VERBS } from './faults.js';
import { isBound } from '../forecast.js';

const MOMENTS = ['deadline', 'evicted', 'gone', 'fired', 'released', 'budget', 'settled'] as const;

const POD_MOMENTS = ['deadline', 'evicted', 'gone'];

/** A wait ends this long after a moment. */
interface Wait {
  moment: (typeof MOMENTS)[number] | 'now';
  offsetMs: number;
}

/** The steps that let time pass. */
export const WAIT_STEPS = {
  wait: defineStep(
    {
      wait: text('a duration with its unit, such as 5s, or a moment, such as deadline-20ms').describe(
        'Waits for a duration, or for a moment: deadline, evicted, gone, fired, released, budget or settled, with an offset such as +500ms.',
      ),
      pod,
      fault: oneOf(...FAULT_VERBS)
        .optional()
        .describe('For fired and released: the last fault of this kind. The last of all by default.'),
    },
    {
      kind: 'wait',
      logged: 'nothing',
      example: '5s',
      guide: 'step-files.md#waits',
      traits: ({ wait }) => ({ sleeps: /^[\d.]/.test(wait.trim()) ? wait : undefined }),
      validate(step, plan) {
        const { forecast, timing } = plan;
        const { moment, offsetMs } = at(['wait'], () => parseWait(step.wait));
        const ofPod = POD_MOMENTS.includes(moment);
        const ofFault = moment === 'fired' || moment === 'released';
        const extra = step.pod !== undefined && !ofPod ? 'pod' : step.fault && !ofFault ? 'fault' : undefined;
        if (extra) throw new FieldError([extra], `this wait is not about a ${extra}. Remove "${extra}".`, 'key');

        let from = forecast.now;
        if (moment === 'budget') from += timing.lagBudgetMs;
        else if (moment === 'settled') from = Math.max(from, forecast.latestDeadline);
        else if (ofPod) from = whenPodIsDue(moment, plan, step.pod);
        else if (ofFault) from = whenFaultIs(moment, plan, step.fault);
        forecast.advanceTo(from + plan.scale.ms(offsetMs));
      },
      aim: ({ wait, pod }) =>
        POD_MOMENTS.includes(parseWait(wait).moment) ? { mentions: { pod, how: 'leaves' } } : {},
      async run(step, runtime) {
        const { t } = runtime;
        t.runtime.ending.waited();
        const { moment, offsetMs } = parseWait(step.wait);
        const offset = formatDuration(Math.abs(offsetMs));
        await runtime.untilEvictionIsNear(step.pod);
        if (moment === 'deadline') {
          const awaited = new Set([...runtime.awaited.evicted, ...runtime.awaited.gone]);
          return t.waitForDeadline(await nextPod(runtime, awaited, step.pod), `${offsetMs < 0 ? '-' : ''}${offset}`);
        }
        if (moment === 'evicted' || moment === 'gone') await untilLeft(runtime, moment, step.pod);
        else if (moment === 'settled') await t.settle();
        else if (moment === 'fired') await runtime.lastFault(step.fault).untilFired();
        else if (moment === 'released') await runtime.lastFault(step.fault).untilOver();
        else if (moment === 'budget') await t.waitBudget();
        if (offsetMs > 0) await t.wait(offset);
      },
    },
  ),

  pause: defineStep(
    {
      pause: z
        .union([z.string(), z.literal(true), z.null()], {
          error: 'a message or nothing. To wait for a time, use "wait"',
        })
        .describe('On a terminal, waits for Enter and shows this message. Anywhere else it goes on.'),
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'a message',
      guide: 'getting-started.md#a-first-test',
      aim: noAim,
      validate({ pause }) {
        // In CI it would wait for nothing, and the file would test something else.
        if (typeof pause === 'string' && /^([\d.]+ ?[a-z]*)+$/i.test(pause.slice(0, 20)))
          throw new FieldError(
            ['pause'],
            `"pause" waits for Enter. To wait for a time, write "wait: ${pause.slice(0, 20)}".`,
          );
      },
      run: ({ pause }, { t }) => t.pause(typeof pause === 'string' ? pause : undefined),
    },
  ),
};

function whenPodIsDue(moment: Wait['moment'], plan: Plan, name?: string): number {
  const { forecast } = plan;
  const found = forecast.objects.findMember(name) ?? plan.pod(name);
  const time = moment === 'deadline' ? (found.deletedAt ?? forecast.dueAt(found)) : plan.evictedAt(found);
  if (time !== Infinity) return time;
  // A workload's pod, or one that the scheduler places, may be on any node.
  if (!isBound(found) || plan.allowsFor(found)) return forecast.now;
  throw new FieldError(
    ['wait'],
    `${found.name} has no deadline at this step. Taint its ${found.claim ? 'node or its device' : 'node'} first, or wait for a duration.`,
  );
}

function whenFaultIs(moment: 'fired' | 'released', plan: Plan, wanted?: string): number {
  const { forecast } = plan;
  const { verb, pod: target, lengthMs } = at(['wait'], () => plan.lastFault(wanted));
  // A fault follows the name, so a pod that was replaced before it was evicted leaves the fault to the next one.
  const met = target && target.deletedAt === undefined ? forecast.objects.get(target) : target;
  const firesAt = met && verb !== 'holdWatch' ? (met.deletedAt ?? forecast.dueAt(met)) : Infinity;
  return (firesAt === Infinity ? forecast.now : firesAt) + (moment === 'released' ? lengthMs : 0);
}

/** Reads `5s`, `evicted` or `deadline-20ms`. */
function parseWait(text: string): Wait {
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
