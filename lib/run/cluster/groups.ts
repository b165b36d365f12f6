import type { Wiring } from '../../cluster/cluster.js';
import { defaultSecondsOf, flagsForDefaults } from '../../cluster/flags/consequences.js';
import { mergeOptions } from '../../cluster/flags/merge.js';
import type { ClusterOptions } from '../../cluster/flags/options.js';
import { canRunSideBySide, type Operator, operatorsAtWork } from '../../cluster/operators/operator.js';
import type { Scenario } from '../../script/scenario.js';
import { groupBy } from '../../support/group-by.js';
import type { Settings } from '../../settings/settings.js';
import { timeScaleOf } from '../../settings/time-scale.js';

/** What the cluster of one group is started and set up with. */
export function optionsFor([first]: readonly Scenario[], settings: Settings): ClusterOptions {
  if (settings.cluster === 'existing') return {};
  const options = mergeOptions(settings.clusterOptions, first?.needs ?? {});
  const scale = first?.needs.nodeFailure ? timeScaleOf(first, settings) : undefined;
  if (!scale || scale.factor >= 1) return options;
  // The real admission plugin still adds the default tolerations, so a scenario sees it if the plugin is off.
  const apiServerFlags = flagsForDefaults(scale.defaults(defaultSecondsOf(options)));
  return mergeOptions(options, { apiServerFlags });
}

/** The operators that are at work on the cluster of one group. */
export function operatorsFor([first]: readonly Scenario[], { operators }: Settings): Operator[] {
  return operatorsAtWork(operators, first?.needs.operators);
}

/**
 * The scenarios that can share a cluster. Those that need other flags or operators get one of their own. An embedded control plane
 * costs only seconds, so there the same goes for those that restart the controller. One that floods it waits for the
 * rest instead, as another control plane would share the same processors.
 */
function groupsOf(scenarios: readonly Scenario[], settings: Settings): Scenario[][] {
  const keyOf = (scenario: Scenario) => {
    const { alone = false, faults = false, nodeFailure = false } = scenario.needs;
    const apart = settings.cluster === 'embedded' && [alone && faults, nodeFailure];
    return JSON.stringify([
      optionsFor([scenario], settings),
      operatorsFor([scenario], settings).map(({ name }) => name),
      apart,
    ]);
  };
  return [...groupBy(scenarios, keyOf).values()];
}

/**
 * The groups whose clusters are up together. A kind cluster is sized to fill the machine, so those take turns. So do
 * clusters with operators on the machine's network, because two copies of one may want the same port.
 */
export function roundsOf(scenarios: readonly Scenario[], settings: Settings): Scenario[][][] {
  const groups = groupsOf(scenarios, settings);
  const runsOperators = groups.filter((group) => !canRunSideBySide(operatorsFor(group, settings))).length > 1;
  return settings.cluster === 'kind' || runsOperators ? groups.map((group) => [group]) : [groups];
}

export function wiringFor(scenarios: readonly Scenario[], settings: Settings): Wiring {
  const options = optionsFor(scenarios, settings);
  return {
    ...options,
    relay: scenarios.some(({ needs }) => needs.faults),
    quickNodeFailure: scenarios.some(({ needs }) => needs.nodeFailure),
    devices: scenarios.some(({ needs }) => needs.devices),
  };
}
