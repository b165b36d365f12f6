import { isPressure } from '../../model/kubernetes/pressure.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import type { TestNode } from './node.js';

/**
 * Makes nodes fail together. A real cluster notices them all minutes before it evicts a pod. With shortened
 * tolerations, a replacement could land on one that it has not come to yet. So each is then cordoned until it has its taints.
 */
export async function failNodes(
  { timeScale }: ScenarioRuntime,
  nodes: readonly TestNode[],
  how: Parameters<TestNode['fail']>[0] = 'silent',
): Promise<void> {
  const isAtRisk = nodes.length > 1 && timeScale.factor < 1 && !isPressure(how);
  const open = isAtRisk ? nodes.filter(({ life }) => !life.cordons.at(-1)?.cordoned) : [];
  await Promise.all(open.map((node) => node.cordon()));
  await Promise.all(
    nodes.map(async (node) => {
      await node.fail(how);
      if (open.includes(node)) await node.uncordon();
    }),
  );
}
