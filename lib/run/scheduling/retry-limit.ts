import pLimit from 'p-limit';
import { hasWorkQueue } from '../../model/rules/deadlines/device-taints/back-off.js';
import type { Needs } from '../../script/needs.js';

const AT_ONCE = 8;

/**
 * With a work queue, the device taint controller retries 10 refused calls a second, for all pods together. So only a few
 * scenarios that may refuse its calls run at once, and one scenario's fault does not make another's retry late.
 */
export function withinRetryLimit(version: string) {
  const inTurn = pLimit(AT_ONCE);
  return <T>({ devices, faults }: Needs, run: () => Promise<T>): Promise<T> =>
    devices && faults && hasWorkQueue(version) ? inTurn(run) : run();
}
