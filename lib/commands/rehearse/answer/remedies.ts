import type { V1PodSpec } from '@kubernetes/client-node';
import { HOSTNAME } from '../../../cluster/simulated/volume-kinds.js';
import { type JsonObject, removeFields, valueAt } from '../../../input/json.js';
import { isA } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { claimsOf, podSpecOf, replicasOf } from '../../../input/pod-spec.js';
import { DEFAULT_SECONDS, FAILURE_KEYS } from '../../../model/kubernetes/default-tolerations.js';
import { formatTaint } from '../../../model/kubernetes/taint.js';
import { tolerationOf } from '../../../model/kubernetes/toleration.js';
import { atLeast } from '../../../model/kubernetes/version.js';
import { ZONE } from '../../../model/kubernetes/zones.js';
import { isMeantToKeepPodsOff } from '../../audit/tolerated.js';
import { claimNamesOf } from '../copy/claims.js';
import { type Copy, type Member, nameOf } from '../copy/copy.js';
import { membersUnder } from '../copy/make-copy.js';
import { hasZones } from '../trials/plan.js';
import type { Reason } from '../trials/reasons.js';

/** One workload and its budgets, while remedies change them. */
export interface Draft {
  copy: Copy;
  version: string;
  member: Member;
  object: KubeObject;
  /** Those that select its pods. A remedy may add one, or take one out. */
  budgets: KubeObject[];
  /** Its pods must be placed anew. */
  isMoved?: boolean;
}

/** Changes the draft, and says in words what it has done. Nothing, if it is no remedy for this workload. */
type Remedy = (draft: Draft, reason: Reason) => string[] | undefined;

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

const specOf = ({ object }: Draft) => (podSpecOf(object) ?? {}) as Partial<V1PodSpec>;
const countOf = ({ object }: Draft) => Number(replicasOf(object));
const selectorOf = ({ object }: Draft) => valueAt(object, ['spec', 'selector']) as object;
/** Kubernetes heeds nodeTaintsPolicy from this version. */
const heedsTaints = ({ version }: Draft) => atLeast(version, '1.26.0');

/** Whether a pod of it could not start beside another, or could not leave its zone. */
function hasOwnVolume({ copy, member, object }: Draft): boolean {
  const named = claimNamesOf(object);
  const claims = copy.others
    .map((item) => item.object)
    .filter(
      (one) =>
        isA(one, 'PersistentVolumeClaim') &&
        nameOf(one).namespace === member.namespace &&
        named.includes(nameOf(one).name),
    );
  return [...claims, ...claimsOf(object)].some(
    (claim) => !String(valueAt(claim, ['spec', 'accessModes'])).includes('Many'),
  );
}

const spread: Remedy = (draft) => {
  if (hasOwnVolume(draft) || !isA(draft.object, 'Deployment', 'StatefulSet')) return undefined;
  const [spec, keys] = [specOf(draft), hasZones(draft.copy) ? [HOSTNAME, ZONE] : [HOSTNAME]];
  const firmness = heedsTaints(draft)
    ? { whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor' }
    : { whenUnsatisfiable: 'ScheduleAnyway' };
  spec.topologySpreadConstraints = [
    ...(spec.topologySpreadConstraints ?? []).filter(({ topologyKey }) => !keys.includes(topologyKey)),
    ...keys.map((topologyKey) => ({ maxSkew: 1, topologyKey, ...firmness, labelSelector: selectorOf(draft) })),
  ];
  draft.isMoved = true;
  return [`spread its pods over the ${keys.length > 1 ? 'nodes and zones' : 'nodes'}`];
};

/** A budget that other workloads share is not this one's to change. */
function ownBudgets({ budgets, copy, member }: Draft): KubeObject[] {
  return budgets.filter((budget) =>
    membersUnder(budget, copy.members).every((one) => one === member || /Job$/.test(one.kind)),
  );
}

const guard: Remedy = (draft) => {
  const { budgets, member, object } = draft;
  if (!isA(object, 'Deployment', 'StatefulSet', 'ReplicaSet') || countOf(draft) < 2) return undefined;
  if (budgets.length > 0) {
    const [budget] = ownBudgets(draft);
    const spec = budget?.spec as JsonObject | undefined;
    if (!budget || !spec) return undefined;
    // A number as minAvailable is the only limit that works beside a Job's pod.
    if (spec.maxUnavailable === 1 || spec.minAvailable === countOf(draft) - 1) return [];
    removeFields(spec, 'minAvailable');
    spec.maxUnavailable = 1;
    return [`let its disruption budget ${nameOf(budget).name} allow one eviction at a time`];
  }
  const taken = draft.copy.others.find(
    (one) =>
      isA(one.object, 'PodDisruptionBudget') &&
      nameOf(one.object).namespace === member.namespace &&
      nameOf(one.object).name === member.name,
  );
  const metadata = { name: taken ? `${member.name}-pods` : member.name, namespace: object.metadata?.namespace };
  const isShared = draft.copy.members.some(
    (one) => one !== member && membersUnder({ ...object, spec: { selector: selectorOf(draft) } }, [one]).length > 0,
  );
  const limit = isShared ? { minAvailable: countOf(draft) - 1 } : { maxUnavailable: 1 };
  budgets.push({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    spec: { ...limit, selector: selectorOf(draft) },
  });
  return ['give it a disruption budget'];
};

/** A StatefulSet, or a Deployment that stops its old pod first, is likely to be a program that must run only once. */
const replicate: Remedy = (draft, reason) => {
  const { object } = draft;
  if (!isA(object, 'Deployment') || hasOwnVolume(draft) || valueAt(object, ['spec', 'strategy', 'type']) === 'Recreate')
    return undefined;
  if (draft.member.seats.some(({ isUnready }) => isUnready) || Number(replicasOf(draft.member.object)) > 1)
    return undefined;
  (object.spec as JsonObject).replicas = 2;
  return [
    'run two replicas, if its program allows that',
    ...(spread(draft, reason) ?? []),
    ...(guard(draft, reason) ?? []),
  ];
};

const tolerate: Remedy = (draft, { taints = [] }) => {
  if (taints.length === 0 || taints.some(isMeantToKeepPodsOff)) return undefined;
  const spec = specOf(draft);
  spec.tolerations = [...taints.map(tolerationOf), ...(spec.tolerations ?? [])];
  return [`tolerate ${taints.map(formatTaint).join(', ')}, if it is meant to run on those nodes`];
};

function inBudget(change: (spec: JsonObject, draft: Draft) => void, words: string): Remedy {
  return (draft) => {
    const [budget] = ownBudgets(draft);
    if (!budget) return undefined;
    change(budget.spec as JsonObject, draft);
    return [`in the disruption budget ${nameOf(budget).name}, ${words}`];
  };
}

export const REMEDIES: Partial<Record<Reason['kind'], Remedy>> = {
  'one-replica': replicate,
  'one-node': spread,
  'one-zone': spread,
  'no-budget': guard,
  'loose-budget': guard,
  'tight-budget': (draft, reason) => (Number(replicasOf(draft.member.object)) > 1 ? guard : replicate)(draft, reason),
  // With two replicas, a webhook admits the replacement of its own pod.
  refused: (draft, reason) => (reason.words.includes('webhook') ? replicate(draft, reason) : undefined),
  taints: tolerate,
  'evicted-together': tolerate,
  'budget-without-scale': inBudget((spec, draft) => {
    removeFields(spec, 'maxUnavailable');
    spec.minAvailable = countOf(draft) - 1;
  }, 'give minAvailable as a number'),
  'budget-of-unready': inBudget(
    (spec) => (spec.unhealthyPodEvictionPolicy = 'AlwaysAllow'),
    'let unready pods be evicted',
  ),
  'two-budgets': (draft) => {
    const extra = ownBudgets(draft).slice(-(draft.budgets.length - 1));
    draft.budgets = draft.budgets.filter((budget) => !extra.includes(budget));
    return extra.length > 0
      ? [`delete the disruption budget ${extra.map((one) => nameOf(one).name).join(' and ')}`]
      : undefined;
  },
  spread: (draft) => {
    for (const constraint of specOf(draft).topologySpreadConstraints ?? []) {
      const hadMinimum = removeFields(constraint, 'minDomains').length > 0;
      if (!heedsTaints(draft) || (constraint.nodeTaintsPolicy === 'Honor' && !hadMinimum))
        constraint.whenUnsatisfiable = 'ScheduleAnyway';
      else constraint.nodeTaintsPolicy = 'Honor';
    }
    return ['let its topology spread leave out the nodes that cannot take a pod'];
  },
  'anti-affinity': (draft) => {
    const rules = specOf(draft).affinity?.podAntiAffinity;
    if (!rules?.[REQUIRED]) return undefined;
    rules[PREFERRED] = [
      ...(rules[PREFERRED] ?? []),
      ...rules[REQUIRED].map((podAffinityTerm) => ({ weight: 100, podAffinityTerm })),
    ];
    removeFields(rules, REQUIRED);
    return ['make its pod anti-affinity a preference, or add a node'];
  },
  'tolerates-failure': (draft) => {
    const spec = specOf(draft);
    // Of the tolerations that match a taint, the first counts. But a universal one also lets a new pod go to the failed node.
    if (spec.tolerations?.some(({ key, effect }) => !key && effect !== 'NoExecute') ?? true) return undefined;
    const others = (spec.tolerations ?? []).filter(({ key = '' }) => !FAILURE_KEYS.includes(key));
    spec.tolerations = [
      ...FAILURE_KEYS.map((key) => ({
        key,
        operator: 'Exists',
        effect: 'NoExecute',
        tolerationSeconds: DEFAULT_SECONDS,
      })),
      ...others,
    ];
    return [`tolerate a failed node only for ${DEFAULT_SECONDS} s`];
  },
};
