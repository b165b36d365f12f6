import type { PodHost } from '../cluster.js';
import { isFree } from '../free-port.js';
import { tool } from './tools.js';
import { hostAddressFor, relaySettingsOf } from './wire-relay.js';

const CONNECT = 'exec 3<>"/dev/tcp/$1/$2"';

/** Under Docker Desktop or a rootless engine there is none, as kind's gateway is not an address of this machine. */
export async function podHostOf(
  engine: string,
  controlPlane: string,
  workers: readonly string[],
  apiServer: URL,
): Promise<PodHost | undefined> {
  const gateway = await hostAddressFor(engine, controlPlane).catch(() => undefined);
  if (!gateway || !(await isFree(0, gateway.host))) return undefined;
  return {
    async relaySettings() {
      const settings = await relaySettingsOf(engine, controlPlane, apiServer);
      // A pod's connection to this machine comes from the address of its node.
      const addresses = await Promise.all([controlPlane, ...workers].map((node) => hostAddressFor(engine, node)));
      return { ...settings, host: gateway.host, callers: addresses.flatMap(({ callers = [] }) => callers) };
    },
    async sendSignal(node, containerId, name) {
      const id = containerId.replace(/^\w+:\/\//, '');
      await tool(engine, ['exec', node, 'ctr', '--namespace=k8s.io', 'tasks', 'kill', '--all', `--signal=${name}`, id]);
    },
    canConnect: (address, port) =>
      tool(engine, ['exec', controlPlane, 'timeout', '1', 'bash', '-c', CONNECT, 'bash', address, `${port}`]).then(
        () => true,
        () => false,
      ),
  };
}
