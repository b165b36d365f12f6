import { load } from 'js-yaml';
import type { Api } from '../../kube/client/api.js';
import { type Node, nodePath, type Pod, PODS, stateOfNode } from '../../kube/objects.js';
import { amountsOf, placementOf } from '../../kube/placement.js';
import { type NodeSize, quantitiesOf } from '../../model/kubernetes/resources.js';
import { FENCE_KEY, NOT_READY } from '../../model/kubernetes/taint.js';
import type { Sizing } from '../cluster.js';
import { untilReady } from '../readiness.js';
import { tool } from './tools.js';

const CONFIG = '/var/lib/kubelet/config.yaml';
const RESTART = `printf %s "$1" >${CONFIG} && systemctl reset-failed kubelet && systemctl restart kubelet`;
const LIVE = 'status.phase!=Succeeded,status.phase!=Failed';

type Amounts = Record<'cpu' | 'memory' | 'pods', number>;

/** Makes a worker smaller as an administrator would: its kubelet reserves the rest for the system. */
export async function sizingOf(engine: string, api: Api, workers: string[], signal: AbortSignal): Promise<Sizing> {
  const [whole, ...taken] = await Promise.all([
    api.get<Node>(nodePath(workers[0] ?? '')).then(allocatableOf),
    ...workers.map((node) => takenOn(api, node)),
  ]);
  const free = (resource: keyof Amounts) => whole[resource] - Math.max(...taken.map((one) => one[resource]));
  /** The kubelets' own configurations. */
  const originals = new Map<string, string>();

  const restart = async (node: string, config: string, wanted: Amounts) => {
    await tool(engine, ['exec', node, 'sh', '-c', RESTART, 'sh', config]);
    const check = async () => {
      const seen = await api.get<Node>(nodePath(node));
      const [{ ready, taints }, offered] = [stateOfNode(seen), JSON.stringify(quantitiesOf(allocatableOf(seen)))];
      if (offered !== JSON.stringify(quantitiesOf(wanted))) throw new Error(`it offers ${offered}`);
      if (ready !== 'True' || taints.some(({ key }) => key === NOT_READY)) throw new Error('it is not Ready');
    };
    await untilReady(`The kubelet of ${node}`, 90, signal, check, 250);
  };
  const set = async (node: string, size?: NodeSize) => {
    if (!size) {
      const original = originals.get(node);
      if (original && !signal.aborted) await restart(node, original, whole);
      return;
    }
    const original = originals.get(node) ?? (await tool(engine, ['exec', node, 'cat', CONFIG]));
    originals.set(node, original);
    // Kubernetes' own pods get their room on top, so that a scenario has as much as on a simulated node.
    const own = await takenOn(api, node);
    const offer = (resource: keyof Amounts) => Math.min(whole[resource], (size[resource] ?? Infinity) + own[resource]);
    const wanted = { cpu: offer('cpu'), memory: Math.round(offer('memory')), pods: offer('pods') };
    const systemReserved = quantitiesOf({ cpu: whole.cpu - wanted.cpu, memory: whole.memory - wanted.memory });
    await restart(
      node,
      JSON.stringify({ ...(load(original) as object), systemReserved, maxPods: wanted.pods }),
      wanted,
    );
  };
  return { largest: { cpu: free('cpu'), memory: free('memory'), pods: free('pods') }, set };
}

function allocatableOf({ status }: Node): Amounts {
  const { cpu = 0, memory = 0, pods = 0 } = amountsOf(status?.allocatable);
  return { cpu, memory, pods };
}

/** By the pods that belong to no scenario. */
async function takenOn(api: Api, node: string): Promise<Amounts> {
  const { items } = await api.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${node},${LIVE}` });
  const staying = items.filter(({ metadata, spec }) => !metadata.deletionTimestamp && !isScenarios(spec));
  const requests = staying.map(({ spec }) => placementOf(spec).requests ?? {});
  const sum = (resource: string) => requests.reduce((total, one) => total + (one[resource] ?? 0), 0);
  return { cpu: sum('cpu'), memory: sum('memory'), pods: requests.length };
}

function isScenarios(spec: Pod['spec']): boolean {
  return spec?.tolerations?.some(({ key }) => key === FENCE_KEY) === true;
}
