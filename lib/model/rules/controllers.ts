import type { ActionEntry } from '../history/entry.js';
import type { Taint } from '../kubernetes/taint.js';
import { partsOf } from './deadlines/combined.js';
import type { PodOutcome } from './deadlines/pod-outcome.js';
import type { Check, Rule } from './rule.js';

const evicts = ({ effect }: Taint) => effect === 'NoExecute';

const CONTROLLERS = {
  node: {
    name: 'the taint controller',
    isTested: (action: ActionEntry) =>
      action.verb === 'set-health' || (action.verb === 'taint' && action.add.some(evicts)),
  },
  device: {
    name: 'the device taint controller',
    isTested: (action: ActionEntry) => action.verb === 'taint-device' && action.add.some(evicts),
  },
};

/** A pod that stays under a taint shows nothing where no controller evicts. It has a check only there. */
export function controllerRule(outcomes: readonly PodOutcome[]): Rule {
  return ({ start: { idleControllers = [] }, actionEntries, now }) =>
    idleControllers.flatMap((kind): Check[] => {
      const { name, isTested } = CONTROLLERS[kind];
      const hasEvicted = outcomes.flatMap(partsOf).some((one) => one.evictor.kind === kind && one.kind === 'on-time');
      if (hasEvicted || !actionEntries.some(isTested)) return [];
      const reason = `${name} did not evict a test pod before the scenario began, so a pod that stays shows nothing. Check that it is running`;
      return [{ status: 'unobserved', at: now, reason }];
    });
}
