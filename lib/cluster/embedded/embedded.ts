import { once } from 'node:events';
import { access, readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Api } from '../../kube/client/api.js';
import { following } from '../../support/signals.js';
import { InputError } from '../../support/input-error.js';
import type { Cluster, Startup } from '../cluster.js';
import { heartbeatFor, limitsTheRate, monitorsNodes } from '../flags/consequences.js';
import { withOwnKubeconfig } from '../flags/scheduler-config.js';
import { freePort } from '../free-port.js';
import { untilReady } from '../readiness.js';
import { Relay } from '../relay/relay.js';
import { saveLog } from '../save-log.js';
import { WebhookServer } from '../webhooks/webhook-server.js';
import { WorkFolder } from '../work-folder.js';
import type { findBinaries } from './binaries/find.js';
import { askVersion } from './binaries/programs.js';
import {
  apiServerFlags,
  controllerFlags,
  ETCD_SOCKETS,
  etcdFlags,
  QUICK_HEARTBEAT_MS,
  schedulerFlags,
} from './flags.js';
import { createIdentities } from './identities.js';
import { Programs } from './programs.js';

export interface EmbeddedSettings {
  binaries: Awaited<ReturnType<typeof findBinaries>>;
  keep?: boolean;
  /** Leave the controller's rate limit and node monitoring at their defaults, as on a user's cluster. */
  throttled?: boolean;
}

const CONTROLLER = 'kube-controller-manager';
const LOG_BYTES = 4 * 2 ** 20;

/** Real etcd, kube-apiserver, kube-controller-manager and kube-scheduler. Only the API server has a port, on loopback. */
export async function startEmbedded(settings: EmbeddedSettings, startup: Startup): Promise<Cluster> {
  try {
    return await startOnce(settings, startup);
  } catch (error) {
    // Another run can take a port between our choosing it and our program's binding it.
    if (error instanceof InputError && error.message.includes('address already in use'))
      return startOnce(settings, startup);
    throw error;
  }
}

async function startOnce(
  { binaries, keep, throttled = false }: EmbeddedSettings,
  { run, wiring, say, ...startup }: Startup,
): Promise<Cluster> {
  const folder = await WorkFolder.create(run);
  const programs = new Programs(folder.path);
  const signal = following(startup.signal, programs.failed).signal;
  let api: Api | undefined;
  let relay: Relay | undefined;
  let webhookServer: WebhookServer | undefined;
  const stop = async () => {
    api?.close();
    webhookServer?.close();
    await programs.kill(...programs.names.toReversed());
    relay?.close();
    if (!keep) return folder.remove();
    await folder.keep();
    say(`Kept the control plane's files in ${folder.path}`);
  };

  try {
    const port = await freePort();
    const etcdVersion = /etcd Version: (\d+\.\d+\.\d+)/.exec(
      await askVersion(binaries.etcd, signal).catch(() => ''),
    )?.[1];
    const layout = { version: binaries.version, etcdVersion, folder: folder.path, port };
    const server = `https://127.0.0.1:${port}`;
    programs.start('etcd', binaries.etcd, etcdFlags(layout));
    const writeKubeconfig = await createIdentities(folder);
    await untilReady('etcd', 30, signal, () => access(join(folder.path, ETCD_SOCKETS.client)), 10);

    programs.start('kube-apiserver', binaries.apiServer, apiServerFlags(layout, wiring));
    // Loading it takes most of a second, which can overlap with the server's start.
    await import('@kubernetes/client-node');
    await untilReady('kube-apiserver', 90, signal, () => accepts(port));
    const kubeconfig = await writeKubeconfig('admin', server);
    const admin = (api = await untilReady('kube-apiserver', 60, signal, () => Api.connect({ kubeconfig })));
    await untilReady('kube-apiserver', 90, signal, () =>
      admin.transport.exchange({ method: 'GET', path: '/readyz', timeoutMs: 5000 }),
    );

    const relaySettings = async () => {
      const [cert = '', key = ''] = await Promise.all(
        ['crt', 'key'].map((end) => readFile(join(folder.path, `apiserver.${end}`), 'utf8')),
      );
      return { host: '127.0.0.1', serving: { cert, key }, upstream: { host: '127.0.0.1', port, ca: cert } };
    };
    if (wiring.relay) relay = await Relay.start(await relaySettings());
    await writeKubeconfig('controller', relay?.url ?? server);
    const ofScheduler = await withOwnKubeconfig(
      schedulerFlags(layout, wiring),
      await writeKubeconfig('scheduler', server),
      folder,
    );
    const startController = () =>
      programs.start(CONTROLLER, binaries.controllerManager, controllerFlags(layout, wiring, throttled));
    startController();
    programs.start('kube-scheduler', binaries.scheduler, ofScheduler);
    // The controllers all begin together, and the first thing that one of them does is to make this account.
    await untilReady(CONTROLLER, 90, signal, () =>
      admin.get('/api/v1/namespaces/default/serviceaccounts/default', { patienceMs: 0 }),
    );

    const findAddress = () => Promise.resolve({ host: '127.0.0.1' });
    webhookServer = new WebhookServer(kubeconfig, findAddress);
    return {
      kind: 'embedded',
      api: admin,
      kubeconfig,
      disposable: true,
      evictBystanders: true,
      throttled: throttled || limitsTheRate(wiring),
      heartbeatMs: heartbeatFor(wiring, wiring.quickNodeFailure ? QUICK_HEARTBEAT_MS : undefined),
      controller: relay && {
        relay,
        restart: () => programs.kill(CONTROLLER).then(startController),
        monitorsNodes: monitorsNodes(wiring),
      },
      operatorHost: { folder, relaySettings, findAddress },
      webhookServer,
      failed: programs.failed,
      controllerLog: () => programs.tail(CONTROLLER, LOG_BYTES),
      saveLogs: async (destination) => {
        for (const name of programs.names) await saveLog(programs.logOf(name), join(destination, `${name}.log`));
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function accepts(port: number): Promise<void> {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect').finally(() => socket.destroy());
}
