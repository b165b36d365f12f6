import type { Timeline } from './history/timeline.js';
import type { InconclusiveReason } from './inconclusive-reasons.js';
import { budgetRule } from './rules/budgets/rule.js';
import { controllerRule } from './rules/controllers.js';
import { combinedOutcomesOf } from './rules/deadlines/combined.js';
import type { PodOutcome } from './rules/deadlines/pod-outcome.js';
import { deadlineRule } from './rules/deadlines/rule.js';
import { evidenceRule, withoutUnproven } from './rules/evidence.js';
import { expectationRule } from './rules/expectations/rule.js';
import { missingVolumeRule } from './rules/missing-volumes.js';
import { outOfServiceRule } from './rules/out-of-service.js';
import type { Check } from './rules/rule.js';
import { stepRule } from './rules/steps.js';
import { taintRule } from './rules/taints.js';
import { trialRule } from './rules/trials/rule.js';

export function outcomesOf(timeline: Timeline): PodOutcome[] {
  const { onlyPod } = timeline.start;
  const outcomes = combinedOutcomesOf(timeline);
  return withoutUnproven(
    onlyPod ? outcomes.filter(({ pod }) => `${pod.namespace}/${pod.name}` === onlyPod) : outcomes,
    timeline,
  );
}

/** Every rule's checks. One that was decided after the trouble began is unobserved, whichever way it went. */
export function checksOf(timeline: Timeline, outcomes: readonly PodOutcome[], trouble?: InconclusiveReason): Check[] {
  const rules = [
    deadlineRule(outcomes),
    taintRule,
    outOfServiceRule,
    budgetRule(outcomes),
    expectationRule(outcomes),
    trialRule,
    stepRule,
    missingVolumeRule,
    controllerRule(outcomes),
    evidenceRule,
  ];
  const ifTrusted = (check: Check): Check =>
    trouble && check.at >= trouble.from
      ? { status: 'unobserved', at: check.at, pod: check.pod, reason: trouble.reason }
      : check;
  return rules.reduce<Check[]>((checks, rule) => checks.concat(rule(timeline, checks).map(ifTrusted)), []);
}
