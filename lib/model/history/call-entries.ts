import { z } from 'zod';
import { EVENT_VERBS } from '../faults/single-fault.js';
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
      z.object({
        taint: TAINT.optional(),
        afterMs: number.nonnegative(),
        selector: LABEL_SELECTOR.optional(),
        unlessTolerated: flag,
        perNode: flag,
        pollMs: number.nonnegative().optional(),
        wholeSeconds: flag,
      }),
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
  /** The name by which a fault can be aimed at it, such as `evict pods/db-0`. */
  point: text.optional(),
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
  /** The API server sent it, and a fault kept it from the caller for good. */
  lost: flag,
});
export type ReplyEntry = z.infer<typeof REPLY>;

/** The relay passed an event to the program that faults are aimed at, or its answer to a list or a GET. */
export const TOLD = entry('told', {
  ...CALL.pick({ by: true, group: true, resource: true, namespace: true, point: true }).shape,
  /** Empty for a list. */
  name: text,
  change: z.enum([...EVENT_VERBS, 'listed']),
  /** Only an event has it. */
  uid: text.optional(),
  // An event about a node has these two.
  taints: z.array(TAINT).optional(),
  ready: text.optional(),
});
export type ToldEntry = z.infer<typeof TOLD>;
