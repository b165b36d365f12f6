import { resolve } from 'node:path';
import type { NodeGrant } from '../cluster/node-supply.js';
import { HistoryFile } from '../history/history-file.js';
import { type Result, resultOf } from '../history/results.js';
import { createNamespace } from '../kube/namespaces.js';
import { Doubted, Recording } from '../kube/recording.js';
import { type EndEntry, HISTORY_FORMAT, type StartEntry } from '../model/entry.js';
import { messageOf } from '../model/input-error.js';
import { judge } from '../model/judge.js';
import { perform } from '../scenario/perform.js';
import type { Scenario } from '../scenario/scenario.js';
import { gatherEvidence } from './evidence.js';
import { replayOf } from './replay.js';
import type { Site } from './site.js';
import { unmetNeed } from './unmet-need.js';

/** One scenario to run once. */
export interface Job {
  scenario: Scenario;
  /** Where its history goes, from the run's folder. */
  history: string;
  /** In place of what the history would begin with. */
  start?: Partial<Pick<StartEntry, 'mode' | 'suite' | 'repetition' | 'replay' | 'timeoutMs'>>;
  /** False to save no objects or log lines if it does not pass. */
  evidence?: boolean;
  onStart?: (recording: Recording) => void;
}

/** The least rates at which a controller must work off a backlog. Measured: 6.7 a second, and over 100 with no limit. */
export const DRAIN_PODS_PER_SECOND = { throttled: 4, unthrottled: 25 };

/** Leases nodes, runs the script, judges its history, and sets about undoing it. */
export async function attempt(site: Site, job: Job): Promise<Result> {
  const {
    cluster,
    holdings,
    signal,
    surroundings: { settings, folder },
  } = site;
  const { scenario } = job;
  const unmet = unmetNeed(scenario.needs, cluster);
  if (unmet) return unperformed(site, job, { outcome: 'skipped', reason: unmet });

  const namespace = site.nextNamespace();
  let [hasObjects, restMs] = [false, 0];
  try {
    let grant;
    try {
      grant = await setUp(site, scenario, namespace);
    } catch (error) {
      signal.throwIfAborted();
      return unperformed(site, job, { outcome: 'error', reason: messageOf(error) });
    }
    const recording = begin(site, job);
    const names = grant.nodes.map(({ lease }) => lease.name);
    const detach = site.recorder.attach(recording, { namespace, nodes: names });
    job.onStart?.(recording);
    const { timeScale, inputs } = settings;
    const setting = {
      scenario,
      cluster,
      recorder: site.recorder,
      recording,
      namespace,
      nodes: grant.nodes,
      timeScale,
      podDefaults: site.podDefaults,
      inputs,
    };
    ({ hasObjects } = await perform(setting, signal).finally(detach));

    const tainted = [...recording.timeline.nodes.values()].some(({ spells }) =>
      spells.some(({ taint, arrived }) => taint.effect === 'NoExecute' && arrived.to > 0),
    );
    restMs = tainted ? settings.lagBudgetMs : 0;
    const result = finish(site, job, recording);
    if (
      job.evidence === false ||
      signal.aborted ||
      !['fail', 'known', 'error'].includes(result.verdict) ||
      !job.history.startsWith('histories/')
    )
      return result;
    const dump = job.history.replace(/^histories/, 'dumps').replace(/l$/, '');
    return { ...result, ...(await gatherEvidence(cluster, namespace, names, folder, dump)) };
  } finally {
    holdings.giveBack(namespace, hasObjects, restMs).catch((error: unknown) => site.fail(error));
  }
}

async function setUp(
  site: Site,
  { needs, podSecurity, evictions = 2, bulk }: Scenario,
  namespace: string,
): Promise<NodeGrant> {
  const { cluster, supply, holdings, pacer, signal, run } = site;
  const { nodes = 1, maxNodes = nodes, nodeFailure = false } = needs;
  const admit = () => pacer.admit(bulk ? 1 : evictions, signal);
  // Simulated nodes are made when they are due. Real ones come free when they will, and the pace counts from then.
  if (!cluster.workers) await admit();
  const grant = await supply.lease({
    count: Math.max(nodes, Math.min(maxNodes, supply.capacity)),
    label: namespace,
    willFail: nodeFailure,
    signal,
  });
  holdings.hold(namespace, grant);
  if (cluster.workers) await admit();

  const levels = podSecurity
    ? ['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, podSecurity] as const)
    : [];
  // OpenShift would otherwise set the levels back.
  const labels = Object.fromEntries([
    ...levels,
    ...(podSecurity ? [['security.openshift.io/scc.podSecurityLabelSync', 'false'] as const] : []),
  ]);
  await createNamespace(cluster.api, namespace, run, labels, signal);
  signal.throwIfAborted();
  return grant;
}

function begin({ cluster, surroundings: { settings, folder } }: Site, { scenario, history, start }: Job): Recording {
  const { id, title, provokes, bulk } = scenario;
  const { version } = cluster.api;
  return new Recording(
    {
      type: 'start',
      format: HISTORY_FORMAT,
      id,
      title,
      mode: 'scenario',
      cluster: cluster.kind,
      kubernetes: version,
      startedAt: new Date().toISOString(),
      lagBudgetMs: settings.lagBudgetMs,
      timeoutMs: settings.timeoutMs,
      provokes,
      replay: replayOf(scenario, settings, version),
      ...(bulk && { drainPodsPerSecond: DRAIN_PODS_PER_SECOND[cluster.throttled ? 'throttled' : 'unthrottled'] }),
      ...start,
    },
    new HistoryFile(resolve(folder, history)),
  );
}

function finish(site: Site, { history }: Job, recording: Recording): Result {
  const { timeline, spoilt } = recording;
  recording.close();
  // A history that could not be written is no verdict's evidence, and the next would fare no better.
  if (spoilt.aborted && !(spoilt.reason instanceof Doubted)) site.fail(spoilt.reason);
  return resultOf(timeline.start, judge(timeline), timeline.now, history);
}

function unperformed(site: Site, job: Job, ending: Pick<EndEntry, 'outcome' | 'reason'>): Result {
  const recording = begin(site, job);
  recording.record({ type: 'end', ...ending });
  return finish(site, job, recording);
}
