import { availableParallelism, devNull } from 'node:os';
import { join } from 'node:path';
import type { Cluster } from '../../cluster/cluster.js';
import { SimulatedDriver } from '../../cluster/devices/driver.js';
import { whyAbsent } from '../../cluster/operators/operator.js';
import { Operators } from '../../cluster/operators/operators.js';
import { RealNodes } from '../../cluster/real-nodes.js';
import { SimulatedNodes } from '../../cluster/simulated/simulated-nodes.js';
import { SimulatedVolumes } from '../../cluster/simulated/volumes.js';
import type { Result } from '../../history/results.js';
import { now, unlessAborted } from '../../support/clock.js';
import { Heartbeat } from '../../kube/undo/heartbeat.js';
import { markerOf, newRunId } from '../../kube/marks.js';
import { type Node, nodePath } from '../../kube/objects.js';
import { NeighbourBacklog } from '../../kube/recorder/neighbour-backlog.js';
import { Recorder } from '../../kube/recorder/recorder.js';
import { following } from '../../support/signals.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { isBackground } from '../../install/background.js';
import { Installation } from '../../install/operator/installation.js';
import { readSetup } from '../../install/setup.js';
import type { ControllerId } from '../../model/rules/deadlines/evictors.js';
import { mayDisturb } from '../../script/needs.js';
import type { Scenario } from '../../script/scenario.js';
import { attempt, type AttemptEnv, type Job, withoutRunning } from '../attempt/attempt.js';
import { canaryTaintsFor, deviceCanary, evictionCanary, imageOn, podCanary } from './canaries.js';
import { Gate } from '../scheduling/gate.js';
import { Pacer } from '../scheduling/pacer.js';
import { CleanupTracker, NotUndone, unfinishedError } from './cleanup-tracker.js';
import { operatorsFor, optionsFor } from './groups.js';
import { openCluster, type RunEnv } from './open-cluster.js';
import { Provisioner } from './provisioner.js';
import { unmetNeed } from './unmet-need.js';
import { startWatchdog } from './watchdog.js';

/** GitHub kills a job 10 s after it asks it to stop. This leaves time to write the reports. */
const UNDO_MS = 8500;
const TERMINATION_MS = 60_000;
const OUTAGE_MS = 180_000;
/** In a second. With more, the processors are never idle, and every eviction waits for them. */
const EVICTIONS_FOR_A_CORE = 4;

export interface TestClusterLimits {
  /** How many scenarios may be under way at once. */
  places?: number;
  evictionsPerSecond?: number;
}

/** A cluster made ready for scenarios: watched, with nodes to reserve, and a record of what to undo. */
export class TestCluster {
  readonly #recorder: Recorder;
  readonly #cleanup: CleanupTracker;
  readonly #attemptEnv: AttemptEnv;
  readonly #heartbeat?: Heartbeat;
  readonly #volumes?: SimulatedVolumes;
  readonly #gate: Gate;
  readonly #stop: AbortController;
  readonly #alive = new AbortController();
  #interruptedAt = Infinity;
  #deviceCanary?: Promise<unknown>;
  #recovery = { outages: 0, done: Promise.resolve() };

  private constructor(
    readonly cluster: Cluster,
    readonly operators: Operators,
    readonly run: string,
    readonly runEnv: RunEnv,
    limits: TestClusterLimits,
    mayKnowNames: boolean,
  ) {
    const { api, workers, throttled } = cluster;
    const { settings, folder, signal } = runEnv;
    const recorder = (this.#recorder = new Recorder(api));
    recorder.isBackground = (object) => isBackground(object, cluster.kind === 'kind');
    const backlog = (recorder.backlog = new NeighbourBacklog(api, recorder.nodes, {
      isOurs: (namespace) => cluster.kind !== 'existing' || namespace.startsWith(markerOf(run)),
      onBegin: () =>
        runEnv.say("The controller has a backlog of other people's pods. New attempts wait until it is over."),
      onGrowth: (from, pods) => recorder.stalled('backlog', from, pods),
    }));
    recorder.listeners.pods.add((pod, gone) => backlog.sawPod(pod, gone));
    const driver = cluster.devices && new SimulatedDriver(api, cluster.devices, run, cluster.kind === 'existing');
    const cleanup = (this.#cleanup = new CleanupTracker(cluster, run, driver));
    this.#stop = following(signal, cluster.failed, operators.failed, recorder.stopped);
    this.#gate = new Gate(limits.places ?? (throttled ? 32 : 80));
    const fail = (error: unknown) => this.fail(error);
    const heartbeat = (this.#heartbeat = cluster.disposable ? undefined : new Heartbeat(api, run, fail));
    if (!workers && cluster.kind !== 'existing') this.#volumes = new SimulatedVolumes(api, recorder, run, fail);
    const supply = workers
      ? new RealNodes(cluster, workers, recorder, run, this.signal)
      : new SimulatedNodes(cluster, recorder, run, fail, this.#volumes);
    // At its default rate limit a controller evicts under 7 pods a second, and it has other people's work too.
    const { evictionsPerSecond: rate } = limits;
    const sustained = rate ?? EVICTIONS_FOR_A_CORE * availableParallelism();
    const pacer = new Pacer(rate ?? (throttled ? 4 : 20), () => recorder.stalledAt, sustained);
    const provisioner = new Provisioner({
      cluster,
      run,
      supply,
      cleanup,
      pacer,
      heartbeat,
      mayKnowNames,
      untilOperatorsQuiet: () => operators.untilQuiet(this.signal),
      signal: this.signal,
      onUndoFailed: (error) => fail(new NotUndone(error)),
    });
    const allocate = (scenario: Scenario) => provisioner.allocate(scenario);
    const podDefaults = { image: settings.image ?? imageOn([]), imageIsForced: settings.image !== undefined };
    this.#attemptEnv = {
      cluster,
      operators,
      recorder,
      driver,
      untilDevicesEvict: () => this.#untilDevicesEvict(),
      idleControllers: new Set(),
      podDefaults,
      allocate,
      settings,
      folder,
      say: runEnv.say,
      signal: this.signal,
      fail,
    };
    signal.addEventListener('abort', this.#hurry);
  }

  /** `scenarios` are those that will run here, or stand for them: the cluster is wired and checked for their needs. */
  static async open(
    scenarios: readonly Scenario[],
    version: string,
    runEnv: RunEnv,
    limits: TestClusterLimits = {},
  ): Promise<TestCluster> {
    const run = newRunId();
    const { signal } = runEnv;
    // An interruption makes whatever was under way fail in its own words, which would only mislead.
    const rethrow = (error: unknown): never => {
      signal.throwIfAborted();
      throw error;
    };
    const options = optionsFor(scenarios, runEnv.settings);
    const setup = readSetup(options.setup);
    const wanted = operatorsFor(scenarios, runEnv.settings);
    const installation = new Installation(
      wanted.filter((one) => !whyAbsent(one, runEnv.settings.cluster)),
      setup,
    );
    const opening = openCluster(scenarios, version, run, runEnv).catch(rethrow);
    const cluster = await unlessAborted(opening, signal).catch((error: unknown) => {
      if (signal.aborted) runEnv.afterReports(opening.then((unused) => unused.stop()));
      throw error;
    });
    const flags = options.apiServerFlags?.filter((flag) => !/^--default-[a-z-]+-toleration-seconds=/.test(flag)) ?? [];
    const mayKnowNames = setup.length + wanted.length + flags.length > 0;
    const testCluster = new TestCluster(cluster, new Operators(wanted, cluster), run, runEnv, limits, mayKnowNames);
    try {
      await testCluster.#prepare(scenarios, installation);
      await testCluster.#testTaintController(scenarios);
      await testCluster.#startOperators(scenarios, installation);
      return testCluster;
    } catch (error) {
      await testCluster.close(true);
      return rethrow(error);
    }
  }

  /** Fires, with the reason, when no more can be done here. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  fail(error: unknown): void {
    this.#stop.abort(error);
  }

  /**
   * One attempt, when its turn comes. It rejects only if the cluster stopped before the attempt could begin. If an
   * operator stopped it, the result is an `error`.
   */
  async attempt(job: Job): Promise<Result> {
    if (!this.#canRun(job.scenario)) return attempt(this.#attemptEnv, job);
    return this.#attemptInTurn(job).catch((error: unknown) => {
      if (error !== this.operators.failed.reason) throw error;
      return withoutRunning(this.#attemptEnv, job, { outcome: 'error', reason: messageOf(error) });
    });
  }

  /** Has the cluster to itself, for attempts that go together. It rejects if the cluster stopped before they could begin. */
  alone(work: (attemptNow: (job: Job) => Promise<Result>) => Promise<void>): Promise<void> {
    return this.#inTurn(true, () => work((job) => attempt(this.#attemptEnv, job)));
  }

  /** A held or refused call can keep an operator from the work of every other scenario. */
  runsAlone({ scenario, together }: Pick<Job, 'scenario' | 'together'>): boolean {
    const [{ kind, workers }, { needs, isAloneOnRealNodes }] = [this.cluster, scenario];
    if (needs.alone || (isAloneOnRealNodes && workers && kind !== 'existing')) return true;
    return (
      !together && (this.#meetsAnyOperator(scenario) || mayDisturb(needs).some((name) => this.operators.get(name)))
    );
  }

  /** An operator with no `evicts` may count every node and put its pods on any, so a user's file must have it to itself. */
  #meetsAnyOperator({ file, isUsersCode }: Scenario): boolean {
    const isUnknown = this.operators.recorded.some(({ evicts }) => evicts.length === 0);
    return isUnknown && this.cluster.kind !== 'existing' && !!(file ?? isUsersCode);
  }

  #canRun({ needs }: Scenario): boolean {
    return unmetNeed(needs, this.cluster, this.operators) === undefined;
  }

  #attemptInTurn(job: Job): Promise<Result> {
    const [{ scenario }, alone] = [job, this.runsAlone(job)];
    const changes = {
      needs: { ...scenario.needs, alone },
      ...(alone && this.#meetsAnyOperator(scenario) && { hasOperatorPods: true }),
    };
    return this.#inTurn(alone, () => attempt(this.#attemptEnv, { ...job, scenario: { ...scenario, ...changes } }));
  }

  async #inTurn<T>(alone: boolean, work: () => Promise<T>): Promise<T> {
    const leave = await this.#gate.enter(alone, this.signal);
    try {
      await this.#recovered();
      await this.operators.recover();
      await this.#recorder.backlog?.untilOver(this.signal);
      return await work();
    } finally {
      leave();
    }
  }

  /** Undoes everything, and stops a cluster that is ours. Throws if anything is left. */
  async close(saveLogs: boolean): Promise<void> {
    const {
      cluster,
      runEnv: { folder, settings, say, status, signal },
    } = this;
    const errors: unknown[] = [];
    if (saveLogs && cluster.saveLogs && !signal.aborted) {
      const logs = join(folder, 'logs', `${cluster.kind}-${cluster.api.version}-${this.run}`);
      await cluster
        .saveLogs(logs)
        .catch((error: unknown) => say(`The cluster's logs could not be saved: ${messageOf(error)}`));
    }
    this.fail(new InputError('The run has ended.'));
    if (!cluster.disposable) {
      status('Undoing the changes to the cluster');
      const patientUntil = now() + TERMINATION_MS;
      const { unfinished, lingering } = await this.#cleanup.sweep(() =>
        Math.min(patientUntil, this.#interruptedAt + UNDO_MS - 300),
      );
      if (unfinished.length > 0)
        errors.push(unfinishedError(unfinished, { kubeconfig: cluster.kubeconfig, context: settings.context }));
      if (lingering.length > 0)
        say(`Still terminating, which the cluster will finish: namespaces ${lingering.join(', ')}.`);
    }
    await this.operators.stop();
    this.#alive.abort();
    this.#recorder.stop();
    signal.removeEventListener('abort', this.#hurry);
    // Deleting a kind cluster can take longer than a CI system waits after its signal.
    const stopping = cluster.stop();
    await unlessAborted(stopping, signal).catch((error: unknown) =>
      signal.aborted ? this.runEnv.afterReports(stopping) : errors.push(error),
    );
    if (errors.length > 0) throw new InputError(errors.map(messageOf).join('\n'));
  }

  readonly #hurry = () => {
    this.#interruptedAt = now();
    this.cluster.api.giveUpIn(this.cluster.disposable ? 0 : UNDO_MS);
  };

  async #prepare(scenarios: readonly Scenario[], installation: Installation): Promise<void> {
    const { api, workers } = this.cluster;
    this.signal.throwIfAborted();
    await this.#heartbeat?.start(this.#alive.signal);
    if (scenarios.some(({ isUsersCode }) => isUsersCode))
      startWatchdog(this.cluster, this.run, this.runEnv.settings, this.#alive.signal);
    if (!installation.isEmpty) {
      this.runEnv.status('Applying the setup');
      await installation.begin({ ...this.cluster, signal: this.signal, say: this.runEnv.say });
    }
    await this.#recorder.start();
    const { driver } = this.#attemptEnv;
    if (driver) {
      await driver.start(this.signal);
      await this.#recorder.watchDevices();
      await this.#untilDevicesEvict();
    }
    await this.#volumes?.start(optionsFor(scenarios, this.runEnv.settings).controllerManagerFlags);
    if (!workers || !scenarios.some((scenario) => this.#canRun(scenario))) return;

    const { podDefaults } = this.#attemptEnv;
    if (!podDefaults.imageIsForced)
      podDefaults.image = imageOn(await Promise.all(workers.map((name) => api.get<Node>(nodePath(name)))));
    this.runEnv.status('Checking that a pod can start');
    const { verdict, reason } = await this.attempt({ scenario: podCanary(podDefaults), history: devNull });
    this.signal.throwIfAborted();
    if (verdict === 'error') throw new InputError(reason ?? '');
  }

  async #testTaintController(scenarios: readonly Scenario[]): Promise<void> {
    for (const taint of canaryTaintsFor(scenarios.filter((scenario) => this.#canRun(scenario)))) {
      const scenario = evictionCanary(this.#noting('node-taint-controller'), { taint });
      if ((await this.attempt({ scenario, history: devNull })).verdict === 'skipped') return;
    }
  }

  #noting(controller: ControllerId): (hasEvicted: boolean) => void {
    return (hasEvicted) => void this.#attemptEnv.idleControllers[hasEvicted ? 'delete' : 'add'](controller);
  }

  /** The histories of a hunt that share a restart also share the test pod. */
  #untilDevicesEvict(): Promise<unknown> {
    const job = { scenario: deviceCanary(this.#noting('device-taint-controller')), history: devNull };
    return (this.#deviceCanary ??= attempt(this.#attemptEnv, job).finally(() => (this.#deviceCanary = undefined)));
  }

  async #startOperators(scenarios: readonly Scenario[], installation: Installation): Promise<void> {
    const { cluster, operators, run, runEnv, signal } = this;
    if (!scenarios.some((scenario) => this.#canRun(scenario))) return;
    const label = `${cluster.api.version}-${run}`;
    const onHeldUp = (from: number) => this.#recorder.stalled('operator', from);
    const { folder, say, status } = runEnv;
    await operators.start({ folder, label, signal, onHeldUp, say }, status, installation);
    if (!operators.failed.aborted) await installation.finish({ ...cluster, signal, say });
  }

  /** Holds scenarios back from an outage until the controller is seen to work again. */
  async #recovered(): Promise<void> {
    const recorder = this.#recorder;
    while (this.#recovery.outages < recorder.outages) {
      const done = this.#recovery.done.then(async () => {
        const deadline = now() + OUTAGE_MS;
        this.runEnv.say('The API server was away. Waiting until it, and the controller, are back at work.');
        if (
          await recorder.changes.until(
            () => recorder.isLive,
            this.signal,
            () => deadline,
          )
        )
          await attempt(this.#attemptEnv, {
            scenario: evictionCanary(this.#noting('node-taint-controller'), { isAfterOutage: true }),
            history: devNull,
          });
        else
          this.fail(
            new InputError(
              `The API server at ${this.cluster.api.server} has been unreachable for ${OUTAGE_MS / 1000} s.`,
            ),
          );
      });
      this.#recovery = { outages: recorder.outages, done };
      await unlessAborted(done, this.signal);
    }
    await unlessAborted(this.#recovery.done, this.signal);
  }
}
