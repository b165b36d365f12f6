import { isObject, valueAt } from '../../input/json.js';
import type { KubeObject } from '../../input/objects.js';
import type { PodSpec } from '../../input/pod-spec.js';
import { CORDON, formatTaint, type Taint } from '../../model/kubernetes/taint.js';

interface Node {
  name: string;
  labels: Map<string, unknown>;
  taints: Taint[];
  signature: string;
}

/** Nodes that have the same taints. */
export interface Pool {
  nodes: string[];
  taints: Taint[];
}

interface Requirement {
  key?: string;
  operator?: string;
  values?: unknown;
}

export class Nodes {
  private readonly byName: Map<string, Node>;
  private readonly poolsByPlacement = new Map<string, Pool[]>();

  constructor(objects: readonly KubeObject[]) {
    this.byName = new Map(objects.map(nodeOf).map((node) => [node.name, node]));
  }

  taintsOf(name = ''): Taint[] {
    return this.byName.get(name)?.taints ?? [];
  }

  /** The nodes that a pod's selector and required affinity allow, taints aside; if `pinned`, only its own. */
  poolsFor(spec: PodSpec, pinned = false): Pool[] {
    const required = valueAt(spec, ['affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution']);
    const placement = JSON.stringify([pinned && spec.nodeName, spec.nodeSelector, required]);
    const known = this.poolsByPlacement.get(placement);
    if (known) return known;

    const pools = new Map<string, Pool>();
    for (const node of this.byName.values()) {
      if (pinned && spec.nodeName !== node.name) continue;
      if (Object.entries(spec.nodeSelector ?? {}).some(([key, value]) => node.labels.get(key) !== value)) continue;
      if (required && !objectsAt(required, 'nodeSelectorTerms').some((term) => matches(node, term))) continue;
      const pool = pools.get(node.signature) ?? { nodes: [], taints: node.taints };
      pool.nodes.push(node.name);
      pools.set(node.signature, pool);
    }
    this.poolsByPlacement.set(placement, [...pools.values()]);
    return [...pools.values()];
  }
}

function nodeOf({ metadata, spec }: KubeObject): Node {
  const taints = objectsAt<Taint>(spec, 'taints').map(({ key, value, effect }) => ({
    key,
    ...(value && { value }),
    effect,
  }));
  // The scheduler honours a cordon before the controller has written its taint.
  if (valueAt(spec, ['unschedulable']) && !taints.some(({ key }) => key === CORDON.key)) taints.push(CORDON);
  const labels = new Map(Object.entries(metadata?.labels ?? {}));
  return { name: metadata?.name ?? '', labels, taints, signature: taints.map(formatTaint).sort().join() };
}

function objectsAt<T = object>(parent: unknown, field: string): T[] {
  return [valueAt(parent, [field])].flat().filter(isObject) as T[];
}

function matches({ name, labels }: Node, term: object): boolean {
  const results = [
    ...objectsAt<Requirement>(term, 'matchExpressions').map((each) => holds(each, labels.get(each.key ?? ''))),
    ...objectsAt<Requirement>(term, 'matchFields').map((each) => holds(each, name)),
  ];
  return results.length > 0 && results.every(Boolean);
}

function holds({ operator, values }: Requirement, actual: unknown): boolean {
  const listed = [values].flat();
  const isListed = actual !== undefined && listed.includes(actual);
  if (operator === 'In' || operator === 'NotIn') return isListed === (operator === 'In');
  if (operator === 'Exists' || operator === 'DoesNotExist') return (actual !== undefined) === (operator === 'Exists');
  const difference = typeof actual === 'string' && /^[-+]?\d+$/.test(actual) ? Number(actual) - Number(listed[0]) : NaN;
  return operator === 'Gt' ? difference > 0 : operator === 'Lt' && difference < 0;
}

export function nameNodes(nodes: readonly string[]): string {
  return nodes.length > 3 ? `${nodes.slice(0, 2).join(', ')} and ${nodes.length - 2} more nodes` : nodes.join(', ');
}
