import type { V1PodSpec } from '@kubernetes/client-node';
import { RESERVATION_LABEL } from '../kube/marks.js';
import { isObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import type { PodSpec } from '../input/pod-spec.js';
import { type Placement, selectsNode } from '../model/kubernetes/placement.js';
import { type Labels, meets, type NodeSelectorTerm, type Requirement } from '../model/kubernetes/selector.js';

// What a manifest's pods ask of their nodes. The manifest is as it was written, and no API server has checked it.

export interface LabelledNode {
  name: string;
  labels: Labels;
}

const HOSTNAME = 'kubernetes.io/hostname';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

const requirementsIn = (list: unknown) => objectsIn(list) as unknown as Requirement[];

export function demandsOf(spec: PodSpec): Placement {
  const required = valueAt(spec, ['affinity', 'nodeAffinity', REQUIRED]);
  const terms = objectsIn(valueAt(required, ['nodeSelectorTerms'])).map(({ matchExpressions, matchFields }) => ({
    matchExpressions: requirementsIn(matchExpressions).map((one) => ({ ...one, values: [one.values ?? []].flat() })),
    matchFields: requirementsIn(matchFields),
  }));
  return { nodeSelector: spec.nodeSelector ?? undefined, nodeAffinity: terms.length > 0 ? terms : undefined };
}

function setTerms(spec: PodSpec, nodeSelectorTerms?: NodeSelectorTerm[]): void {
  const affinity = isObject(spec.affinity) ? spec.affinity : {};
  if (!nodeSelectorTerms) return void removeFields(affinity.nodeAffinity, REQUIRED);
  const nodeAffinity = { ...(affinity.nodeAffinity as object | undefined), [REQUIRED]: { nodeSelectorTerms } };
  spec.affinity = { ...affinity, nodeAffinity };
}

export function nodesMatching<Node extends LabelledNode>(spec: PodSpec, nodes: readonly Node[]): Node[] {
  const demands = demandsOf(spec);
  return nodes.filter((node) => selectsNode(demands, node));
}

/** Takes out what pins it, by name, to a node of the cluster that it came from. Answers with whether there was any. */
export function unpin(spec: PodSpec, nodes: readonly LabelledNode[]): boolean {
  const { nodeSelector, nodeAffinity = [] } = demandsOf(spec);
  const isStale = (one: Requirement) =>
    [HOSTNAME, 'metadata.name'].includes(one.key) &&
    one.operator === 'In' &&
    !nodes.some(({ name, labels }) => meets({ ...labels, 'metadata.name': name }, one));
  const host = nodeSelector?.[HOSTNAME];
  const bySelector = host !== undefined && isStale({ key: HOSTNAME, operator: 'In', values: [host] });
  if (bySelector) removeFields(spec.nodeSelector, HOSTNAME);

  const all = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm) => [...matchExpressions, ...matchFields];
  if (!nodeAffinity.flatMap(all).some(isStale) || nodesMatching(spec, nodes).length > 0) return bySelector;
  const terms = nodeAffinity.map(({ matchExpressions, matchFields }) => ({
    matchExpressions: matchExpressions?.filter((one) => !isStale(one)),
    matchFields: matchFields?.filter((one) => !isStale(one)),
  }));
  setTerms(spec, terms.some((term) => all(term).length === 0) ? undefined : terms);
  return true;
}

/** Adds to its own affinity that its node must be one of these. */
export function narrowTo(spec: PodSpec, nodes: readonly { name: string }[]): void {
  const terms = (demandsOf(spec).nodeAffinity ?? [{}]).flatMap(({ matchExpressions, matchFields = [] }) =>
    nodes.map(({ name }) => ({
      matchExpressions,
      matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }, ...matchFields],
    })),
  );
  setTerms(spec, terms);
}

export function dropDemands(spec: PodSpec): void {
  removeFields(spec, 'nodeSelector');
  setTerms(spec, undefined);
}

/** Whether where it may run depends on other pods, which only the scheduler weighs. */
export function dependsOnOtherPods(spec: PodSpec): boolean {
  const terms = ['podAffinity', 'podAntiAffinity'].flatMap((kind) =>
    objectsIn(valueAt(spec, ['affinity', kind, REQUIRED])),
  );
  return terms.length > 0 || spreadKeysOf(spec).length > 0;
}

function spreadKeysOf(spec: PodSpec): string[] {
  const { topologySpreadConstraints: constraints } = spec as Partial<V1PodSpec>;
  return objectsIn(constraints)
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
    .map(({ topologyKey }) => String(topologyKey));
}

/** A sentence that names the pool to declare, if its pods need labels that none of these nodes has. */
export function poolToDeclare(spec: PodSpec, nodes: readonly LabelledNode[]): string | undefined {
  const { nodeSelector = {}, nodeAffinity: [term] = [] } = demandsOf(spec);
  const wanted: Requirement[] = [
    ...spreadKeysOf(spec).map((key) => ({ key, operator: 'Exists', values: ['a'] })),
    ...(term?.matchExpressions ?? []).filter(({ operator }) => operator === 'In' || operator === 'Exists'),
    ...Object.entries(nodeSelector).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
  ].filter((one) => one.key !== RESERVATION_LABEL && !nodes.every(({ labels }) => meets(labels, one)));
  if (wanted.length === 0 || nodes.some(({ labels }) => wanted.every((one) => meets(labels, one)))) return undefined;
  const labels = new Map(wanted.map(({ key, values: [value = ''] = [] }) => [key, value]));
  const written = [...labels].map((pair) => pair.map((text) => JSON.stringify(text)).join(': ')).join(', ');
  return `Declare a pool for it: nodes: [{ count: 1, labels: { ${written} } }].`;
}
