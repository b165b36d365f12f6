import type { V1Node, V1PodSpec } from '@kubernetes/client-node';
import { HOSTNAME } from '../../../cluster/simulated/volume-kinds.js';
import { hasEnded } from '../../../cluster/simulated/pod-status.js';
import { isA } from '../../../input/kinds.js';
import { type Pod, taintsOf } from '../../../kube/objects.js';
import { amountsOf, placementOf } from '../../../kube/placement.js';
import { formatTaint, isNodeConditionKey } from '../../../model/kubernetes/taint.js';
import { zoneLabelsOf } from '../../../model/kubernetes/zones.js';
import type { NodeOptions, NodePool } from '../../../script/node-pools.js';
import { firstFew } from '../../../support/first-few.js';
import { groupBy } from '../../../support/group-by.js';
import type { Item } from '../source/source.js';
import type { CopiedNode } from './copy.js';
import { keptLabels } from './kept-fields.js';
import { isStaticPod } from './members.js';

/** The nodes of a cluster that are ready. The room that its static pods take is left out of their sizes. */
export function copiedNodes(items: readonly Item[], remarks: string[]): CopiedNode[] {
  const all = items.filter(({ object }) => isA(object, 'Node')).map(({ object }) => object as unknown as V1Node);
  const hasFailed = ({ status }: V1Node) =>
    status?.conditions?.some((one) => one.type === 'Ready' && one.status !== 'True') === true;
  const failed = all.filter(hasFailed).map(({ metadata }) => metadata?.name ?? '');
  if (failed.length > 0) remarks.push(`Left out, as they are not ready: the nodes ${firstFew(failed)}.`);
  const staticPods = groupBy(
    items.flatMap(({ object }) => (isA(object, 'Pod') && isStaticPod(object) ? (object as unknown as Pod) : [])),
    ({ spec }) => spec?.nodeName ?? '',
  );
  return all
    .filter((node) => !hasFailed(node))
    .map((node) => {
      const name = node.metadata?.name ?? '';
      const labels = { [HOSTNAME]: name, ...keptLabels(node.metadata?.labels) };
      const taints = taintsOf(node).filter(({ key }) => !isNodeConditionKey(key) && !key.startsWith('evictest/'));
      const own = (staticPods.get(name) ?? []).filter((pod) => !hasEnded(pod)).flatMap(({ spec }) => spec ?? []);
      const size = lessPods(sizeOfNode(node), own);
      const options = { labels, taints: taints.map(formatTaint), ...size };
      return { name, options, zone: zoneLabelsOf(labels)[0]?.[1], isCordoned: node.spec?.unschedulable === true };
    })
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

function sizeOfNode({ status }: V1Node): NodeOptions {
  const quantities = Object.entries<string | number>(status?.allocatable ?? status?.capacity ?? {});
  const { cpu, memory, pods, ...others } = amountsOf(
    Object.fromEntries(quantities.map(([key, one]) => [key, String(one)])),
  );
  const resources = Object.entries(others).filter(([key, amount]) => amount > 0 && !key.startsWith('attachable-'));
  return { cpu, memory, pods, ...(resources.length > 0 && { resources: Object.fromEntries(resources) }) };
}

/** What is left of a node beside these pods. A pool may not be of no size, so a little always is. */
export function lessPods<Size extends NodeOptions>(size: Size, specs: readonly V1PodSpec[]): Size {
  const left = (resource: 'cpu' | 'memory' | 'pods', least: number) => {
    const amount = amountsOf({ amount: String(size[resource] ?? 0) }).amount ?? 0;
    const taken = specs.map((spec) => (resource === 'pods' ? 1 : (placementOf(spec).requests?.[resource] ?? 0)));
    const rest = taken.reduce((sum, one) => sum - one, amount);
    return size[resource] === undefined ? undefined : Math.max(least, Number(rest.toFixed(3)));
  };
  return { ...size, cpu: left('cpu', 0.001), memory: left('memory', 1e6), pods: left('pods', 1) };
}

/** They are called node-1, node-2 and so on, through the pools in order. */
export function nodesOfPools(pools: readonly NodePool[]): CopiedNode[] {
  return pools
    .flatMap(({ count = 1, labels = {}, ...rest }) => Array.from({ length: count }, () => ({ ...rest, labels })))
    .map((options, index) => ({ name: `node-${index + 1}`, options, zone: zoneLabelsOf(options.labels)[0]?.[1] }));
}
