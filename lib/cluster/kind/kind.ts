import { mkdtemp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Api } from '../../kube/client/api.js';
import { type Node, NODES, type Pod, podsPath, stateOfNode } from '../../kube/objects.js';
import type { NodeHealth } from '../../model/history/entry.js';
import { isNodeConditionKey } from '../../model/kubernetes/taint.js';
import { following } from '../../support/signals.js';
import type { Cluster, Startup } from '../cluster.js';
import { monitorsNodes, USUAL_HEARTBEAT_MS } from '../flags/consequences.js';
import { optionsSetIn } from '../flags/options.js';
import { withOwnKubeconfig } from '../flags/scheduler-config.js';
import { untilReady } from '../readiness.js';
import { saveLog } from '../save-log.js';
import { WebhookServer } from '../webhooks/webhook-server.js';
import { WorkFolder } from '../work-folder.js';
import { heartbeatOnKind, kindConfig } from './config.js';
import { untilCrashLoop } from './crash-loop.js';
import { checkImages, loadImages } from './images.js';
import { podHostOf } from './pod-host.js';
import { preflight, versionOfImage } from './preflight.js';
import { sizingOf } from './sizing.js';
import { deleteHalfMadeCluster, deleteKindCluster, tool } from './tools.js';
import { hostAddressFor, NoRelayError, relaySettingsOf, wireRelay } from './wire-relay.js';

export interface KindSettings {
  nodeImage: string;
  /** Taken to be the image's, unless its tag says otherwise. */
  version: string;
  workers: number;
  /** Of the container engine, to be loaded into every node. */
  images?: readonly string[];
  keep: boolean;
  simulatedNodes: boolean;
  /** Where the logs go if the cluster does not come up. */
  logsFolder: string;
}

const SCHEDULER_KUBECONFIG = '/etc/kubernetes/scheduler.conf';
/** What a report gets of kind's export. The rest has the output of the user's containers, and the nodes' environment. */
const OF_KUBERNETES =
  /^kind-version\.txt$|^[^/]+\/((kubelet|containerd|serial)\.log|containers\/(etcd|kube)-[^/_]+_kube-system_[^/]+\.log)$/;

/** A kind cluster of the run's own, with its own kubeconfig. */
export async function startKind(
  { nodeImage, version, workers: count, images = [], keep, simulatedNodes, logsFolder }: KindSettings,
  { run, wiring, signal, say }: Startup,
): Promise<Cluster> {
  const engine = await preflight(nodeImage, { signal, say });
  await checkImages(engine, images, signal);
  const env = { KIND_EXPERIMENTAL_PROVIDER: engine };
  const name = `evictest-${run}`;
  const controlPlane = `${name}-control-plane`;
  const folder = await WorkFolder.create(run, { kindCluster: name, engine });
  const kubeconfig = join(folder.path, 'kubeconfig');
  const health = new Map<string, NodeHealth>();
  const findAddress = () => hostAddressFor(engine, controlPlane);
  const webhookServer = new WebhookServer(kubeconfig, findAddress);
  let api: Api | undefined;
  let controller: Awaited<ReturnType<typeof wireRelay>> | undefined;

  const saveLogs = async (destination: string) => {
    const exported = await mkdtemp(join(folder.path, 'logs-'));
    await tool('kind', ['export', 'logs', '--name', name, exported], { signal, seconds: 120, env });
    for (const file of await readdir(exported, { recursive: true }))
      if (OF_KUBERNETES.test(file)) await saveLog(join(exported, file), join(destination, file));
  };
  const setHealth = async (node: string, wanted: NodeHealth) => {
    const current = health.get(node) ?? 'healthy';
    if (wanted === current) return;
    health.set(node, wanted);
    if (current === 'silent') await tool(engine, ['unpause', node]);
    // A kubelet whose runtime is down reports that it is not ready.
    await tool(
      engine,
      wanted === 'silent'
        ? ['pause', node]
        : ['exec', node, 'systemctl', wanted === 'healthy' ? 'start' : 'stop', 'containerd'],
    );
  };
  const stop = async (keeping: boolean) => {
    api?.close();
    webhookServer.close();
    try {
      // A paused container cannot be removed.
      for (const node of health.keys()) await setHealth(node, 'healthy').catch(() => undefined);
      if (keeping) await controller?.unwire();
    } finally {
      controller?.relay.close();
    }
    if (keeping) {
      await folder.keep();
      say(`Kept the kind cluster ${name}. Its kubeconfig is ${kubeconfig}. To remove it: evictest cleanup --kept`);
    } else {
      await deleteKindCluster(name, kubeconfig, engine);
      await folder.remove();
    }
  };

  const starting = following(signal);

  try {
    say(`Creating the kind cluster ${name} from ${nodeImage}`);
    const schedulerFlags = await withOwnKubeconfig(wiring.schedulerFlags ?? [], SCHEDULER_KUBECONFIG, folder);
    const config = await folder.write(
      'kind.json',
      kindConfig({ ...wiring, schedulerFlags }, count, versionOfImage(nodeImage) ?? version),
    );
    if (optionsSetIn(wiring).length > 0)
      untilCrashLoop(engine, controlPlane, starting.signal).catch((error: unknown) => starting.abort(error));
    await tool(
      'kind',
      [
        'create',
        'cluster',
        '--retain',
        '--name',
        name,
        '--image',
        nodeImage,
        '--config',
        config,
        '--kubeconfig',
        kubeconfig,
      ],
      { signal: starting.signal, seconds: 600, env },
    );
    const admin = (api = await Api.connect({ kubeconfig }));
    const workers = await untilReady(
      'The kind cluster',
      180,
      starting.signal,
      () => readyWorkers(admin, controlPlane, count),
      250,
    );
    // From here on, the controller manager is restarted on purpose.
    starting.abort();
    await loadImages({ engine, cluster: name, folder: folder.path }, images, { signal, say });
    let whyNoRelay: string | undefined;
    if (wiring.relay) {
      say('Putting the fault relay in front of the controller manager');
      controller = await wireRelay(engine, controlPlane, new URL(admin.server), signal).catch((error: unknown) => {
        if (!(error instanceof NoRelayError)) throw error;
        whyNoRelay = error.message;
        say(
          `Scenarios with faults are skipped, because the fault relay ${whyNoRelay}. They need Linux: use --cluster embedded there, or a container engine that runs as root.`,
        );
        return undefined;
      });
    }
    const log = `${podsPath('kube-system', `kube-controller-manager-${controlPlane}`)}/log?tailLines=5000`;
    return {
      kind: 'kind',
      api: admin,
      kubeconfig,
      workers: simulatedNodes ? undefined : workers,
      disposable: !keep,
      evictBystanders: true,
      throttled: true,
      heartbeatMs: heartbeatOnKind(wiring) ?? USUAL_HEARTBEAT_MS,
      controller: controller && { ...controller, monitorsNodes: monitorsNodes(wiring) },
      whyNoRelay,
      operatorHost: {
        folder,
        findAddress,
        relaySettings: () => relaySettingsOf(engine, controlPlane, new URL(admin.server)),
        pods: await podHostOf(engine, controlPlane, workers, new URL(admin.server)),
      },
      webhookServer,
      setHealth,
      sizing: simulatedNodes ? undefined : await sizingOf(engine, admin, workers, signal),
      failed: new AbortController().signal,
      controllerLog: async () => (await admin.transport.exchange({ method: 'GET', path: log, timeoutMs: 5000 })).body,
      saveLogs,
      stop: () => stop(keep),
    };
  } catch (error) {
    starting.abort();
    if (!signal.aborted) await saveLogs(logsFolder).catch(() => undefined);
    if (!api) await deleteHalfMadeCluster(name, kubeconfig, engine);
    await stop(false);
    throw error;
  }
}

/** `kind create` returns before the workers can take pods. */
async function readyWorkers(api: Api, controlPlane: string, count: number): Promise<string[]> {
  const nodes = (await api.list<Node>(NODES)).items.map(stateOfNode);
  const waiting = nodes.find(
    ({ ready, taints }) => ready !== 'True' || taints.some(({ key }) => isNodeConditionKey(key)),
  );
  if (waiting || nodes.length <= count) throw new Error(`${waiting?.node ?? 'a worker'} is not Ready`);
  const { items } = await api.list<Pod>(podsPath('kube-system'));
  const starting = items.find(({ spec, status }) => spec?.hostNetwork && status?.phase !== 'Running');
  if (starting) throw new Error(`pod ${starting.metadata.name} is not Running`);
  return nodes.map(({ node }) => node).filter((node) => node !== controlPlane);
}
