import type { V1PodAffinityTerm, V1PodSpec } from '@kubernetes/client-node';
import { HOSTNAME } from '../../../cluster/simulated/volume-kinds.js';
import { objectsIn, valueAt } from '../../../input/json.js';
import type { KubeObject } from '../../../input/objects.js';
import { podLabelsOf, podSpecOf, replicasOf } from '../../../input/pod-spec.js';
import { storedToleration } from '../../../input/tolerations.js';
import { demandsOf, nodesMatching } from '../../../install/node-demands.js';
import { builtInLabels } from '../../../cluster/simulated/simulated-nodes.js';
import { isSelectedBy, type Labels, type Requirement, requirementsOf } from '../../../model/kubernetes/selector.js';
import { formatTaint, isEffect, isNodeConditionKey, type Taint } from '../../../model/kubernetes/taint.js';
import { blockingTaints } from '../../../model/kubernetes/toleration.js';
import { isZoneKey, ZONE } from '../../../model/kubernetes/zones.js';
import type { NodePool } from '../../../script/node-pools.js';
import { groupBy } from '../../../support/group-by.js';
import type { Member } from './copy.js';

// The nodes for manifests that come with none. They leave room, so that no problem is owed to this choice.

const LEAST = { zones: 3, nodesInAZone: 2 };
/** Of a resource such as a GPU, for each pod that asks for it. */
const PLENTY = 64;

const specOf = ({ object }: Member) => podSpecOf(object) ?? {};
const countOf = ({ object }: Member) => Number(replicasOf(object)) || 0;
const tolerationsOf = (member: Member) => objectsIn(specOf(member).tolerations).map(storedToleration);

/** Pools that fit the selectors and tolerations of these workloads, in three zones or more. */
export function choosePools(members: readonly Member[], storage: readonly KubeObject[]): NodePool[] {
  const zones = zonesFor(members, storage);
  const keys = [...new Set(members.flatMap(topologyKeysOf))].filter((key) => key !== HOSTNAME);
  // A DaemonSet that selects no pool of the others has no pod, as on a cluster without such nodes.
  const choosers = members.some(({ kind }) => kind !== 'DaemonSet')
    ? members.filter(({ kind }) => kind !== 'DaemonSet')
    : members;
  return [...groupBy(choosers, (member) => JSON.stringify(Object.entries(labelsFor(member)).sort())).values()].flatMap(
    (own) => {
      const labels = labelsFor(own[0]);
      const apart = Math.max(...own.map((member) => podsApartBy(member, members, (key) => key === HOSTNAME)));
      const count = Math.max(LEAST.nodesInAZone, Math.ceil(apart / (zones.length - 1)));
      const [taints, resources] = [Object.keys(labels).length > 0 ? taintsFor(own) : [], resourcesFor(own)];
      const more = { ...(taints.length > 0 && { taints }), ...(Object.keys(resources).length > 0 && { resources }) };
      const inZone = (zone: string) => ({
        ...Object.fromEntries([ZONE, ...keys].map((key) => [key, zone])),
        ...labels,
      });
      if (HOSTNAME in labels) return [{ count: 1, labels: inZone(zones[0] ?? ''), ...more }];
      return zones.map((zone) => ({ count, labels: inZone(zone), ...more }));
    },
  );
}

function requirementsFor(member: Member): Requirement[] {
  const { nodeSelector, nodeAffinity: [term] = [] } = demandsOf(specOf(member));
  return [...requirementsOf({ matchLabels: nodeSelector }), ...(term?.matchExpressions ?? [])];
}

/** What a node needs for it, besides the labels that every node has and its zone. */
function labelsFor(member: Member): Labels {
  const usual = { ...builtInLabels('', {}), [HOSTNAME]: '' };
  if (nodesMatching(specOf(member), [{ name: '', labels: usual }]).length > 0) return {};
  const valueFor = ({ operator, values: [first = 'true'] = [] }: Requirement) =>
    ({ In: first, Exists: 'true', Gt: String(Number(first) + 1), Lt: String(Number(first) - 1) })[operator];
  const pairs = requirementsFor(member).flatMap((one) => {
    const value =
      isZoneKey(one.key) || one.values?.includes(valueAt(usual, [one.key]) as string) ? undefined : valueFor(one);
    return value === undefined ? [] : [[one.key, value] as const];
  });
  return Object.fromEntries(pairs);
}

function zonesFor(members: readonly Member[], storage: readonly KubeObject[]): string[] {
  const terms = storage.flatMap((object) => [
    ...objectsIn(object.allowedTopologies),
    ...objectsIn(valueAt(object, ['spec', 'nodeAffinity', 'required', 'nodeSelectorTerms'])),
  ]);
  const ofStorage = terms.flatMap((term) => objectsIn(term.matchLabelExpressions ?? term.matchExpressions));
  const named = [
    ...members.flatMap(requirementsFor),
    ...(ofStorage.map((one) => ({ operator: 'In', ...one })) as Requirement[]),
  ]
    .filter(({ key, operator }) => isZoneKey(key) && operator === 'In')
    .flatMap(({ values = [] }) => values);
  const zones = new Set(named);
  const isWide = (key: string) => key !== HOSTNAME;
  const wanted = Math.max(LEAST.zones, ...members.map((member) => podsApartBy(member, members, isWide)));
  for (let index = 0; zones.size < wanted; index += 1) zones.add(`zone-${(index + 10).toString(36)}`);
  return [...zones];
}

function termsOf(member: Member, kind: 'podAffinity' | 'podAntiAffinity'): V1PodAffinityTerm[] {
  const terms = valueAt(specOf(member), ['affinity', kind, 'requiredDuringSchedulingIgnoredDuringExecution']);
  return objectsIn(terms) as unknown as V1PodAffinityTerm[];
}

function topologyKeysOf(member: Member): string[] {
  const { topologySpreadConstraints } = specOf(member) as Partial<V1PodSpec>;
  const rules = [
    ...objectsIn(topologySpreadConstraints),
    ...termsOf(member, 'podAffinity'),
    ...termsOf(member, 'podAntiAffinity'),
  ];
  const ofZones = requirementsFor(member).flatMap(({ key }) => (isZoneKey(key) ? key : []));
  return [...rules.map(({ topologyKey }) => String(topologyKey)), ...ofZones];
}

/** How many pods, with its own, must each have a node or a zone to themselves. */
function podsApartBy(member: Member, all: readonly Member[], isMeant: (topologyKey: string) => boolean): number {
  const terms = termsOf(member, 'podAntiAffinity').filter(({ topologyKey }) => isMeant(topologyKey));
  const rivals = all.filter(
    (other) =>
      other.namespace === member.namespace &&
      terms.some(({ labelSelector }) => isSelectedBy(labelSelector, podLabelsOf(other.object) ?? {})),
  );
  const { containers, hostNetwork } = specOf(member);
  const usesHostPort = objectsIn(containers).some(({ ports }) =>
    objectsIn(ports).some(({ hostPort }) => hostPort ?? hostNetwork),
  );
  const own = rivals.includes(member) || (usesHostPort && isMeant(HOSTNAME)) ? countOf(member) : 1;
  return rivals.filter((other) => other !== member).reduce((sum, other) => sum + countOf(other), own);
}

/** Those that all the workloads of a pool name in their tolerations. */
function taintsFor(members: readonly Member[]): string[] {
  const named = members.flatMap(tolerationsOf).flatMap(({ key, value, effect, tolerationSeconds }): Taint[] => {
    if (!key || isNodeConditionKey(key) || tolerationSeconds !== undefined) return [];
    return [{ key, ...(value && { value }), effect: isEffect(effect) ? effect : 'NoSchedule' }];
  });
  const tolerated = named.filter((taint) =>
    members.every((one) => blockingTaints(tolerationsOf(one), [taint]).length === 0),
  );
  return [...new Map(tolerated.map((taint) => [`${taint.key} ${taint.effect}`, formatTaint(taint)])).values()];
}

function resourcesFor(members: readonly Member[]): Record<string, number | string> {
  const names = members
    .flatMap((member) => objectsIn(specOf(member).containers))
    .flatMap(({ resources }) =>
      ['limits', 'requests'].flatMap((field) => Object.keys(valueAt(resources, [field]) ?? {})),
    );
  const amountOf = (name: string) => (name.includes('/') ? PLENTY : name.startsWith('hugepages-') ? '1Ti' : undefined);
  return Object.fromEntries(names.flatMap((name) => [amountOf(name) ?? []].flat().map((amount) => [name, amount])));
}
