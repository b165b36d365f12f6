import { bystandersOn, movedByLabels } from '../kube/bystanders.js';
import { type Node, nodePath } from '../kube/objects.js';
import type { SeenNode } from '../kube/recorder/seen-nodes.js';
import type { NodeReservation } from '../kube/undo/node-reservation.js';
import type { Labels } from '../model/kubernetes/selector.js';
import { formatTaint, sameTaint } from '../model/kubernetes/taint.js';
import { InputError } from '../support/input-error.js';
import type { Cluster } from './cluster.js';
import type { NodeTraits } from './node-supply.js';

/** Volumes, load balancers and the node controller go by these. */
const KUBERNETES_OWN = /(^|\.)(kubernetes|k8s)\.io\//;
const WAY_OUT = 'Name other nodes, or use --simulated-nodes.';

/** For each wanted node, the free one that has most of its labels already, and else the first. */
export function bestFitting(
  wanted: readonly NodeTraits[],
  free: readonly string[],
  labelsOf: (name: string) => Labels,
): string[] {
  const pairs = wanted.flatMap(({ labels }, index) =>
    free.map((name) => {
      const shared = Object.entries(labels).filter(([key, value]) => labelsOf(name)[key] === value).length;
      return { index, name, shared };
    }),
  );
  const names: string[] = [];
  for (const { index, name } of pairs.sort((a, b) => b.shared - a.shared))
    if (names[index] === undefined && !names.includes(name)) names[index] = name;
  return names;
}

export function hasTraits(node: SeenNode | undefined, { labels, taints }: NodeTraits): boolean {
  return (
    Object.entries(labels).every(([key, value]) => node?.labels[key] === value) &&
    taints.every((taint) => node?.state.taints.some((present) => sameTaint(present, taint)))
  );
}

/** Gives a fenced real node the labels and taints of its pool. It refuses, with no change, if that would harm others. */
export async function joinPool(
  cluster: Pick<Cluster, 'api' | 'kind' | 'evictBystanders'>,
  reservation: NodeReservation,
  { labels, taints }: NodeTraits,
  signal: AbortSignal,
): Promise<void> {
  const { name } = reservation;
  const hasLabels = Object.keys(labels).length > 0;
  if (hasLabels && cluster.kind === 'existing') await refuseHarmfulLabels(cluster, name, labels, signal);
  const evicted = cluster.evictBystanders ? [] : await bystandersOn(cluster.api, name, taints, signal);
  if (evicted.length > 0)
    throw new InputError(
      `${name} cannot have its pool's taint ${taints.map(formatTaint).join(', ')}, because that would evict ${evicted.join(', ')}. ${WAY_OUT}`,
    );
  if (hasLabels) await reservation.setLabels(labels, signal);
  if (taints.length > 0) await reservation.changeTaints({ add: taints, remove: [] }, undefined, signal);
}

async function refuseHarmfulLabels(
  { api, evictBystanders }: Pick<Cluster, 'api' | 'evictBystanders'>,
  name: string,
  labels: Labels,
  signal: AbortSignal,
): Promise<void> {
  const present = (await api.get<Node>(nodePath(name), { signal })).metadata.labels ?? {};
  const changed = Object.entries(labels).filter(([key, value]) => present[key] !== value);
  if (changed.length === 0) return;
  const refusal = (cause: string) =>
    new InputError(
      `${name} cannot have its pool's label ${changed.map((pair) => pair.join('=')).join(', ')}, because ${cause}. ${WAY_OUT}`,
    );

  const [own] = changed.find(([key]) => KUBERNETES_OWN.test(key) && key in present) ?? [];
  if (own) throw refusal(`it has ${own}=${present[own] ?? ''}, and the cluster may depend on that`);
  const after = { ...present, ...labels };
  const { repelled, attracted } = await movedByLabels(api, name, { before: present, after }, signal);
  if (repelled.length > 0 && !evictBystanders) throw refusal(`${repelled.join(', ')} would lose its pod there`);
  if (attracted.length > 0) throw refusal(`${attracted.join(', ')} would start to run there`);
}
