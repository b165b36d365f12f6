import { partsOf } from './deadlines/combined.js';
import { controllerWithId } from './deadlines/evictors.js';
import type { PodOutcome } from './deadlines/pod-outcome.js';
import type { Check, Rule } from './rule.js';

/** A pod that stays under a taint shows nothing where no controller evicts. It has a check only there. */
export function controllerRule(outcomes: readonly PodOutcome[]): Rule {
  return ({ start: { idleControllers = [] }, actionEntries, now }) =>
    idleControllers.flatMap((id): Check[] => {
      const controller = controllerWithId(id);
      const hasEvicted = outcomes.flatMap(partsOf).some((one) => one.evictor.id === id && one.kind === 'on-time');
      if (hasEvicted || !actionEntries.some((action) => controller?.isTestedBy(action) ?? true)) return [];
      const reason = `${controller?.words.fullName ?? id} did not evict a test pod before the scenario began, so a pod that stays shows nothing. Check that it is running`;
      return [{ status: 'unobserved', at: now, reason }];
    });
}
