import { z } from 'zod';
import type { Caller } from './callers.js';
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

export const CONTROLLER_ID = z.templateLiteral([text, '-controller']);
const CALLER = z.union([CONTROLLER_ID, z.literal('controller-manager'), z.templateLiteral(['operator/', text])]);

/** A call by the controller manager about a pod or a node, or any write of an operator, as the relay received it. */
export const CALL = entry('call', {
  /** Given where its reply is recorded too. */
  id: number.optional(),
  by: CALLER satisfies z.ZodType<Caller>,
  method: text,
  /** Left out for the core group. */
  group: text.optional(),
  resource: text,
  /** A request to the Eviction API is a POST to `eviction`. */
  subresource: text.optional(),
  /** Left out for the scenario's own namespace, and for a cluster-wide object. */
  namespace: text.optional(),
  /** Empty in a DELETE of a whole collection, and where the API server is to generate it. */
  name: text,
  /** In an operator's write: the UID that the object must have, or the write is refused. */
  uid: text.optional(),
  /** Of the body of an operator's write. Within one run, equal bodies have equal digests. */
  digest: text.optional(),
});
export type CallEntry = z.infer<typeof CALL>;

/** The relay passed on the reply to a call. */
export const REPLY = entry('reply', {
  id: number,
  status: number,
  /** Of the object that an operator's write acted on. The Eviction API does not say. */
  uid: text.optional(),
  /** The name that the API server generated. */
  name: text.optional(),
});
export type ReplyEntry = z.infer<typeof REPLY>;
