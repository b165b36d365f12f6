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
};

/** These need a real kubelet. */
export const SKIPPED_WHEN_SIMULATED = ['graceful-termination'];

/** Each result's known issue, or else its verdict, by id. */
export function outcomesOf(results) {
  return Object.fromEntries(results.map(({ id, verdict, knownIssue }) => [id, knownIssue ?? verdict]));
}
