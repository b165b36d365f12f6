import { type Fix, keyOf } from '../../../history/rehearsal.js';
import { scalingOf } from '../../../input/autoscalers.js';
import { type JsonObject, removeFields, valueAt } from '../../../input/json.js';
import { isA } from '../../../input/kinds.js';
import { patchBetween } from '../../../input/merge-patch.js';
import type { KubeObject } from '../../../input/objects.js';
import { groupBy } from '../../../support/group-by.js';
import { type Copy, type Member, nameOf } from '../copy/copy.js';
import { membersUnder } from '../copy/make-copy.js';
import type { Finding } from '../trials/trial.js';
import { type Draft, REMEDIES } from './remedies.js';

export interface Fixes {
  /** With every patch. */
  copy: Copy;
  /** One patch for each workload, by its key. It is for all of that workload's problems, and is proved as a whole. */
  patches: Map<string, Omit<Fix, 'proved'>>;
}

/** The usual remedies for these findings. Nothing of the user's is changed. */
export function fixesFor(copy: Copy, findings: readonly Finding[], version: string): Fixes {
  const patches: Fixes['patches'] = new Map();
  const [members, others] = [new Map(copy.members.map((one) => [keyOf(one), one])), new Set(copy.others)];
  const allBudgets = copy.others.filter(({ object }) => isA(object, 'PodDisruptionBudget'));
  for (const [key, own] of groupBy(findings, ({ member }) => keyOf(member))) {
    const member = members.get(key) as Member;
    const old = allBudgets.filter(({ object }) => membersUnder(object, [member]).length > 0);
    const draft: Draft = {
      copy,
      version,
      member,
      ...structuredClone({ object: member.object, budgets: old.map(({ object }) => object) }),
    };
    const reasons = new Map(own.map(({ reason }) => [reason.kind, reason]));
    const advice = new Set([...reasons].flatMap(([kind, reason]) => REMEDIES[kind]?.(draft, reason) ?? []));
    const items = [
      ...workloadPatches(draft),
      ...budgetPatches(
        old.map(({ object }) => object),
        draft.budgets,
      ),
    ];
    if (items.length === 0) continue;

    const patch = items.length > 1 ? { apiVersion: 'v1', kind: 'List', items } : (items[0] as JsonObject);
    patches.set(key, { advice: [...advice].join('; '), patch });
    members.set(key, { ...member, object: draft.object, seats: draft.isMoved ? [] : member.seats });
    const changed = new Set(items.flatMap((item) => (item.kind === 'PodDisruptionBudget' ? nameOf(item).name : [])));
    for (const item of old) if (changed.has(nameOf(item.object).name)) others.delete(item);
    for (const object of draft.budgets)
      if (changed.has(nameOf(object).name)) others.add({ object, place: {}, isStored: false });
  }
  return { copy: { ...copy, members: [...members.values()], others: [...others] }, patches };
}

function headOf({ apiVersion, kind, metadata: { name, namespace } = {} }: KubeObject): KubeObject {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } };
}

/** An autoscaler would take a change of `replicas` back. */
function workloadPatches({ member, object }: Draft): KubeObject[] {
  const patch = patchBetween(member.object, object);
  const [replicas, autoscaler] = [valueAt(patch, ['spec', 'replicas']), member.autoscaler?.object];
  if (!patch) return [];
  if (typeof replicas !== 'number' || !autoscaler) return [{ ...headOf(object), ...patch }];
  removeFields(patch.spec, 'replicas');
  const limits = {
    minReplicas: replicas,
    ...((scalingOf(autoscaler)?.most ?? 0) < replicas && { maxReplicas: replicas }),
  };
  return [
    { ...headOf(object), ...patch },
    { ...headOf(autoscaler), spec: limits },
  ];
}

function budgetPatches(old: readonly KubeObject[], now: readonly KubeObject[]): KubeObject[] {
  const namesake = (budget: KubeObject, among: readonly KubeObject[]) =>
    among.find((one) => nameOf(one).name === nameOf(budget).name);
  return [
    ...now.flatMap((budget) => {
      const patch = patchBetween(namesake(budget, old) ?? {}, budget);
      return patch ? { ...patch, ...headOf(budget) } : [];
    }),
    ...old.filter((budget) => !namesake(budget, now)).map((budget) => ({ ...headOf(budget), $patch: 'delete' })),
  ];
}
