import { optionsSetIn } from '../../cluster/flags/options.js';
import type { Scenario } from '../../script/scenario.js';
import type { Settings } from '../../settings/settings.js';

/**
 * A kind cluster takes a minute to create, so one of evictest's suites gets only one. These are its scenarios that
 * would each need another, with the reason to skip them.
 */
export function skippedOnKind(
  scenarios: readonly Scenario[],
  { cluster }: Pick<Settings, 'cluster'>,
): Map<Scenario, string> {
  const apart = scenarios.filter(({ isFromSuite, needs }) => isFromSuite && optionsSetIn(needs).length > 0);
  if (cluster !== 'kind' || apart.length === scenarios.length) return new Map();
  return new Map(apart.map((scenario) => [scenario, 'it needs a cluster with other flags. Name it to run it']));
}
