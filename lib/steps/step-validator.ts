import { operatorsAtWork } from '../cluster/operators/operator.js';
import { at } from '../input/field-error.js';
import { compile, type Operation } from './operation.js';
import { Plan, type Timing } from './plan.js';
import type { Step } from './schema.js';
import type { StepList } from './step-runner.js';

/**
 * Walks through steps before they run: it refuses those that cannot work, and gathers what the rest need. Made with
 * `new`, it takes the steps for all that acts on the cluster, as a hunt and `explain` do.
 */
export class StepValidator extends Plan {
  add(step: Step): void {
    this.addOperation(compile(step));
  }

  addOperation(operation: Operation): void {
    this.index += 1;
    this.forecast.objects.namespace = operation.namespace;
    at(['steps', this.index], () => operation.validate(this));
    this.forecast.advanceTo(this.forecast.now);
  }
}

/** For steps that will run on a cluster, where others may act too. None of them has been added yet. */
export function validatorOf({ head, operations, manifests }: StepList, timing: Timing): StepValidator {
  const deviceNames = operations.flatMap(({ devices }) => devices);
  const operators = operatorsAtWork(timing.operators ?? [], head.needs?.operators);
  return new StepValidator({ ...timing, operators }, manifests, head, { deviceNames, allowsForOthers: true });
}
