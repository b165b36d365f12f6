import { isFeltByAll, type SingleFault } from '../../model/faults/single-fault.js';
import { mayDisturb } from '../needs.js';
import type { Scenario } from '../scenario.js';

/** The same scenario with its program behind a relay, with that program's points in its history, and with no named fault. */
export function observing(scenario: Scenario, operator?: string): Scenario {
  const { needs } = scenario;
  const faultsOf = [...new Set([...mayDisturb(needs), ...(operator === undefined ? [] : [operator])])];
  return {
    ...scenario,
    observed: { operator },
    fault: undefined,
    needs: { ...needs, faultsOf, ...(!operator && { faults: true }) },
  };
}

/** The same scenario under one fault, in place of any that it had. */
export function withFault(scenario: Scenario, fault: SingleFault): Scenario {
  const { needs, ...observed } = observing(scenario, fault.of);
  return { ...observed, fault, needs: { ...needs, ...(isFeltByAll(fault) && { alone: true }) } };
}
