import { HOSTNAME } from '../../../cluster/simulated/volume-kinds.js';
import { keyOf } from '../../../history/rehearsal.js';
import { formatTaint, type Taint } from '../../../model/kubernetes/taint.js';
import { counted } from '../../../report/wording.js';
import { groupBy } from '../../../support/group-by.js';
import type { CopiedNode, Copy, Member } from '../copy/copy.js';
import type { Harm } from './harms.js';
import type { Trial } from './trial.js';

/** With more nodes that differ, several are lost together. */
const MOST_SINGLE_LOSSES = 12;
/** Where nodes have no zones, they are lost in this many parts. */
const PARTS = 3;

export const INSTALL: Trial = { id: 'install', title: 'where the pods start', disruptions: [], nodes: [] };

/** The first trials for these nodes of the copy. A loss that meets none of the `concerned` workloads is left out. */
export function trialsFor(copy: Copy, nodes: CopiedNode[], taints: Taint[], concerned: readonly Member[]): Trial[] {
  if (taints.length > 0) {
    const title = `${counted(nodes.length, 'node')} with ${taints.map(formatTaint).join(', ')}, and the pods made anew`;
    return [{ id: 'taint', title, disruptions: ['taint'], nodes, taints }];
  }
  const upgrade: Trial = {
    id: 'upgrade',
    title: `a rolling upgrade of ${counted(nodes.length, 'node')}`,
    disruptions: ['upgrade'],
    nodes,
  };
  const moving = (members: readonly Member[]) => members.filter(({ kind }) => kind !== 'DaemonSet');
  const met = new Set(moving(concerned).flatMap(({ seats }) => seats.map(({ node }) => node)));
  // Any workload may depend on another, as on a webhook.
  const held = groupBy(
    moving(copy.members).flatMap((member) => member.seats.map(({ node }) => ({ node, key: keyOf(member) }))),
    ({ node }) => node,
  );
  const isMet = (some: readonly CopiedNode[]) => some.some(({ name }) => met.has(name));
  const podsOn = ({ name }: CopiedNode) => (held.get(name) ?? []).map(({ key }) => key).sort();
  const likenessOf = (node: CopiedNode) =>
    JSON.stringify([{ ...node.options, labels: { ...node.options.labels, [HOSTNAME]: '' } }, podsOn(node)]);
  const distinct = [
    ...groupBy(
      nodes.filter((node) => isMet([node])),
      likenessOf,
    ).values(),
  ].map(([first]) => first);

  const zones = hasZones(copy)
    ? [...groupBy(nodes, ({ zone }) => zone)].filter(([zone, own]) => zone && isMet(own))
    : [];
  const isMany = distinct.length > MOST_SINGLE_LOSSES;
  const ofZones = zones.map(([zone = '', own]): Trial => ({
    id: `zone-loss ${zone}`,
    title: `the loss of zone ${zone}, with its ${counted(own.length, 'node')}`,
    disruptions: isMany || own.length === 1 ? ['zone-loss', 'node-loss'] : ['zone-loss'],
    nodes: own,
  }));
  const covered = new Set(ofZones.flatMap((trial) => (trial.disruptions.length > 1 ? trial.nodes : [])));
  const left = distinct.filter((node) => !covered.has(node));
  const groups =
    left.length > MOST_SINGLE_LOSSES
      ? groupBy(left.entries(), ([index]) => index % PARTS)
      : groupBy(left.entries(), ([index]) => index);
  return [upgrade, ...ofZones, ...[...groups.values()].map((group) => lossOf(group.map(([, node]) => node)))];
}

/** With one zone, its loss is that of the whole cluster. */
export function hasZones({ nodes }: Copy): boolean {
  return new Set(nodes.flatMap(({ zone }) => zone ?? [])).size > 1;
}

function lossOf(nodes: CopiedNode[]): Trial {
  const what = `${nodes[0]?.name ?? ''}${nodes.length > 1 ? ` and ${counted(nodes.length - 1, 'other')}` : ''}`;
  return { id: `node-loss ${what}`, title: `the loss of the node ${what}`, disruptions: ['node-loss'], nodes };
}

/**
 * The loss of one node for each workload that the loss of several has harmed: the one with the most of its pods, and of
 * those the fullest. One node stands for as many workloads as it can. `untried` are those for which there is no room.
 */
export function followUps(
  copy: Copy,
  suspects: readonly { harm: Harm; lost: CopiedNode[] }[],
): { trials: Trial[]; untried: Member[] } {
  const load = groupBy(
    copy.members.flatMap(({ seats }) => seats),
    ({ node }) => node,
  );
  const worstFor = new Map<Member, CopiedNode[]>();
  for (const [member, own] of groupBy(suspects, ({ harm }) => harm.member)) {
    const podsOn = ({ name }: CopiedNode) => own[0].harm.nodes.filter((node) => node === name).length;
    const lost = own.flatMap((one) => one.lost);
    const most = Math.max(...lost.map(podsOn));
    worstFor.set(
      member,
      lost.filter((node) => podsOn(node) === most),
    );
  }
  const trials: Trial[] = [];
  while (worstFor.size > 0 && trials.length < MOST_SINGLE_LOSSES) {
    const votes = [...groupBy([...worstFor.values()].flat(), (node) => node).values()];
    const fullness = ([{ name }]: [CopiedNode, ...CopiedNode[]]) => load.get(name)?.length ?? 0;
    const [node] = votes.reduce((best, next) =>
      (next.length - best.length || fullness(next) - fullness(best)) > 0 ? next : best,
    );
    trials.push(lossOf([node]));
    for (const [member, worst] of worstFor) if (worst.includes(node)) worstFor.delete(member);
  }
  return { trials, untried: [...worstFor.keys()] };
}
