import { z } from 'zod';
import { at, FieldError } from '../../input/field-error.js';
import type { JsonObject } from '../../input/json.js';
import { parseFields } from '../../input/parse-fields.js';
import { ANY_KEY, type OperatorTimer } from '../../model/history/operators.js';
import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { EFFECTS, parseTaint, type Taint } from '../../model/kubernetes/taint.js';
import { oneOf, text } from '../../steps/fields.js';
import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';

const DURATION = z.union([text('a duration'), z.literal(0)], { error: 'a duration with its unit, such as 3s' });

/** One item of an operator's `evicts`. */
export const TIMER = z.strictObject({
  taint: text('a taint, such as storage/failed:NoSchedule')
    .optional()
    .describe('The taint that starts the timer. Without a value, it means any value. The key * means any key.'),
  node: oneOf('failed')
    .optional()
    .describe('In place of "taint": the timer starts when the node is not ready or is unreachable.'),
  after: DURATION.describe('How long after that the operator evicts a pod.'),
  selector: text('a label selector as kubectl takes it, such as app=store')
    .optional()
    .describe('The pods that it evicts, by their labels. Every pod by default.'),
  unless: oneOf('tolerated').optional().describe('It does not evict a pod that tolerates the taint.'),
  per: oneOf('pod', 'node')
    .optional()
    .describe('With "node", the time counts from the taint also for a pod that came later. "pod" by default.'),
  pollsEvery: DURATION.optional().describe('How often it looks at the cluster, if it does not react to each change.'),
  exact: z
    .boolean({ error: 'true or false' })
    .optional()
    .describe('It is never early. By default it may be up to 1 s early, as Kubernetes stores times in whole seconds.'),
});

export function timerOf(written: JsonObject): OperatorTimer {
  const fields = parseFields(TIMER, written, 'an item of "evicts"');
  const { taint, node, after, selector, unless, per, pollsEvery = 0, exact } = fields;
  if (taint === undefined && !node)
    throw new FieldError([], 'an item of "evicts" needs "taint", or "node: failed", to say what starts the timer.');
  if (taint !== undefined && node)
    throw new FieldError(['node'], '"taint" and "node" each start a timer. Write one item for each.', 'key');
  const pollMs = at(['pollsEvery'], () => parseDuration(pollsEvery));
  return {
    ...(taint !== undefined && { taint: at(['taint'], () => taintOf(taint)) }),
    afterMs: at(['after'], () => parseDuration(after)),
    ...(selector !== undefined && { selector: at(['selector'], () => parseSelector(selector)) }),
    ...(unless && { unlessTolerated: true }),
    ...(per === 'node' && { perNode: true }),
    ...(pollMs > 0 && { pollMs }),
    ...(!exact && { wholeSeconds: true }),
  };
}

function taintOf(written: string): Taint {
  if (!written.trim().startsWith(ANY_KEY)) return parseTaint(written);
  const effect = EFFECTS.find((one) => written.trim() === `${ANY_KEY}:${one}`);
  if (!effect) throw new InputError("for a taint with any key, write * and one effect, as in '*:NoSchedule'.");
  return { key: ANY_KEY, effect };
}
