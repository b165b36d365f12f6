import type { Scenario } from '../script/scenario.js';
import { ExactScale, TimeScale } from '../install/time-scale.js';
import type { Settings } from './settings.js';

/** For one attempt. `auto` leaves a script as it is, because its steps are not known before it runs. */
export function timeScaleOf(scenario: Pick<Scenario, 'timeScale'>, { timeScale, lagBudgetMs }: Settings): TimeScale {
  const factor = timeScale === 'auto' ? 1 : timeScale;
  return scenario.timeScale ?? (factor < 1 ? new ExactScale(factor, lagBudgetMs) : new TimeScale(factor));
}

/** What a result says of a scale that was to shorten it. */
export function remarkOnScale(scenario: Scenario, settings: Settings): string | undefined {
  const { factor } = timeScaleOf(scenario, settings);
  if (factor < 1)
    return `It ran at --time-scale ${factor}. The cluster's own timers kept their length. Outages and drains are given as on a real cluster.`;
  if (settings.timeScale !== 'auto') return undefined;
  return scenario.timeScale
    ? '--time-scale auto left it at full length, because each shorter scale would change its order of steps and deadlines.'
    : '--time-scale auto shortens only step files. For a script, give a number such as 0.5.';
}
