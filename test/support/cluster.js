import { withDeviceGates } from '#lib/cluster/devices/gates.js';
import { findBinaries } from '#lib/cluster/embedded/binaries/find.js';
import { startEmbedded } from '#lib/cluster/embedded/embedded.js';
import { SimulatedKubelet } from '#lib/cluster/simulated/kubelet.js';
import { NodeResources } from '#lib/cluster/simulated/node-resources.js';
import { newRunId } from '#lib/kube/marks.js';
import { Recorder } from '#lib/kube/recorder/recorder.js';
import { until } from './cli.js';
import { inTurn } from './turns.js';

const TTL = 'node.alpha.kubernetes.io/ttl';

/**
 * A real control plane that the harness under test did not start. Its nodes have simulated kubelets that run in
 * this process. `throttled` leaves the controller's flags at their defaults, and `binaries` is as --binaries.
 * `restartable` gives it `restartController`, and `devices` turns on device taints.
 */
export async function startCluster({
  version = '1.34.3',
  nodes = 0,
  throttled = false,
  restartable = false,
  devices = false,
  binaries,
  apiServerFlags = [],
} = {}) {
  const { signal } = new AbortController();
  const programs = await findBinaries({ version, folder: binaries, signal, onProgress() {} });
  const wiring = withDeviceGates({ relay: restartable, quickNodeFailure: false, devices, apiServerFlags }, version);
  const cluster = await inTurn(() =>
    startEmbedded({ binaries: programs, throttled }, { run: newRunId(), wiring, signal, say() {} }),
  );
  const { api, kubeconfig } = cluster;
  const kubelets = new Map();
  const recorder = new Recorder(api);
  recorder.onPod = (pod, gone) => kubelets.get(pod.spec.nodeName)?.sawPod(pod, gone);
  await recorder.start();

  /** Resolves with its kubelet, once the controller has accepted the node. */
  async function addNode(name, { labels = {}, taints = [] } = {}) {
    const kubelet = new SimulatedKubelet(api, name, new NodeResources(api.version), () => {});
    kubelets.set(name, kubelet);
    const manifest = { metadata: { name, labels }, spec: { taints }, status: kubelet.resources.status(true) };
    const { metadata } = await api.create('/api/v1/nodes', manifest);
    if (throttled) await kubelet.startHeartbeat(metadata.uid, 10_000);
    await until(() => recorder.nodes.get(name)?.state.taints.length === taints.length);
    // The TTL controller annotates each new node. That must not look like a change by the run under test.
    await until(async () => (await api.get(`/api/v1/nodes/${name}`)).metadata.annotations?.[TTL]);
    return kubelet;
  }

  const workers = Array.from({ length: nodes }, (_, index) => `worker-${index + 1}`);
  await Promise.all(workers.map((name) => addNode(name, { labels: { pool: 'qa' } })));

  return {
    api,
    kubeconfig,
    workers,
    kubelets,
    addNode,
    restartController: cluster.controller?.restart,
    relaySettings: cluster.operatorHost.relaySettings,
    /** The flags that consent to all its workers. */
    flags: ['--cluster', 'existing', '--kubeconfig', kubeconfig, '--node-selector', 'pool=qa'],

    /** Someone else's pod, in the default namespace unless said. */
    addPod(name, spec = {}, { namespace = 'default', ...metadata } = {}) {
      const whole = {
        containers: [{ name: 'main', image: 'example.invalid/idle:1' }],
        automountServiceAccountToken: false,
        ...spec,
      };
      return api.create(`/api/v1/namespaces/${namespace}/pods`, { metadata: { name, ...metadata }, spec: whole });
    },

    /** All that a run must leave as it found it. */
    async snapshot() {
      const [{ items: all }, namespaces] = await Promise.all([
        api.list('/api/v1/nodes'),
        api.list('/api/v1/namespaces'),
      ]);
      return {
        nodes: all.map(({ metadata: { name, labels, annotations }, spec }) => ({ name, labels, annotations, spec })),
        namespaces: namespaces.items.map(({ metadata }) => metadata.name),
      };
    },

    async stop() {
      for (const kubelet of kubelets.values()) kubelet.stop();
      recorder.stop();
      await cluster.stop();
    },
  };
}
