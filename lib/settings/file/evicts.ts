import { z } from 'zod';
import { at } from '../../input/field-error.js';
import type { JsonObject } from '../../input/json.js';
import { parseFields } from '../../input/parse-fields.js';
import type { OperatorTimer } from '../../model/history/operators.js';
import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import { oneOf, text } from '../../steps/fields.js';
import { parseDuration } from '../../support/duration.js';

/** One item of an operator's `evicts`. */
export const TIMER = z.strictObject({
  taint: text('a taint, such as storage/failed:NoSchedule').describe(
    'The taint that starts the timer. Without a value, it means any value.',
  ),
  after: z
    .union([text('a duration'), z.literal(0)], { error: 'a duration with its unit, such as 3s' })
    .describe('How long after the taint the operator evicts a pod.'),
  selector: text('a label selector as kubectl takes it, such as app=store')
    .optional()
    .describe('The pods that it evicts, by their labels. Every pod by default.'),
  per: oneOf('pod', 'node')
    .optional()
    .describe('With "node", the time counts from the taint also for a pod that came later. "pod" by default.'),
});

export function timerOf(written: JsonObject): OperatorTimer {
  const { taint, after, selector, per } = parseFields(TIMER, written, 'an item of "evicts"');
  return {
    taint: at(['taint'], () => parseTaint(taint)),
    afterMs: at(['after'], () => parseDuration(after)),
    ...(selector !== undefined && { selector: at(['selector'], () => parseSelector(selector)) }),
    ...(per === 'node' && { perNode: true }),
  };
}
