import { operatorNamed } from '../cluster/operators/operator.js';
import { InputError } from '../support/input-error.js';
import { isFeltByAll, type SingleFault } from '../model/faults/single-fault.js';
import { mayDisturb } from './needs.js';
import type { Scenario } from './scenario.js';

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

/** The same for a name that a person has typed. Throws if its operator is not at work in the scenario. */
export function withCheckedFault(
  scenario: Scenario,
  fault: SingleFault,
  operators: readonly { name: string }[],
): Scenario {
  const [{ of }, { id, needs }] = [fault, scenario];
  if (of !== undefined) operatorNamed(of, operators);
  if (of !== undefined && needs.operators?.includes(of) === false)
    throw new InputError(`"${of}" is not among the operators that ${id} needs. Correct it, or add it there.`);
  return withFault(scenario, fault);
}
