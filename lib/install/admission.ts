import pRetry from 'p-retry';
import { hasStatus } from '../kube/client/api-error.js';

/**
 * A new namespace takes no pods until its default service account is there, each account has its token, each quota
 * has been counted, and on OpenShift its range of user ids is set.
 */
const TOO_SOON = /serviceaccount "default" not found|No API token found|status unknown for quota|sa\.scc\./;
/** Admission reads priority classes from a cache, which is a moment behind. */
const PERHAPS_TOO_SOON = /no PriorityClass with name/;

/** Whether the API server's refusal of a pod will pass by itself. */
export function isPassingRefusal(message: string): boolean {
  return TOO_SOON.test(message);
}

export function onceNamespaceIsReady<T>(create: () => Promise<T>, signal: AbortSignal): Promise<T> {
  return pRetry(create, {
    retries: 60,
    minTimeout: 10,
    maxTimeout: 500,
    signal,
    shouldRetry: ({ error, attemptNumber }) =>
      hasStatus(error, 403, 500) &&
      (isPassingRefusal(error.message) || (attemptNumber < 8 && PERHAPS_TOO_SOON.test(error.message))),
  });
}
