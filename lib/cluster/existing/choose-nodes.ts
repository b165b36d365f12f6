import { hasStatus } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { ANY_TAINT, bystandersOn } from '../../kube/bystanders.js';
import { FENCE, SIMULATED_LABEL } from '../../kube/marks.js';
import { type Node, NODES, stateOfNode } from '../../kube/objects.js';
import { isCordonedByOwner, undoRecordOf } from '../../kube/undo/undo-record.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { ANY_KEY, type OperatorTimer } from '../../model/history/operators.js';
import { isNodeConditionKey, CORDON, formatTaint, type Taint } from '../../model/kubernetes/taint.js';

export interface Consent {
  nodes: readonly string[];
  nodeSelector?: string;
  evictBystanders: boolean;
}

export interface Candidate {
  name: string;
  /** Why it will not be used. */
  objection?: string;
  /** Other people's pods that the taints would evict. */
  bystanders: string[];
  cordoned: boolean;
}

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|master|controlplane|etcd)$/;

/** The nodes that the user named, each with the reason, if any, to leave it alone. */
export async function chooseNodes(
  api: Api,
  consent: Consent,
  taints: readonly Taint[],
  timers: readonly OperatorTimer[] = [],
): Promise<Candidate[]> {
  // An operator that evicts for a taint with any key does so for the fence too.
  const withFence = [...taints, { ...ANY_TAINT, effect: FENCE.effect }];
  const onAnyKey = timers.filter(({ taint }) => taint?.key === ANY_KEY);
  const { items: all } = await api.list<Node>(NODES);
  const names = all.map(({ metadata }) => metadata.name);
  const missing = consent.nodes.find((name) => !names.includes(name));
  if (missing) throw new InputError(`The cluster has no node "${missing}".${didYouMean(missing, names)}`);
  const selected = new Set([...consent.nodes, ...(await select(api, consent.nodeSelector))]);

  const chosen = all.filter(({ metadata }) => selected.has(metadata.name) && !metadata.labels?.[SIMULATED_LABEL]);
  return Promise.all(
    chosen.map(async (node) => {
      const { name } = node.metadata;
      const objection = objectionTo(node, consent.nodes.includes(name));
      const bystanders = objection ? [] : await bystandersOn(api, name, withFence, undefined, onAnyKey);
      const crowded = bystanders.length > 0 && !consent.evictBystanders;
      return {
        name,
        bystanders,
        cordoned: isCordonedByOwner(node),
        objection: crowded ? `its taints would evict ${bystanders.join(', ')}` : objection,
      };
    }),
  );
}

async function select(api: Api, labelSelector?: string): Promise<string[]> {
  if (labelSelector === undefined) return [];
  const { items } = await api.list<Node>(NODES, { labelSelector }).catch((error: unknown) => {
    throw hasStatus(error, 400)
      ? new InputError(`--node-selector ${labelSelector} is not valid: ${error.message}`)
      : error;
  });
  if (items.length === 0) throw new InputError(`No node matches --node-selector ${labelSelector}.`);
  return items.map(({ metadata }) => metadata.name);
}

function objectionTo(node: Node, named: boolean): string | undefined {
  const { ready, taints } = stateOfNode(node);
  const roles = [...Object.keys(node.metadata.labels ?? {}), ...taints.map(({ key }) => key)];
  if (!named && roles.some((key) => CONTROL_PLANE.test(key)))
    return 'it is a control-plane node, and is used only if named with --node';
  if (ready !== 'True') return 'it is not Ready';
  // A selector could match a node that someone else has drained for repairs.
  const cordoned = isCordonedByOwner(node);
  if (cordoned && !named) return 'it is cordoned, and is used only if named with --node';
  // Whatever another run has done to it will be undone before we get it.
  if (undoRecordOf(node)) return undefined;
  const ailment = taints.find(({ key }) => isNodeConditionKey(key) && !(cordoned && key === CORDON.key));
  return ailment && `it has the taint ${formatTaint(ailment)}`;
}
