import type { SeenNode } from '../../kube/recorder/seen-nodes.js';
import type { Labels } from '../../model/kubernetes/selector.js';
import { ZONE } from '../../model/kubernetes/zones.js';

/** The node controller reads these two older labels first, and a zone is the pair of them. */
const OLD_ZONE = 'failure-domain.beta.kubernetes.io/zone';
const OLD_REGION = 'failure-domain.beta.kubernetes.io/region';

/**
 * The labels that put a node that will fail in a zone of its scenario's own, so that no other scenario's nodes count
 * in it. Two scenarios whose pools name the same zone are kept apart by the region.
 */
export function ownZone(scenario: string, pool: Labels): Labels {
  const zone = pool[ZONE] ?? pool[OLD_ZONE] ?? scenario;
  return { [ZONE]: zone, [OLD_ZONE]: zone, [OLD_REGION]: scenario };
}

function zoneOf({ labels }: SeenNode): string {
  return `${labels[OLD_REGION] ?? ''}/${labels[OLD_ZONE] ?? ''}`;
}

/** Why the node controller puts no NoExecute taint on this failed node, as the nodes are now. Nothing if it does. */
export function whyNoTaint(name: string, nodes: ReadonlyMap<string, SeenNode>): string | undefined {
  const [node, all] = [nodes.get(name), [...nodes.values()]];
  const hasFailed = ({ state }: SeenNode) => state.ready !== 'True';
  if (!node || !hasFailed(node)) return undefined;
  if (all.every(hasFailed))
    return 'Every node of the cluster had failed. The controller then assumes that the fault is in its own network, and sets no NoExecute taint.';

  // A zone that has failed whole, beside one that has not, is tainted at the usual rate.
  const zone = all.filter((other) => zoneOf(other) === zoneOf(node));
  const failed = zone.filter(hasFailed).length;
  if (failed <= 2 || failed === zone.length || failed / zone.length < 0.55) return undefined;
  return `${failed} of the ${zone.length} nodes in a zone had failed. From 55%, the controller sets no more NoExecute taints in a zone of up to 50 nodes, and one in 100 s in a larger zone.`;
}
