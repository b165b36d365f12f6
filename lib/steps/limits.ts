import { InputError } from '../support/input-error.js';

/** Of one step file. Together they bound the time that it takes to check. */
export const MOST = { steps: 500, nodes: 100, objects: 5000, taints: 100, tolerations: 100, deviceTaints: 4 };

const RULES = {
  steps: `a file may have ${MOST.steps} steps. Split it.`,
  objects: `a file may create ${MOST.objects} objects. For more pods, give a workload replicas.`,
  taints: `a node or a device may have ${MOST.taints} taints at a time. Remove some first.`,
  tolerations: `a pod may have ${MOST.tolerations} tolerations in a step file. Use fewer and wider ones.`,
  deviceTaints: `a driver may put ${MOST.deviceTaints} taints on a device. Apply the others by rule.`,
};

export function checkLimit(what: keyof typeof RULES, count: number): void {
  if (count > MOST[what]) throw new InputError(RULES[what]);
}
