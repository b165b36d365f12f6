import { keyOf, type Unknown } from '../../../history/rehearsal.js';
import { isCustomResource } from '../../../input/custom-resource.js';
import { hookOf } from '../../../input/hooks.js';
import { objectsIn, removeFields, valueAt } from '../../../input/json.js';
import { groupOf, isA, isKnownClusterWide } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { podLabelsOf, podSpecOf } from '../../../input/pod-spec.js';
import { inReleaseNamespaces } from '../../../input/release-namespace.js';
import { isSelectedBy } from '../../../model/kubernetes/selector.js';
import type { NodePool } from '../../../script/node-pools.js';
import { InputError } from '../../../support/input-error.js';
import { tolerationListsOf } from '../../audit/custom-resources.js';
import type { Item, Source } from '../source/source.js';
import { type Copy, type Member, nameOf, serves } from './copy.js';
import { keptClaimSpec, pick, shellOf } from './kept-fields.js';
import { membersOf } from './members.js';
import { copiedNodes, nodesOfPools } from './nodes.js';
import { choosePools } from './pools.js';
import { webhooksAmong } from './webhooks.js';

const MOST_NODES = 1000;

/** The fields that are kept of each kind in a namespace, besides workloads and webhooks. */
const KEPT: Record<string, (object: KubeObject) => Record<string, unknown>> = {
  Namespace: () => ({}),
  PodDisruptionBudget: ({ spec }) => ({ apiVersion: 'policy/v1', spec }),
  PersistentVolumeClaim: ({ spec }) => ({ spec: keptClaimSpec(spec) }),
  ResourceQuota: ({ spec }) => ({ spec }),
  LimitRange: ({ spec }) => ({ spec }),
  // Only so that a remark can name one that a manifest needs and lacks.
  Secret: () => ({}),
  ConfigMap: () => ({}),
};

/** `pools` are those of the settings file. `chosen` is set if the source had no nodes, and there were none there. */
export function copyOf(source: Source, pools?: NodePool[]): Copy & { chosen?: NodePool[] } {
  const [items, unknown, remarks] = [installed(source.items), [] as Unknown[], [...source.remarks]];
  const ofKinds = (...kinds: string[]) => items.filter(({ object }) => isA(object, ...kinds));
  const own = copiedNodes(items, remarks);
  const names = new Set(own.map(({ name }) => name));
  const members = membersOf(
    items,
    (name) => names.has(name),
    (one) => unknown.push(one),
  );
  unknown.push(...items.flatMap(operatedBy));
  if (!members.some(serves))
    throw new InputError(
      `There is no workload to rehearse${unknown.length > 0 ? ', but for those that an operator makes. Give a dump or the cluster, which has their pods' : '. Give Deployments, StatefulSets, DaemonSets or Pods'}.`,
    );

  const ofStorage = ofKinds('PersistentVolume', 'StorageClass', 'CSIDriver');
  const [storage, isStorageNew] = [ofStorage.map(({ object }) => object), items.every(({ isStored }) => !isStored)];
  const chosen = own.length > 0 || pools ? undefined : choosePools(members, storage);
  const nodes = own.length > 0 ? own : nodesOfPools(pools ?? chosen ?? []);
  if (nodes.length > MOST_NODES)
    throw new InputError(
      `There are ${nodes.length} nodes, and a rehearsal may have ${MOST_NODES}. Give a dump of one pool.`,
    );
  if (own.length > 0 && pools) remarks.push('The nodes of the settings file are not used, as the input has nodes.');
  if (members.some(({ isStored }) => isStored) && !source.version && ofKinds('PodDisruptionBudget').length === 0)
    remarks.push('The dump has no disruption budget. If the cluster has some, add "kubectl get pdb -A -o yaml".');

  const classes = ofKinds('PriorityClass', 'RuntimeClass')
    .filter(({ object }) => !object.metadata?.name?.startsWith('system-'))
    .map(({ object }) =>
      shellOf(object, pick(object, 'value globalDefault preemptionPolicy handler overhead scheduling')),
    );
  for (const member of members) dropMissingClasses(member, classes);
  const used = new Set(members.map(({ namespace }) => namespace));
  const isNeeded = ({ object, isStored }: Item) =>
    !isStored ||
    (!isA(object, 'Secret', 'ConfigMap') &&
      used.has(isA(object, 'Namespace') ? nameOf(object).name : nameOf(object).namespace));
  const kept = ofKinds(...Object.keys(KEPT)).filter(isNeeded);
  unknown.push(...kept.flatMap((item) => underOperatedBudget(item, members)), ...unreadIn(source, members));
  const others = [
    ...kept.map((item) => ({ ...item, object: shellOf(item.object, KEPT[item.object.kind]?.(item.object)) })),
    ...missingClaims(members, kept, unknown),
    ...webhooksAmong(items, members),
  ];
  const whyKinder = whyKinderThan(source, own.length > 0);
  return { nodes, members, others, classes, storage, isStorageNew, unknown, whyKinder, remarks, chosen };
}

function whyKinderThan({ items, lacksOtherPods }: Source, hasNodes: boolean): string | undefined {
  const isPlaced = ({ object, isStored }: Item) => isStored && isA(object, 'Pod') && !!podSpecOf(object)?.nodeName;
  if (!hasNodes && items.some(isPlaced))
    return 'the dump has no nodes, so its pods did not start where they were. Add "kubectl get nodes -o yaml"';
  return lacksOtherPods
    ? 'this user may not list the pods of other namespaces, so the nodes had more room here than they really have. Ask for the role evictest-rehearse'
    : undefined;
}

/** What is there some time after an install, each object once and in its namespace. */
function installed(all: readonly Item[]): Item[] {
  const written = all.filter(({ isStored }) => !isStored);
  const placed = inReleaseNamespaces(written.map(({ object }) => object));
  const objectOf = new Map(written.map((item, index) => [item, placed[index]]));
  const items = all
    .map((item) => ({ ...item, object: objectOf.get(item) ?? item.object }))
    .filter(({ object, isStored }) => {
      const hook = isStored ? undefined : hookOf(object);
      return !hook || (hook.phases.length > 0 && !hook.isRemoved);
    });
  const identityOf = ({ object }: Item) =>
    `${groupOf(object)} ${keyOf({ ...nameOf(object), ...(isKnownClusterWide(object) && { namespace: '' }) })}`;
  return [...new Map(items.map((item) => [identityOf(item), item])).values()];
}

/** In a dump, the pods that an operator has made stand for its custom resource. */
function operatedBy({ object, place, isStored }: Item): Unknown[] {
  if (isStored || !(isCustomResource(object) || object.kind === 'DeploymentConfig')) return [];
  const hasCount = ['replicas', 'instances'].some((field) => valueAt(object, ['spec', field]) !== undefined);
  const makesPods = hasCount || !!podSpecOf(object) || tolerationListsOf(object).length > 0;
  const reason = 'its operator is not running here, so it has no pods. Rehearse a cluster on which it is installed';
  return makesPods ? [{ ...nameOf(object), ...place, reason }] : [];
}

/** An operator may change its budget while a node is drained, and only it knows when. */
function underOperatedBudget({ object }: Item, members: readonly Member[]): Unknown[] {
  const [owner] = objectsIn(object.metadata?.ownerReferences) as unknown as (KubeObject & { name: string })[];
  if (!isA(object, 'PodDisruptionBudget') || !owner || !isCustomResource(owner)) return [];
  const reason = `its disruption budget ${nameOf(object).name} belongs to ${owner.kind} ${owner.name}, whose operator is not running here`;
  return membersUnder(object, members)
    .filter(({ isOperated }) => !isOperated)
    .map((member) => unknownOf(member, reason, 'upgrade'));
}

export function membersUnder(budget: KubeObject, members: readonly Member[]): Member[] {
  const selector = valueAt(budget, ['spec', 'selector']) ?? undefined;
  const { namespace } = nameOf(budget);
  return members.filter((one) => one.namespace === namespace && isSelectedBy(selector, podLabelsOf(one.object) ?? {}));
}

export function unknownOf(
  { namespace, kind, name, place }: Member,
  reason: string,
  disruption?: Unknown['disruption'],
): Unknown {
  return { namespace, kind, name, ...place, disruption, reason };
}

function unreadIn({ unread }: Source, members: readonly Member[]): Unknown[] {
  const cause = unread.get('PodDisruptionBudget');
  const unguarded = members.filter((member) => cause && serves(member) && member.kind !== 'DaemonSet');
  return [
    ...[...unread].map(([kind, why]) => ({ namespace: '', kind, name: '', reason: `they could not be read: ${why}` })),
    ...unguarded.map((member) => unknownOf(member, 'its disruption budgets could not be read', 'upgrade')),
  ];
}

function dropMissingClasses({ object }: Member, classes: readonly KubeObject[]): void {
  const spec = podSpecOf(object) ?? {};
  for (const [field, kind] of Object.entries({
    priorityClassName: 'PriorityClass',
    runtimeClassName: 'RuntimeClass',
  })) {
    const isThere = classes.some((one) => one.kind === kind && one.metadata?.name === spec[field]);
    if (!isThere && !/^system-(node|cluster)-critical$/.test(String(spec[field]))) removeFields(spec, field);
  }
}

/** Its pods get a volume that can go anywhere, so that they start and take their room. */
function missingClaims(members: readonly Member[], given: readonly Item[], unknown: Unknown[]): Item[] {
  const known = new Set(given.map(({ object }) => keyOf(nameOf(object))));
  return members
    .flatMap((member) =>
      objectsIn(podSpecOf(member.object)?.volumes).flatMap((volume) => {
        const [name, { namespace }] = [valueAt(volume, ['persistentVolumeClaim', 'claimName']), member];
        const isOwn = objectsIn(valueAt(member.object, ['spec', 'volumeClaimTemplates'])).some(
          (claim) => valueAt(claim, ['metadata', 'name']) === volume.name,
        );
        if (typeof name !== 'string' || isOwn || known.has(keyOf({ namespace, kind: 'PersistentVolumeClaim', name })))
          return [];
        unknown.push(unknownOf(member, `its claim ${name} was not given, so nothing says where its volume can go`));
        const spec = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1' } } };
        const object = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name, namespace }, spec };
        return { object, place: {}, isStored: true };
      }),
    )
    .filter(
      (item, index, all) =>
        all.findIndex(({ object }) => keyOf(nameOf(object)) === keyOf(nameOf(item.object))) === index,
    );
}
