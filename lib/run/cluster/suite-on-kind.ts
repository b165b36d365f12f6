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
  const reasonFor = ({ id }: Scenario) =>
    `it needs a cluster with other flags, and a suite creates only one on kind. To run it, name it: evictest run ${id} --cluster kind`;
  return new Map(apart.map((scenario) => [scenario, reasonFor(scenario)]));
}
