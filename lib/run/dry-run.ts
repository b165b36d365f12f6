import { Operators } from '../cluster/operators/operators.js';
import { newRunId } from '../kube/marks.js';
import type { Scenario } from '../script/scenario.js';
import { openCluster } from './cluster/open-cluster.js';
import { releasesOf } from './cluster/releases.js';
import type { Settings } from '../settings/settings.js';
import { unmetNeed } from './cluster/unmet-need.js';

/** For --dry-run. An existing cluster is checked as for a real run, by reading only. No other is started. */
export async function planOf(
  scenarios: readonly Scenario[],
  settings: Settings,
  say: (message: string) => void,
): Promise<string[]> {
  settings.notices.forEach((notice) => say(notice));
  const width = Math.max(...scenarios.map(({ id }) => id.length));
  const row = ({ id, title }: Scenario, skipped?: string) =>
    `  ${id.padEnd(width)}  ${skipped ? `skipped: ${skipped}` : title}`;
  const end = 'This was a dry run: nothing was changed.';
  const runEnv = {
    settings,
    folder: '',
    signal: new AbortController().signal,
    say,
    status: say,
    afterReports: () => undefined,
  };
  if (settings.cluster !== 'existing') {
    const releases = await releasesOf(runEnv);
    for (const { unavailable } of releases) if (unavailable) say(unavailable);
    const versions = releases.flatMap(({ version, unavailable }) => (unavailable ? [] : version));
    return [
      `Would start a new ${settings.cluster} cluster of Kubernetes ${versions.join(', then ')}, and run:`,
      ...scenarios.map((scenario) => row(scenario)),
      end,
    ];
  }
  const cluster = await openCluster(scenarios, '', newRunId(), runEnv);
  await cluster.stop();
  const operators = new Operators(settings.operators, cluster);
  return [
    `Cluster: ${cluster.api.server}, Kubernetes ${cluster.api.version}. The permissions are enough.`,
    cluster.workers
      ? `Would keep other pods off these nodes with the taint evictest/fence:NoSchedule, use them, and restore them: ${cluster.workers.join(', ')}.`
      : 'Would register simulated nodes for each scenario, and remove them. No real node is touched.',
    'Would run, each in a namespace of its own that is then deleted:',
    ...scenarios.map((scenario) => row(scenario, unmetNeed(scenario.needs, cluster, operators))),
    end,
  ];
}
