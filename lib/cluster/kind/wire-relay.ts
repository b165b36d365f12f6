import { load } from 'js-yaml';
import { InputError, messageOf } from '../../support/input-error.js';
import type { Controller } from '../cluster.js';
import { Relay } from '../relay/relay.js';
import { tool } from './tools.js';

const KUBECONFIG = '/etc/kubernetes/controller-manager.conf';
const MANIFEST = '/etc/kubernetes/manifests/kube-controller-manager.yaml';

interface ControllerKubeconfig {
  clusters: { cluster: { server: string } }[];
  users: { user: Record<string, string> }[];
}

// A changed annotation makes it a new pod to the kubelet, which then starts it without a crash back-off.
// The kill comes too, because the kubelet would let the old one run its timers for a while yet.
const RESTART = `set -e
sed -e '/^  annotations: {evictest/d' -e "s|^metadata:$|&\\n  annotations: {evictest/restart: '$1'}|" ${MANIFEST} >/etc/kubernetes/restart.yaml
mv /etc/kubernetes/restart.yaml ${MANIFEST}
pkill -KILL -x kube-controller || true`;

/**
 * Puts a relay between a kind cluster's controller manager and its API server. The relay listens on the gateway of
 * kind's network, and takes connections from the control-plane node only. Keys stay in memory.
 */
export async function wireRelay(
  node: string,
  apiServer: URL,
  signal: AbortSignal,
): Promise<Controller & { unwire: () => Promise<void> }> {
  const inNode = (...command: string[]) => tool('docker', ['exec', node, ...command]);
  const read = (name: string) => inNode('cat', `/etc/kubernetes/${name}`);
  const [cert, key, ca, conf] = await Promise.all([
    read('pki/apiserver.crt'),
    read('pki/apiserver.key'),
    read('pki/ca.crt'),
    read('controller-manager.conf'),
  ]);
  const {
    clusters: [cluster],
    users: [user],
  } = load(conf) as ControllerKubeconfig;
  const pem = (field: string) => Buffer.from(user?.user[field] ?? '', 'base64').toString();
  const network = await tool('docker', [
    'inspect',
    '--format',
    '{{range .NetworkSettings.Networks}}{{.Gateway}} {{.IPAddress}}{{end}}',
    node,
  ]);
  const [gateway = '', address = ''] = network.split(' ');

  const relay = await Relay.start({
    host: gateway,
    callers: [address],
    serving: { cert, key },
    identity: { cert: pem('client-certificate-data'), key: pem('client-key-data') },
    upstream: { host: apiServer.hostname, port: Number(apiServer.port), ca, servername: 'kubernetes' },
  }).catch((error: unknown) => {
    throw new InputError(
      `The fault relay cannot listen on kind's gateway ${gateway}: ${messageOf(error)}. It needs a Docker engine on this host, not in a virtual machine. Use --cluster embedded for scenarios with faults.`,
    );
  });

  let restarts = 0;
  const restart = async () => {
    await inNode('sh', '-c', RESTART, 'sh', `${(restarts += 1)}`);
  };
  // Written in place, because the file itself is mounted into the pod.
  const rewrite = (edit: string) =>
    inNode(
      'sh',
      '-c',
      `cp -n ${KUBECONFIG} ${KUBECONFIG}.direct; sed -e "$1" ${KUBECONFIG}.direct >${KUBECONFIG}`,
      'sh',
      edit,
    );
  try {
    const connected = relay.expectNewWatches();
    await rewrite(
      `s|^\\( *\\)server: ${cluster?.cluster.server ?? ''}$|\\1server: ${relay.url}\\n\\1tls-server-name: kubernetes|`,
    );
    await restart();
    await connected(signal);
  } catch (error) {
    relay.close();
    signal.throwIfAborted();
    throw new InputError(
      `The controller manager did not connect through the fault relay at ${relay.url}: ${messageOf(error)}. Check that no firewall keeps kind's nodes from reaching the host.`,
    );
  }
  return { relay, restart, unwire: () => rewrite('').then(restart) };
}
