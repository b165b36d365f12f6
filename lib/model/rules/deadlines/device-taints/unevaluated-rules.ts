import { labelOf } from '../../../history/lives.js';
import { isPassive } from '../../../history/modes.js';
import type { Timeline } from '../../../history/timeline.js';
import { partsOf } from '../combined.js';
import { type Deadline, lastDue } from '../deadlines.js';
import type { PodOutcome } from '../pod-outcome.js';
import type { Exposure } from './exposures.js';

// A DeviceTaintRule may select by CEL or by a DeviceClass. The history does not show which devices those match.

const ruleOf = (deadline?: Deadline) => (deadline?.interval as Exposure | undefined)?.unevaluatedRule;

/** The rule that would have evicted this pod by now, if it selects the pod's device. */
export function undecidedRuleOf(outcome: PodOutcome, { now }: Timeline): string | undefined {
  if (outcome.kind !== 'stayed') return undefined;
  const deadlines = partsOf(outcome).flatMap((part) => part.deadlines);
  return ruleOf(deadlines.find((one) => ruleOf(one) && lastDue(one) <= (one.withdrawn?.from ?? now)));
}

/** Why a scenario cannot be green with this pod: the rule was seen to evict nothing, and nobody says that it should not. */
export function doubtAboutRule(
  rule: string,
  { pod }: PodOutcome,
  outcomes: readonly PodOutcome[],
  { start, assertions, workloads }: Timeline,
): string | undefined {
  const { kind, name } = workloads.of(pod);
  const isExpected = assertions.some(
    ({ about }) =>
      about &&
      (about.workload ?? `${kind}/${name}`) === `${kind}/${name}` &&
      (!about.workload || (about.namespace ?? start.namespace ?? pod.namespace) === pod.namespace),
  );
  const hasEvicted = outcomes.some((other) => other.kind === 'on-time' && ruleOf(other.deadline) === rule);
  if (isPassive(start) || isExpected || hasEvicted) return undefined;
  return `the DeviceTaintRule ${rule} evicted no pod, and evictest cannot tell whether its class or CEL expression selects the device of pod ${labelOf(pod)}. Add "expect: evicted" or "expect: running" for that pod`;
}
