/** What the catalogue gives on 1.34.3, where it is not `pass`. */
export const KNOWN_ON_LATEST = {
  'toleration-extended': 'kubernetes/kubernetes#108982',
  'toleration-shortened': 'kubernetes/kubernetes#108982',
  'second-taint-shorter': 'kubernetes/kubernetes#108982',
  'shorter-taint-removed': 'kubernetes/kubernetes#108982',
  'controller-restart': 'kubernetes/kubernetes#108268',
  'failed-delete': 'kubernetes/kubernetes#140639',
  'stale-node-watch': 'kubernetes/kubernetes#139992',
  'stale-pod-watch': 'evictest/stale-pod-watch',
  'namesake-during-delete': 'evictest/namesake-during-delete',
  'orphaned-timer': 'evictest/orphaned-timer',
  'namesake-on-another-node': 'evictest/stale-pod-watch',
  'toleration-overflow': 'evictest/toleration-overflow',
  'out-of-service-withdrawn': 'kubernetes/kubernetes#141887',
  'job-stays-terminating': 'kubernetes/kubernetes#139428',
  'device-extended-resource': 'kubernetes/kubernetes#141290',
  'device-tolerations-not-copied': 'kubernetes/kubernetes#134434',
  'device-empty-toleration': 'evictest/empty-device-toleration',
  'device-deleted-rule': 'evictest/deleted-device-rule',
  'device-deleted-rule-after-class-write': 'evictest/deleted-device-rule',
  'device-hidden-taint': 'evictest/hidden-device-taint',
  'device-failed-delete': 'evictest/device-delete-given-up',
  'device-orphaned-timer-by-rule': 'evictest/orphaned-device-timer',
  'device-orphaned-timer-by-driver': 'evictest/orphaned-device-timer',
  'device-sharer-skipped': 'evictest/shared-claim-skipped',
  'device-stale-watch-by-rule': 'evictest/device-watches-out-of-order',
  'device-stale-watch-by-driver': 'evictest/device-watches-out-of-order',
  'device-toleration-overflow': 'evictest/device-toleration-overflow',
};

/** These need a real kubelet. */
export const SKIPPED_WHEN_SIMULATED = ['graceful-termination'];

/** Each result's known issue, or else its verdict, by id. */
export function outcomesOf(results) {
  return Object.fromEntries(results.map(({ id, verdict, knownIssue }) => [id, knownIssue ?? verdict]));
}
