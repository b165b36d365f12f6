import type { CoreV1Event } from '@kubernetes/client-node';
import type { EventEntry } from '../../model/history/entry.js';
import { maskedMessage } from '../../support/masking.js';
import { withoutValues } from '../client/without-values.js';

/** A ReplicaSet, DaemonSet or Job says "Deleted pod: web", and a StatefulSet "delete Pod web in StatefulSet …". */
export const DELETED_POD = /\bdeleted? pod:? (\S+)/i;

/** Of an autoscaler that has no metrics, and of a CronJob whose run evictest has started. */
const EXPECTED_WARNING = /^(FailedGet\w+Metric|FailedComputeMetricsReplicas|UnexpectedJob)$/;

/** The entry for an event that is evidence. With `ownersDeletions`, so is an owner's word that it deleted a pod. */
export function eventEntryOf(event: CoreV1Event, ownersDeletions: boolean): Omit<EventEntry, 'at'> | undefined {
  const { involvedObject, type, reason = '', message = '' } = event;
  const { kind = '', name = '', namespace = '' } = involvedObject;
  const entry = { type: 'event', object: `${kind}/${name}`, reason, message } as const;
  if (reason.endsWith('TaintManagerEviction')) return entry;
  if (EXPECTED_WARNING.test(reason)) return undefined;
  if (type === 'Warning') return { ...entry, message: maskedMessage(withoutValues(message)) };
  const pod = ownersDeletions && reason === 'SuccessfulDelete' ? DELETED_POD.exec(message)?.[1] : undefined;
  return pod ? { ...entry, deletedPod: `${namespace}/${pod}` } : undefined;
}
