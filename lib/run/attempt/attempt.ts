import { resolve } from 'node:path';
import type { Cluster } from '../../cluster/cluster.js';
import type { SimulatedDriver } from '../../cluster/devices/driver.js';
import { clusterArguments } from '../../cluster/existing/existing.js';
import { defaultSecondsOf, nodeGraceOf } from '../../cluster/flags/consequences.js';
import { mergeOptions } from '../../cluster/flags/merge.js';
import type { Operators } from '../../cluster/operators/operators.js';
import { HistoryFile } from '../../history/history-file.js';
import { type Result, resultOf } from '../../history/results.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import { Doubted, Recording } from '../../kube/recorder/recording.js';
import { type EndEntry, HISTORY_FORMAT, type StartEntry } from '../../model/history/entry.js';
import { isEvicting } from '../../model/history/operators.js';
import { commandLine } from '../../support/command-line.js';
import { messageOf } from '../../support/input-error.js';
import { judge } from '../../model/judge.js';
import type { Taint } from '../../model/kubernetes/taint.js';
import { DRAIN_PODS_PER_SECOND } from '../../model/rules/deadlines/backlog.js';
import type { Coverage } from '../../script/runtime/coverage.js';
import type { PodDefaults } from '../../install/idle-pod.js';
import type { ControllerId } from '../../model/rules/deadlines/evictors.js';
import { runScript } from '../../script/run-script.js';
import type { Scenario } from '../../script/scenario.js';
import { gatherEvidence } from './evidence.js';
import { noteTroubles, operatorLogsOf } from './operator-logs.js';
import { replayOf } from '../../settings/replay.js';
import { remarkOnScale, timeScaleOf } from '../../settings/time-scale.js';
import type { RunEnv } from '../cluster/open-cluster.js';
import type { Allocation } from '../cluster/provisioner.js';
import { unmetNeed } from '../cluster/unmet-need.js';

/** One scenario to run once. */
export interface Job {
  scenario: Scenario;
  /** Where its history goes, from the run's folder. */
  history: string;
  /** In place of what the history would begin with. */
  start?: Partial<Pick<StartEntry, 'mode' | 'suite' | 'repetition' | 'replay' | 'timeoutMs' | 'trial'>>;
  /** False to save no objects or lines of the controller's log if it does not pass. */
  evidence?: boolean;
  /** Its faults on an operator's calls do not make it run alone. Those beside it are told if the operator is stuck. */
  together?: boolean;
  /** Why it is skipped, whatever the cluster has. */
  skipped?: string;
  /** What the attempts before it have met, if others may follow. */
  coverage?: Coverage;
  onStart?: (recording: Recording) => void;
  /** Stops this attempt, and not its cluster. */
  signal?: AbortSignal;
  /** Is given the undoing at the end, and so can leave the objects for later. */
  undoWith?: (undo: () => Promise<void>, lookCommand: string) => Promise<void>;
}

/** What an attempt needs of the cluster and of the run. */
export interface AttemptEnv extends Pick<RunEnv, 'settings' | 'folder' | 'say'> {
  cluster: Cluster;
  operators: Operators;
  recorder: Recorder;
  driver?: SimulatedDriver;
  /** Resolves once the controller for device taints has evicted a test pod, or has had its time to. */
  untilDevicesEvict: () => Promise<unknown>;
  /** Those that did not evict a test pod. */
  idleControllers: Set<ControllerId>;
  podDefaults: PodDefaults;
  allocate: (scenario: Scenario) => Promise<Allocation>;
  /** Fires when no more can be done on this cluster. */
  signal: AbortSignal;
  /** Fires that signal. */
  fail: (error: unknown) => void;
}

/** Reserves nodes, runs the script, judges its history, and starts to undo it. */
export async function attempt(env: AttemptEnv, job: Job): Promise<Result> {
  const { cluster, operators, recorder, podDefaults, signal, settings, folder } = env;
  const { scenario } = job;
  const unmet = job.skipped ?? unmetNeed(scenario.needs, cluster, operators);
  if (unmet) return withoutRunning(env, job, { outcome: 'skipped', reason: unmet });
  if (job.signal?.aborted) return withoutRunning(env, job, { outcome: 'interrupted' });

  let allocation;
  try {
    allocation = await env.allocate(scenario);
  } catch (error) {
    signal.throwIfAborted();
    return withoutRunning(env, job, { outcome: 'error', reason: messageOf(error) });
  }
  const { namespaces, nodes, addNode, spares, clusterWide, giveBack } = allocation;
  const namespace = namespaces.own;
  const onCluster = clusterArguments({ kubeconfig: cluster.kubeconfig, context: settings.context });
  const [within, all] = scenario.namespaces?.length ? [[], ['-A']] : [['-n', namespace], []];
  const lookCommand = commandLine('kubectl', ...onCluster, ...within, 'get', 'pods', ...all, '-o', 'wide');
  let [hasObjects, restMs] = [false, 0];
  try {
    const recording = begin(env, job, namespace);
    const names = nodes.map(({ reservation }) => reservation.name);
    const detach = recorder.attach(recording, { namespaces: [namespace], nodes: names });
    job.onStart?.(recording);
    if (settings.unapplied) recording.record({ type: 'note', text: settings.unapplied });
    if (spares > 0 && scenario.needs.spareNodes === undefined)
      recording.record({ type: 'note', text: sparesRemark(spares) });
    const [timeScale, onScale] = [timeScaleOf(scenario, settings), remarkOnScale(scenario, settings)];
    if (onScale) recording.record({ type: 'note', text: onScale });
    if (timeScale.factor < 1 && scenario.needs.nodeFailure) {
      const usual = defaultSecondsOf(mergeOptions(settings.clusterOptions, scenario.needs));
      for (const [key, seconds] of timeScale.defaults(usual))
        recording.record({ type: 'scaled-toleration', key, seconds, realSeconds: usual.get(key) ?? seconds });
    }
    for (const { name, evicts } of timeScale.factor === 1 ? [] : operators.recorded)
      if (evicts.length > 0)
        recording.record({ type: 'note', text: `--time-scale does not change the timers of operator ${name}.` });
    const scenarioEnv = {
      scenario,
      cluster,
      operators,
      recorder,
      recording,
      namespaces,
      nodes,
      addNode,
      clusterWide,
      driver: env.driver,
      untilDevicesEvict: env.untilDevicesEvict,
      timeScale,
      coverage: job.coverage,
      podDefaults,
      inputs: settings.inputs,
      tester: { say: env.say, lookCommand },
    };
    const stopNoting = noteTroubles(operators.running, recording);
    ({ hasObjects } = await runScript(scenarioEnv, job.signal ? [signal, job.signal] : [signal])
      .finally(detach)
      .finally(stopNoting));

    const evicts = (taint: Taint) => isEvicting(taint, recording.timeline.start.operators);
    const tainted = [...recording.timeline.nodes.values()].some(({ taintIntervals }) =>
      taintIntervals.some(({ taint, arrived }) => evicts(taint) && arrived.to > 0),
    );
    const poolEvicts = nodes.some(({ reservation }) => reservation.record.taints.some(evicts));
    restMs = tainted || poolEvicts ? settings.lagBudgetMs : 0;
    const result = finish(env, job, recording);
    if (!['fail', 'known', 'error'].includes(result.verdict) || !job.history.startsWith('histories/')) return result;
    Object.assign(result, await operatorLogsOf(operators.running, recording, signal));
    if (job.evidence === false || signal.aborted) return result;
    const dump = job.history.replace(/^histories/, 'dumps').replace(/l$/, '');
    return {
      ...result,
      ...(await gatherEvidence(
        cluster,
        recorder,
        recording.timeline.namespaces.names,
        [...recording.timeline.nodes.keys()],
        folder,
        dump,
      )),
    };
  } finally {
    const undo = async () => {
      const undoing = giveBack(hasObjects, restMs);
      // What it had to be alone for must be gone before the next scenario is let in.
      if (scenario.needs.alone && clusterWide?.reachesOut && !signal.aborted) await undoing;
    };
    await (job.undoWith ? job.undoWith(undo, lookCommand) : undo());
  }
}

function sparesRemark(count: number): string {
  const added = count === 1 ? '1 healthy spare node was' : `${count} healthy spare nodes were`;
  return `${added} added, because Kubernetes stops evicting when most nodes of a zone, or all nodes of the cluster, have failed. No pod runs on a spare node. To test without any, add "needs: { spareNodes: 0 }".`;
}

function begin({ cluster, operators, idleControllers, ...env }: AttemptEnv, job: Job, namespace?: string): Recording {
  const { version, link } = cluster.api;
  const nodeGraceMs = nodeGraceOf(mergeOptions(env.settings.clusterOptions, job.scenario.needs));
  return recordingOf(env, job, {
    cluster: cluster.kind,
    kubernetes: version,
    namespace,
    drainPodsPerSecond: DRAIN_PODS_PER_SECOND[cluster.throttled ? 'throttled' : 'unthrottled'],
    ...(cluster.controller && { callsRecorded: true }),
    ...(idleControllers.size > 0 && { idleControllers: [...idleControllers] }),
    ...(operators.recorded.length > 0 && { operators: operators.recorded }),
    ...(nodeGraceMs && { nodeGraceMs }),
    ...(link.roundTripMs > 0 && { roundTripMs: link.roundTripMs }),
  });
}

function recordingOf(
  { settings, folder }: Pick<RunEnv, 'settings' | 'folder'>,
  { scenario, history, start }: Job,
  ofCluster: Pick<StartEntry, 'cluster' | 'kubernetes'> & Partial<StartEntry>,
): Recording {
  const { id, title, provokes } = scenario;
  return new Recording(
    {
      type: 'start',
      format: HISTORY_FORMAT,
      id,
      title,
      mode: 'scenario',
      ...ofCluster,
      startedAt: new Date().toISOString(),
      lagBudgetMs: settings.lagBudgetMs,
      timeoutMs: scenario.timeoutMs ?? settings.timeoutMs,
      provokes,
      ...settings.claims,
      replay: replayOf(scenario, settings, ofCluster.kubernetes),
      ...(scenario.isUsersCode && { isScript: true }),
      ...start,
      ...(scenario.observed && { trial: { ...scenario.observed, ...start?.trial } }),
    },
    new HistoryFile(resolve(folder, history)),
  );
}

function finish(env: AttemptEnv, { history }: Job, recording: Recording): Result {
  const { timeline, unreliable } = recording;
  recording.close();
  // A history that could not be written is no verdict's evidence, and the next would fare no better.
  if (unreliable.aborted && !(unreliable.reason instanceof Doubted)) env.fail(unreliable.reason);
  return resultOf(timeline.start, judge(timeline), timeline.now, history);
}

export function withoutRunning(env: AttemptEnv, job: Job, ending: Pick<EndEntry, 'outcome' | 'reason'>): Result {
  const recording = begin(env, job);
  recording.record({ type: 'end', ...ending });
  return finish(env, job, recording);
}

/** The result of a scenario on a version that there is no cluster of. */
export function withoutCluster(
  env: Pick<RunEnv, 'settings' | 'folder'>,
  job: Job,
  version: string,
  reason: string,
): Result {
  const recording = recordingOf(env, job, { cluster: env.settings.cluster, kubernetes: version });
  const { timeline } = recording;
  recording.record({ type: 'end', outcome: 'skipped', reason });
  recording.close();
  return resultOf(timeline.start, judge(timeline), timeline.now, job.history);
}
