import { operatorsAtWork } from '../cluster/operators/operator.js';
import { Plan, type Timing } from './plan.js';
import { definitionOf, type Step } from './schema.js';
import { at } from '../input/field-error.js';
import type { StepList } from './step-runner.js';

/** Walks through steps before they run: it refuses those that cannot work, and gathers what the rest need. */
export class StepValidator extends Plan {
  add(step: Step): void {
    this.index += 1;
    at(['steps', this.index], () => definitionOf(step).validate(step, this));
    this.forecast.advanceTo(this.forecast.now);
  }
}

/** For these steps. None of them has been added yet. */
export function validatorOf({ head, steps, manifests }: StepList, timing: Timing): StepValidator {
  const deviceNames = steps.flatMap((step) => ('device' in step ? (step.device ?? []) : []));
  const operators = operatorsAtWork(timing.operators ?? [], head.needs?.operators);
  return new StepValidator({ ...timing, operators }, manifests, head, deviceNames);
}
