import { Plan } from './plan.js';
import { definitionOf, type Step } from './schema.js';
import { at } from './step-error.js';

/** Walks through steps before they run: it refuses those that cannot work, and gathers what the rest need. */
export class StepValidator extends Plan {
  add(step: Step): void {
    this.index += 1;
    at(['steps', this.index], () => definitionOf(step).validate(step, this));
    this.forecast.advanceTo(this.forecast.now);
  }
}
