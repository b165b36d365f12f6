import { z } from 'zod';
import type { Acceptance } from '../acceptance.js';
import type { Placement } from '../kubernetes/placement.js';
import type { LabelSelector } from '../kubernetes/selector.js';
import { EFFECTS, type Taint } from '../kubernetes/taint.js';
import type { Toleration } from '../kubernetes/toleration.js';
import type { Span } from './span.js';

// What the schemas of the stored formats are made of. A file with a schema loads zod, which `--help` and `list` must
// not wait for, so the rest of the model takes only types from such a file, with `import type`.

export const text = z.string();
export const number = z.number();
/** Left out where it would be false. */
export const flag = z.literal(true).optional();

/** One line of a history. `at` is milliseconds since its start, on the harness's monotonic clock. */
export function entry<Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) {
  return z.object({ type: z.literal(type), at: number, ...fields });
}

// These types are also used where nothing is stored. `toZod` does not compile if a schema differs from its type.

export const SPAN = z.toZod<Span>()(z.object({ from: number, to: number }));
export const LABELS = z.record(text, text);
export const AMOUNTS = z.record(text, number);
export const TAINT = z.toZod<Taint>()(z.object({ key: text, value: text.optional(), effect: z.enum(EFFECTS) }));
export const TOLERATION = z.toZod<Toleration>()(
  z.object({ key: text, operator: text, value: text, effect: text, tolerationSeconds: number }).partial(),
);

const REQUIREMENTS = z.array(z.object({ key: text, operator: text, values: z.array(text).optional() }));
export const LABEL_SELECTOR = z.toZod<LabelSelector>()(
  z.object({ matchLabels: LABELS, matchExpressions: REQUIREMENTS }).partial(),
);

export const NODE_AFFINITY = z.array(z.object({ matchExpressions: REQUIREMENTS, matchFields: REQUIREMENTS }).partial());
export const PLACEMENT = z.toZod<Placement>()(
  z.object({
    nodeSelector: LABELS.optional(),
    nodeAffinity: NODE_AFFINITY.optional(),
    antiAffinity: z
      .array(
        z.object({
          labelSelector: LABEL_SELECTOR.optional(),
          topologyKey: text,
          namespaces: z.union([z.array(text), z.literal('all')]).optional(),
        }),
      )
      .optional(),
    mustSpread: flag,
    isSteered: flag,
    hasSchedulingGates: flag,
    requests: AMOUNTS.optional(),
  }),
);

export const ACCEPTANCE = z.toZod<Acceptance>()(
  z.object({
    issue: text.optional(),
    workload: text.optional(),
    scenario: text.optional(),
    kubernetes: text.optional(),
    failure: text.optional(),
    reason: text.default(''),
    until: z.iso.date(),
    expired: flag,
  }),
);
export const VENDOR_CLAIMS = { accept: z.array(ACCEPTANCE).optional(), backported: z.array(text).optional() };
