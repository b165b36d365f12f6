import { formatDuration } from '../../support/duration.js';
import { formatTaint } from '../../model/kubernetes/taint.js';
import { defineScenario, type Scenario } from '../scenario.js';
import { StepRunner } from './step-runner.js';
import type { Head, Step } from './schema.js';
import { at, StepError } from './step-error.js';
import { type Manifests, StepValidator, type Timing } from './step-validator.js';

export interface StepList {
  head: Head;
  steps: readonly Step[];
  manifests?: Manifests;
  /** Shown with the result. */
  warnings?: string[];
  /** Where a step was written, for an error that only running it shows. */
  placeOf?: (index: number) => string;
}

/** Checks a whole list of steps, and works out what it needs. Throws a `StepError`. */
export function scenarioOf(id: string, list: StepList, timing: Timing): Scenario {
  const { head, steps, manifests } = list;
  const { timeScale, lagBudgetMs, timeoutMs } = timing;
  const validator = new StepValidator(timing, manifests);
  const { forecast, needs } = validator;
  const inTime = (ms: number) => ms + 3 * lagBudgetMs <= timeoutMs;
  const beyond = (ms: number) =>
    `${formatDuration(Math.ceil(ms / 1000) * 1000)} into the scenario${timeScale > 1 ? ` at --time-scale ${timeScale}` : ''}, too late for its timeout of ${formatDuration(timeoutMs)}`;
  const longer = (ms: number) => {
    const minutes = Math.ceil((ms + 3 * lagBudgetMs) / 60_000) + 1;
    return minutes <= 1440 ? `, or run it with --timeout ${minutes}m` : '';
  };

  let endsAt = 0;
  for (const [index, step] of steps.entries()) {
    validator.add(step);
    if (head.nodes && needs.nodes > head.nodes)
      throw new StepError(['steps', index], `this is on node ${needs.nodes}, but "nodes" is ${head.nodes}. Raise it.`);
    if (forecast.now > timeoutMs)
      throw new StepError(
        ['steps', index],
        `this wait ends ${beyond(forecast.now)}. Shorten the waits${longer(forecast.now)}.`,
      );
    endsAt = Math.max(endsAt, forecast.now, ...forecast.living.map((pod) => forecast.dueOf(pod).at).filter(inTime));
  }
  if (!forecast.objects.all.some(({ tolerations }) => tolerations))
    throw new StepError(
      ['steps'],
      'no step creates a pod, so nothing would be tested. Add "- create: FILE" or "- run: NAME".',
    );
  for (const pod of forecast.living) {
    const { at: due, taint } = forecast.dueOf(pod);
    if (!taint || inTime(due)) continue;
    const cause = `${pod.kind} ${pod.name} is due under ${formatTaint(taint)} ${beyond(due)}`;
    throw new StepError(
      ['steps', pod.step],
      `${cause}. Give it a shorter toleration, end with an untaint${longer(due)}.`,
    );
  }

  const options = {
    title: head.title,
    provokes: head.provokes,
    podSecurity: head.podSecurity,
    needs: { ...needs, nodes: head.nodes ?? needs.nodes, taints: [...validator.taints] },
    seconds: Math.ceil((endsAt + 2 * lagBudgetMs) / timeScale / 1000),
    evictions: forecast.objects.all.length + steps.filter((step) => 'recreate' in step).length,
  };
  return at(['provokes'], () => defineScenario(id, options, (t) => new StepRunner(t, list).play()));
}
