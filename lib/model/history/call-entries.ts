import { z } from 'zod';
import { type Deleter, DELETERS } from './deleters.js';
import { entry, flag, LABEL_SELECTOR, number, TAINT, text } from './fields.js';
import type { RecordedOperator } from './operators.js';

// The programs that evict, and their calls.

export const DELETER = z.toZod<Deleter>()(z.object({ by: z.enum(DELETERS), user: text.nullable() }));

export const RECORDED_OPERATOR = z.toZod<RecordedOperator>()(
  z.object({
    name: text,
    evicts: z.array(
      z.object({ taint: TAINT, afterMs: number.nonnegative(), selector: LABEL_SELECTOR.optional(), perNode: flag }),
    ),
    callsRecorded: flag,
  }),
);

/** A call by the controller manager or an operator, as the relay received it. */
export const CALL = entry('call', {
  method: text,
  resource: z.enum(['pods', 'nodes']),
  /** Empty in a DELETE of a whole collection. */
  name: text,
  /** Given where the history has several. */
  namespace: text.optional(),
  /** Whether the caller was the cluster's taint controller rather than, say, a workload's. */
  byTaintController: z.boolean(),
  /** The caller was the controller that evicts for the taints of devices. */
  byDeviceController: flag,
  /** The operator that made it. */
  operator: text.optional(),
  /** A request to the Eviction API is a POST to `eviction`. */
  subresource: text.optional(),
  /** Given where its reply is recorded too. */
  id: number.optional(),
});
export type CallEntry = z.infer<typeof CALL>;

/** The relay passed on the reply to a call. */
export const REPLY = entry('reply', {
  id: number,
  status: number,
});
export type ReplyEntry = z.infer<typeof REPLY>;
