import { join } from 'node:path';
import type { Cluster, Startup } from '../../cluster/cluster.js';
import { withDeviceGates } from '../../cluster/devices/gates.js';
import { deviceSupportOf } from '../../cluster/devices/support.js';
import { startEmbedded } from '../../cluster/embedded/embedded.js';
import { openExisting } from '../../cluster/existing/existing.js';
import { optionsSetIn } from '../../cluster/flags/options.js';
import { startKind } from '../../cluster/kind/kind.js';
import { versionOfImage } from '../../cluster/kind/preflight.js';
import { chooseWorkers, thisMachine } from '../../cluster/kind/workers.js';
import { ANY_TAINT } from '../../kube/bystanders.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import { atLeast } from '../../model/kubernetes/version.js';
import type { Scenario } from '../../script/scenario.js';
import type { Settings } from '../../settings/settings.js';
import { wiringFor } from './groups.js';
import { binariesOf } from './releases.js';

export interface RunEnv {
  settings: Settings;
  /** The scenarios only stand for many more, as in a hunt. */
  endless?: boolean;
  /** The run's output folder. */
  folder: string;
  /** Fires, with an `Interrupted`, on a signal. */
  signal: AbortSignal;
  say: (message: string) => void;
  /** Progress that the next message replaces. */
  status: (message: string) => void;
  /** Takes slow clean-up that is under way. The reports do not wait for it, but the end of the process does. */
  afterReports: (work: Promise<unknown>) => void;
}

function defaultWorkers(scenarios: readonly Scenario[], { settings, endless, say }: RunEnv): number {
  const atOnce = scenarios.reduce((sum, { needs }) => sum + (needs.nodes ?? 1), 0) * settings.repeat;
  const { workers, reason } = chooseWorkers(thisMachine(), settings.simulatedNodes ? 0 : endless ? Infinity : atOnce);
  say(`Using ${workers} workers, because ${reason}. Choose another number with --workers.`);
  return workers;
}

export async function openCluster(
  scenarios: readonly Scenario[],
  version: string,
  run: string,
  runEnv: RunEnv,
): Promise<Cluster> {
  const cluster = await startOrConnect(scenarios, version, run, runEnv);
  if (!scenarios.some(({ needs }) => needs.devices)) return cluster;
  try {
    return Object.assign(cluster, await deviceSupportOf(cluster, run));
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

async function startOrConnect(
  scenarios: readonly Scenario[],
  version: string,
  run: string,
  runEnv: RunEnv,
): Promise<Cluster> {
  const { settings, folder, signal, say, status } = runEnv;
  const startupOn = (release: string, wanted: readonly Scenario[]): Startup => {
    // A scenario that is skipped for its version may ask for a feature gate with which this release would not start.
    const runnable = wanted.filter(({ needs: { minVersion = release } }) => atLeast(release, minVersion));
    return { run, wiring: withDeviceGates(wiringFor(runnable, settings), release), signal, say };
  };

  if (settings.cluster === 'embedded') {
    const binaries = await binariesOf(version, runEnv);
    status(`Starting Kubernetes ${binaries.version}`);
    return startEmbedded({ binaries, keep: settings.keep }, startupOn(binaries.version, scenarios));
  }
  if (settings.cluster === 'kind') {
    const { nodeImage = `kindest/node:v${version}`, images, keep, simulatedNodes } = settings;
    const workers = settings.workers ?? defaultWorkers(scenarios, runEnv);
    const fitting = scenarios.filter(
      ({ needs }) => simulatedNodes || (!needs.devices && (needs.nodes ?? 1) <= workers),
    );
    return startKind(
      {
        nodeImage,
        version,
        workers,
        images,
        keep,
        simulatedNodes,
        logsFolder: join(folder, 'logs', `kind-${version}`),
      },
      startupOn(versionOfImage(nodeImage) ?? version, fitting),
    );
  }
  const runnable = scenarios.filter(
    ({ needs }) => !needs.faults && !needs.nodeFailure && !needs.devices && optionsSetIn(needs).length === 0,
  );
  return openExisting(
    {
      ...settings,
      kubeconfig: settings.kubeconfig ?? '',
      taints: runnable.flatMap(({ needs }) => needs.taints?.map((taint) => parseTaint(taint)) ?? ANY_TAINT),
      timers: settings.operators.flatMap(({ evicts }) => evicts),
      nodesNeeded: Math.max(1, ...runnable.map(({ needs }) => needs.nodes ?? 1)),
      workloads: runnable.some(({ needs }) => needs.workloads),
      drains: runnable.some(({ needs }) => needs.drains),
    },
    { run, wiring: wiringFor(scenarios, settings), signal, say },
  );
}
