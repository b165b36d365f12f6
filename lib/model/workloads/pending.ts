import { hasEnded, isWorking, type NodeLife, type PodLife, tolerationsOf } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { OUT_OF_SERVICE } from '../kubernetes/pod-collector.js';
import {
  formatRequirement,
  isSelectedBy,
  matchesTerm,
  meets,
  type NodeSelectorTerm,
  requirementsOf,
} from '../kubernetes/selector.js';
import { CORDON, formatTaint, sameTaint, type Taint } from '../kubernetes/taint.js';
import { blockingTaints } from '../kubernetes/toleration.js';

/** One thing that keeps a pod Pending. */
type Obstacle =
  | { kind: 'no-node' | 'gates' }
  | { kind: 'labels'; of: 'nodeSelector' | 'node affinity'; wanted: string[] }
  | { kind: 'taints'; taints: Taint[] }
  | { kind: 'cordon' }
  | { kind: 'room'; resource: string; requested: number; free: number }
  | { kind: 'anti-affinity'; topologyKey: string }
  /** What the history cannot work out, such as a claim that is not bound, in Kubernetes' own words. */
  | { kind: 'scheduler' | 'kubelet'; says: string }
  | { kind: 'volume-affinity'; claim: string; wanted: string[] }
  /** Another node has its ReadWriteOnce volume: one that has failed, or one on which `user` runs. */
  | { kind: 'volume-held'; claim: string; node: string; user?: PodLife; isNodeDown: boolean }
  | { kind: 'node-down'; node: string }
  | { kind: 'starting'; node: string; warning?: string }
  /** Nothing stands in its way, and the scheduler has yet to place it. */
  | { kind: 'waiting' };

export type PendingCause = Obstacle & {
  /** The taints, a cordon's among them, of the nodes that would take the pod but for those. */
  butForTaints: Taint[];
};

/**
 * Why a pod is Pending now. Each test is put only to the nodes that passed those before it, so a taint is not blamed
 * while a node without it is there.
 */
export function pendingCauseOf(pod: PodLife, timeline: Timeline): PendingCause {
  const all = [...timeline.nodes.values()].filter(({ gone }) => !gone);
  const obstacle = obstacleOf(pod, all, timeline);
  const { kind } = obstacle;
  const isAboutNodes =
    ['taints', 'cordon', 'room', 'anti-affinity', 'volume-affinity'].includes(kind) ||
    (kind === 'scheduler' && pod.traits.mustSpread);
  const otherwiseFit = [bySelector, byAffinity, byRoom, byAntiAffinity, byVolumes].reduce(
    (nodes, test) => test(pod, nodes, all, timeline).left,
    isAboutNodes ? all : [],
  );
  return { ...obstacle, butForTaints: taintsAgainst(pod, otherwiseFit) };
}

/** The same, for many pods while the timeline stands still. Pods that ask for the same share an answer, as there may be thousands. */
export function pendingCauseFinder(timeline: Timeline): (pod: PodLife) => PendingCause {
  const causes = new Map<string, PendingCause>();
  return (pod) => {
    const { namespace, node, trouble, unschedulable, traits } = pod;
    const asked = { ...traits, labels: undefined };
    const warning = timeline.volumes.warnings.get(pod);
    const key = JSON.stringify([namespace, node?.name, trouble, unschedulable, warning, asked, tolerationsOf(pod)]);
    const cause = causes.get(key) ?? pendingCauseOf(pod, timeline);
    causes.set(key, cause);
    return cause;
  };
}

function obstacleOf(pod: PodLife, all: NodeLife[], timeline: Timeline): Obstacle {
  if (pod.traits.hasSchedulingGates) return { kind: 'gates' };
  if (pod.trouble) return { kind: 'kubelet', says: pod.trouble };
  if (pod.node && !isWorking(pod.node)) return { kind: 'node-down', node: pod.node.name };
  if (pod.node) {
    const { left, cause } = byVolumes(pod, [pod.node], all, timeline);
    if (left.length === 0) return cause();
    const warning = timeline.volumes.warnings.get(pod);
    // A simulated volume is in the history, and what was said about it may no longer be so.
    return (
      heldVolumeOf(pod, timeline) ?? {
        kind: 'starting',
        node: pod.node.name,
        ...(warning && !pod.node.simulated && { warning }),
      }
    );
  }

  let nodes = all.filter(({ name }) => (pod.pinnedTo ?? name) === name || (pod.traits.nodeAffinity?.length ?? 0) > 1);
  if (nodes.length === 0) return { kind: 'no-node' };
  for (const test of TESTS) {
    const { left, cause } = test(pod, nodes, all, timeline);
    if (left.length === 0) return cause();
    nodes = left;
  }
  const { unschedulable: says, namespace, traits } = pod;
  if (!says) return { kind: 'waiting' };
  if (!traits.claims || !isAboutUnboundClaim(says) || nodes.some(({ simulated }) => !simulated))
    return { kind: 'scheduler', says };
  // The scheduler's word stays on a pod until its next try, though the claim has been bound since.
  const unbound = traits.claims.filter((claim) => !timeline.volumes.of(namespace, claim));
  return unbound.length > 0
    ? { kind: 'scheduler', says: `${says} (claim ${unbound.join(', ')})` }
    : { kind: 'waiting' };
}

export function isAboutUnboundClaim(schedulerSays: string): boolean {
  return /unbound .*PersistentVolumeClaim|available persistent volumes/.test(schedulerSays);
}

/** A volume that a working node is about to give up is no obstacle. */
function heldVolumeOf(pod: PodLife, { volumes, nodes }: Timeline): Obstacle | undefined {
  for (const claim of pod.traits.claims ?? []) {
    const node = nodes.get(volumes.of(pod.namespace, claim)?.heldBy ?? '');
    if (!node || node === pod.node) continue;
    const user = podsOn(node).find(
      ({ namespace, traits }) => namespace === pod.namespace && traits.claims?.includes(claim),
    );
    const isNodeDown = !isWorking(node) || node.healthSet.at(-1)?.health === 'silent';
    const isOutOfService = !node.gone && node.standing.some(({ taint }) => taint.key === OUT_OF_SERVICE);
    if (isNodeDown ? !isOutOfService || user : user && user.deletedAt === undefined)
      return { kind: 'volume-held', claim, node: node.name, user, isNodeDown };
  }
  return undefined;
}

/** Those of these nodes that would take another pod like this one now. */
export function nodesOpenTo(pod: PodLife, nodes: NodeLife[], timeline: Timeline): NodeLife[] {
  const all = [...timeline.nodes.values()].filter(({ gone }) => !gone);
  const allowed = nodes.filter(({ name, gone }) => !gone && (pod.pinnedTo ?? name) === name);
  return TESTS.reduce((left, test) => test(pod, left, all, timeline).left, allowed);
}

type Test = (
  pod: PodLife,
  nodes: NodeLife[],
  all: NodeLife[],
  timeline: Timeline,
) => { left: NodeLife[]; cause: () => Obstacle };

const bySelector: Test = ({ traits }, nodes) => {
  const required = requirementsOf({ matchLabels: traits.nodeSelector });
  const metBy = (test: 'some' | 'every') => required.filter((one) => !nodes[test](({ labels }) => meets(labels, one)));
  return {
    left: nodes.filter(({ labels }) => required.every((one) => meets(labels, one))),
    cause: () => {
      const lacking = metBy('some').length > 0 ? metBy('some') : metBy('every');
      return { kind: 'labels', of: 'nodeSelector', wanted: [lacking.map(formatRequirement).join(', ')] };
    },
  };
};

const byAffinity: Test = ({ traits: { nodeAffinity: terms } }, nodes) => ({
  left: nodes.filter((node) => terms?.some((term) => matchesTerm(term, node)) ?? true),
  cause: () => ({ kind: 'labels', of: 'node affinity', wanted: formatTerms(terms) }),
});

function formatTerms(terms: NodeSelectorTerm[] = []): string[] {
  const formatted = terms.map(({ matchExpressions, matchFields = [] }) =>
    (matchExpressions ?? matchFields).map(formatRequirement).join(', '),
  );
  return [...new Set(formatted)];
}

const byTaints: Test = (pod, nodes) => ({
  left: nodes.filter((node) => taintsAgainst(pod, [node]).length === 0),
  cause: () => {
    const taints = taintsAgainst(pod, nodes);
    return taints.every((taint) => sameTaint(taint, CORDON)) ? { kind: 'cordon' } : { kind: 'taints', taints };
  },
});

function taintsAgainst(pod: PodLife, nodes: NodeLife[]): Taint[] {
  const standing = nodes.flatMap((node) => node.standing.map(({ taint }) => taint));
  return [
    ...new Map(blockingTaints(tolerationsOf(pod), standing).map((taint) => [formatTaint(taint), taint])).values(),
  ];
}

/** Other people's pods are not in the history. If they are what fills a node, the scheduler is quoted. */
const byRoom: Test = ({ traits }, nodes) => {
  const requests = Object.entries(traits.requests ?? {});
  const freeOn = (node: NodeLife, resource: string) =>
    podsOn(node).reduce(
      (free, other) => free - (other.traits.requests?.[resource] ?? 0),
      node.allocatable[resource] ?? 0,
    );
  const lacking = (node: NodeLife) => requests.filter(([resource, amount]) => amount > freeOn(node, resource) + 1e-6);
  return {
    left: nodes.filter((node) => lacking(node).length === 0),
    cause: () => {
      const short = nodes.flatMap(lacking);
      const nodesShortOf = (resource: string) => short.filter(([name]) => name === resource).length;
      const [resource, requested] = short.reduce((a, b) => (nodesShortOf(b[0]) > nodesShortOf(a[0]) ? b : a));
      const frees = nodes.map((node) => freeOn(node, resource)).filter((free) => free < requested);
      return { kind: 'room', resource, requested, free: Math.max(0, ...frees) };
    },
  };
};

const byAntiAffinity: Test = ({ traits, namespace }, nodes, all) => {
  const terms = (traits.antiAffinity ?? []).map(({ labelSelector, topologyKey, namespaces = [namespace] }) => {
    const isRival = (other: PodLife) =>
      (namespaces === 'all' || namespaces.includes(other.namespace)) &&
      isSelectedBy(labelSelector, other.traits.labels ?? {});
    const taken = all.filter((node) => podsOn(node).some(isRival)).flatMap(({ labels }) => labels[topologyKey] ?? []);
    return { topologyKey, taken: new Set<string | undefined>(taken) };
  });
  const clashOn = ({ labels }: NodeLife) => terms.find(({ topologyKey, taken }) => taken.has(labels[topologyKey]));
  return {
    left: nodes.filter((node) => !clashOn(node)),
    cause: () => ({ kind: 'anti-affinity', topologyKey: nodes.map(clashOn)[0]?.topologyKey ?? '' }),
  };
};

/** A real volume is not in the history, so there the scheduler is quoted. */
const byVolumes: Test = ({ traits, namespace }, nodes, _, timeline) => {
  const volumes = (traits.claims ?? []).flatMap((claim) => timeline.volumes.of(namespace, claim) ?? []);
  const elsewhere = (node: NodeLife) =>
    volumes.find(({ nodeAffinity }) => nodeAffinity?.some((term) => matchesTerm(term, node)) === false);
  return {
    left: nodes.filter((node) => !elsewhere(node)),
    cause: () => {
      const { claim = '', nodeAffinity } = nodes.map(elsewhere)[0] ?? {};
      return { kind: 'volume-affinity', claim, wanted: formatTerms(nodeAffinity) };
    },
  };
};

const TESTS = [bySelector, byAffinity, byTaints, byRoom, byAntiAffinity, byVolumes];

/** A pod that is being deleted holds its place until it is gone. */
function podsOn({ pods, left }: NodeLife): PodLife[] {
  return [...pods, ...left].filter((pod) => pod.goneAt === undefined && !hasEnded(pod));
}
