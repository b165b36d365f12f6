import { Api } from '../../kube/client/api.js';
import type { KubeconfigChoice } from '../../kube/client/credentials.js';
import { restoreNode } from '../../kube/undo/node-reservation.js';
import { describeLeftovers } from '../../kube/undo/leftovers.js';
import { InputError } from '../../support/input-error.js';
import { commandLine } from '../../support/command-line.js';
import type { OperatorTimer } from '../../model/history/operators.js';
import type { Taint } from '../../model/kubernetes/taint.js';
import { atLeast } from '../../model/kubernetes/version.js';
import type { Cluster, Startup } from '../cluster.js';
import { type Candidate, chooseNodes, type Consent } from './choose-nodes.js';
import { surveyRuns } from './leftovers.js';
import { checkPermissions, DRAIN_RULES, missingPermissions, ROLES } from './permissions.js';

export interface ExistingSettings extends KubeconfigChoice, Consent {
  simulatedNodes: boolean;
  dryRun: boolean;
  /** What the run may apply, and the most nodes that one of its scenarios needs. */
  taints: readonly Taint[];
  nodesNeeded: number;
  /** Those of the operators that are in the cluster. */
  timers?: readonly OperatorTimer[];
  workloads: boolean;
  drains?: boolean;
}

const OLDEST = '1.17.0';

export function clusterArguments({ kubeconfig, context }: KubeconfigChoice): string[] {
  return ['--kubeconfig', kubeconfig, ...(context ? ['--context', context] : [])];
}

/** Checks a user's cluster before anything is changed. */
export async function openExisting(settings: ExistingSettings, startup: Startup): Promise<Cluster> {
  const api = await Api.connect(settings, startup.signal);
  const giveUp = () => api.close();
  startup.signal.addEventListener('abort', giveUp);
  try {
    if (!atLeast(api.version, OLDEST))
      throw new InputError(`The cluster runs Kubernetes ${api.version}, and evictest needs ${OLDEST} or later.`);
    await api.measureLink();
    if (api.link.description) startup.say(api.link.description);
    const rules = ROLES.evictest.filter(
      (rule) => !DRAIN_RULES.includes(rule) && (rule.apiGroups[0] === '' || settings.workloads),
    );
    if (settings.simulatedNodes) rules.push(...ROLES['evictest-simulated-nodes']);
    await checkPermissions(api, rules);
    const candidates = settings.simulatedNodes
      ? undefined
      : await chooseNodes(api, settings, settings.taints, settings.timers);
    const workers = candidates && usable(candidates, settings, startup.say);
    await noticeLeftovers(api, settings, candidates ?? [], startup);
    return {
      kind: 'existing',
      api,
      kubeconfig: settings.kubeconfig,
      workers,
      cordoned: candidates?.filter(({ cordoned, objection }) => cordoned && !objection).map(({ name }) => name),
      lacksForDrains: settings.drains ? await missingPermissions(api, DRAIN_RULES) : [],
      disposable: false,
      evictBystanders: settings.evictBystanders || settings.simulatedNodes,
      throttled: true,
      heartbeatMs: 5000,
      failed: new AbortController().signal,
      stop: () => {
        api.close();
        return Promise.resolve();
      },
    };
  } catch (error) {
    api.close();
    throw error;
  } finally {
    startup.signal.removeEventListener('abort', giveUp);
  }
}

function usable(candidates: Candidate[], { nodesNeeded }: ExistingSettings, say: Startup['say']): string[] {
  const good = candidates.filter(({ objection }) => !objection);
  const objections = candidates.flatMap(({ name, objection }) =>
    objection ? [`Not using ${name}: ${objection}.`] : [],
  );
  // With fewer nodes named than a scenario needs, it is skipped. With enough named and too few fit, the user must know.
  if (good.length < Math.max(1, Math.min(nodesNeeded, candidates.length))) {
    const advice = candidates.some(({ bystanders }) => bystanders.length > 0)
      ? 'Disruption budgets would not save those pods. Drain the nodes and name them with --node, name other nodes, use --simulated-nodes, or accept the evictions with --evict-bystanders.'
      : 'Name other nodes, or use --simulated-nodes.';
    throw new InputError(
      [
        `Too few nodes are fit to use: ${good.length}, where the scenarios need ${nodesNeeded}. Nothing was changed.`,
        ...objections,
        advice,
      ].join('\n'),
    );
  }
  objections.forEach((objection) => say(objection));
  for (const { name, bystanders } of good)
    if (bystanders.length > 0) say(`On ${name}, --evict-bystanders will evict ${bystanders.join(', ')}.`);
  return good.map(({ name }) => name);
}

/** A dead run's changes are undone only on nodes that the user has named for this run. */
async function noticeLeftovers(
  api: Api,
  settings: ExistingSettings,
  named: Candidate[],
  { signal, say }: Startup,
): Promise<void> {
  const { dead } = await surveyRuns(api, signal);
  for (const leftovers of dead.filter(({ fading }) => !fading)) {
    say(
      `Found leftovers of run ${leftovers.run}, which was killed: ${describeLeftovers(leftovers)}. To remove them: ${commandLine('evictest', 'cleanup', ...clusterArguments(settings))}`,
    );
    for (const { name } of named) {
      if (settings.dryRun || !leftovers.nodes.has(name)) continue;
      await restoreNode(api, name, leftovers.run);
      say(`Restored ${name}, which this run is to use.`);
    }
  }
}
