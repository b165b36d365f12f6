import { resolve } from 'node:path';
import type { NodeGrant } from '../cluster/node-supply.js';
import { HistoryFile } from '../history/history-file.js';
import { type Result, resultOf } from '../history/results.js';
import { createNamespace } from '../kube/undo/namespaces.js';
import { Doubted, Recording } from '../kube/recorder/recording.js';
import { type EndEntry, HISTORY_FORMAT, type StartEntry } from '../model/history/entry.js';
import { messageOf } from '../support/input-error.js';
import { judge } from '../model/judge.js';
import { DRAIN_PODS_PER_SECOND } from '../model/rules/deadlines/backlog.js';
import { runScript } from '../scenario/run-script.js';
import type { Scenario } from '../scenario/scenario.js';
import { gatherEvidence } from './evidence.js';
import { replayOf } from './settings/replay.js';
import type { TestCluster } from './cluster/test-cluster.js';
import { unmetNeed } from './cluster/unmet-need.js';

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

/** Leases nodes, runs the script, judges its history, and sets about undoing it. */
export async function attempt(testCluster: TestCluster, job: Job): Promise<Result> {
  const {
    cluster,
    cleanup,
    signal,
    runEnv: { settings, folder },
  } = testCluster;
  const { scenario } = job;
  const unmet = unmetNeed(scenario.needs, cluster);
  if (unmet) return withoutRunning(testCluster, job, { outcome: 'skipped', reason: unmet });

  const namespace = testCluster.nextNamespace();
  let [hasObjects, restMs] = [false, 0];
  try {
    let grant;
    try {
      grant = await setUp(testCluster, scenario, namespace);
    } catch (error) {
      signal.throwIfAborted();
      return withoutRunning(testCluster, job, { outcome: 'error', reason: messageOf(error) });
    }
    const recording = begin(testCluster, job);
    const names = grant.nodes.map(({ lease }) => lease.name);
    const detach = testCluster.recorder.attach(recording, { namespace, nodes: names });
    job.onStart?.(recording);
    const { timeScale, inputs } = settings;
    const env = {
      scenario,
      cluster,
      recorder: testCluster.recorder,
      recording,
      namespace,
      nodes: grant.nodes,
      timeScale,
      podDefaults: testCluster.podDefaults,
      inputs,
    };
    ({ hasObjects } = await runScript(env, signal).finally(detach));

    const tainted = [...recording.timeline.nodes.values()].some(({ taintIntervals }) =>
      taintIntervals.some(({ taint, arrived }) => taint.effect === 'NoExecute' && arrived.to > 0),
    );
    restMs = tainted ? settings.lagBudgetMs : 0;
    const result = finish(testCluster, job, recording);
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
    cleanup.giveBack(namespace, hasObjects, restMs).catch((error: unknown) => testCluster.fail(error));
  }
}

async function setUp(
  testCluster: TestCluster,
  { needs, podSecurity, evictions = 2, bulk }: Scenario,
  namespace: string,
): Promise<NodeGrant> {
  const { cluster, supply, cleanup, pacer, signal, run } = testCluster;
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
  cleanup.hold(namespace, grant);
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

function begin({ cluster, runEnv: { settings, folder } }: TestCluster, { scenario, history, start }: Job): Recording {
  const { id, title, provokes } = scenario;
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
      drainPodsPerSecond: DRAIN_PODS_PER_SECOND[cluster.throttled ? 'throttled' : 'unthrottled'],
      ...(cluster.controller && { callsRecorded: true }),
      ...start,
    },
    new HistoryFile(resolve(folder, history)),
  );
}

function finish(testCluster: TestCluster, { history }: Job, recording: Recording): Result {
  const { timeline, spoilt } = recording;
  recording.close();
  // A history that could not be written is no verdict's evidence, and the next would fare no better.
  if (spoilt.aborted && !(spoilt.reason instanceof Doubted)) testCluster.fail(spoilt.reason);
  return resultOf(timeline.start, judge(timeline), timeline.now, history);
}

function withoutRunning(testCluster: TestCluster, job: Job, ending: Pick<EndEntry, 'outcome' | 'reason'>): Result {
  const recording = begin(testCluster, job);
  recording.record({ type: 'end', ...ending });
  return finish(testCluster, job, recording);
}
