import { load } from 'js-yaml';
import { isIP } from 'node:net';
import { InputError, messageOf } from '../../support/input-error.js';
import type { Controller } from '../cluster.js';
import { followControllerStart } from '../relay/controller-start.js';
import { Relay, type RelaySettings } from '../relay/relay.js';
import type { HostAddress } from '../webhooks/webhook-server.js';
import { tool } from './tools.js';

const KUBECONFIG = '/etc/kubernetes/controller-manager.conf';
const MANIFEST = '/etc/kubernetes/manifests/kube-controller-manager.yaml';

interface ControllerKubeconfig {
  clusters: { cluster: { server: string } }[];
  users: { user: Record<string, string> }[];
}

interface Container {
  NetworkSettings?: { Networks?: Record<string, { Gateway?: string; IPAddress?: string }> };
}

// The kubelet starts a killed container again in about 3 s, but only once: after that, it waits longer each time.
const KILL = 'pkill -KILL -x kube-controller || true';
// A changed annotation makes it a new pod, which starts in about 20 s and has no such history.
// The kill comes too, because the kubelet would let the old one run its timers for a while yet.
const REPLACE = `set -e
sed -e '/^  annotations: {evictest/d' -e "s|^metadata:$|&\\n  annotations: {evictest/restart: '$1'}|" ${MANIFEST} >/etc/kubernetes/restart.yaml
mv /etc/kubernetes/restart.yaml ${MANIFEST}
${KILL}`;

/** The relay cannot be had on this machine. The cluster is untouched, and fit for scenarios without faults. */
export class NoRelayError extends Error {}

/** For a relay on loopback, which kind has among the names in the API server's certificate. */
export async function relaySettingsOf(engine: string, node: string, apiServer: URL): Promise<RelaySettings> {
  const read = (name: string) => tool(engine, ['exec', node, 'cat', `/etc/kubernetes/pki/${name}`]);
  const [cert, key, ca] = await Promise.all([read('apiserver.crt'), read('apiserver.key'), read('ca.crt')]);
  return {
    host: '127.0.0.1',
    serving: { cert, key },
    upstream: { host: apiServer.hostname, port: Number(apiServer.port), ca, servername: 'kubernetes' },
  };
}

/** Where this node, and no other, is to reach this machine: on the gateway of kind's network. */
export async function hostAddressFor(engine: string, node: string): Promise<HostAddress> {
  const [container] = JSON.parse(await tool(engine, ['inspect', node])) as Container[];
  const [network] = Object.values(container?.NetworkSettings?.Networks ?? {});
  const { Gateway: gateway = '', IPAddress: address = '' } = network ?? {};
  // With no address, a server would listen on all of them.
  if (!isIP(gateway)) throw new NoRelayError(`has nowhere to listen: ${engine} names no gateway for kind's network`);
  return { host: gateway, callers: [address] };
}

/**
 * Puts a relay between a kind cluster's controller manager and its API server. The relay listens on the gateway of
 * kind's network, and takes connections from the control-plane node only. Keys stay in memory.
 */
export async function wireRelay(
  engine: string,
  node: string,
  apiServer: URL,
  signal: AbortSignal,
): Promise<Omit<Controller, 'monitorsNodes'> & { unwire: () => Promise<void> }> {
  const inNode = (...command: string[]) => tool(engine, ['exec', node, ...command]);
  const [settings, conf] = await Promise.all([relaySettingsOf(engine, node, apiServer), inNode('cat', KUBECONFIG)]);
  const {
    clusters: [cluster],
    users: [user],
  } = load(conf) as ControllerKubeconfig;
  const pem = (field: string) => Buffer.from(user?.user[field] ?? '', 'base64').toString();
  const { host: gateway, callers } = await hostAddressFor(engine, node);

  const relay = await Relay.start({
    ...settings,
    host: gateway,
    callers,
    identity: { cert: pem('client-certificate-data'), key: pem('client-key-data') },
  }).catch((error: unknown) => {
    const { syscall, code = '' } = error as NodeJS.ErrnoException;
    if (syscall !== 'listen') throw error;
    throw new NoRelayError(
      `cannot listen on kind's gateway ${gateway} (${code}), as under Docker Desktop or a rootless engine`,
    );
  });

  let restarts = 0;
  const restart = async () => {
    restarts += 1;
    await inNode('sh', '-c', restarts % 2 === 1 ? KILL : REPLACE, 'sh', `${restarts}`);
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
    await rewrite(
      `s|^\\( *\\)server: ${cluster?.cluster.server ?? ''}$|\\1server: ${relay.url}\\n\\1tls-server-name: kubernetes|`,
    );
    await followControllerStart(relay, restart, { monitorsNodes: false, signal });
  } catch (error) {
    relay.close();
    signal.throwIfAborted();
    throw new InputError(
      `The controller manager did not connect through the fault relay at ${relay.url}: ${messageOf(error)}. Check that no firewall keeps kind's nodes from reaching the host.`,
    );
  }
  return { relay, restart, unwire: () => rewrite('').then(restart) };
}
