import { join, relative, resolve } from 'node:path';
import type { V1PodSpec } from '@kubernetes/client-node';
import { dump } from 'js-yaml';
import { keyOf } from '../../../history/rehearsal.js';
import { isA, isKnownClusterWide } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { podSpecOf } from '../../../input/pod-spec.js';
import { formatTaint } from '../../../model/kubernetes/taint.js';
import { DISRUPTION_WORDS } from '../../../report/problems/wording.js';
import type { NodePool } from '../../../script/node-pools.js';
import { MOST } from '../../../steps/limits.js';
import { groupBy } from '../../../support/group-by.js';
import { claimNamesOf, claimsSimulatedBy } from '../copy/claims.js';
import { type CopiedNode, type Copy, type Member, nameOf } from '../copy/copy.js';
import { membersUnder } from '../copy/make-copy.js';
import { keptWorkload } from '../copy/members.js';
import { lessPods } from '../copy/nodes.js';
import type { Finding } from '../trials/trial.js';
import { save } from './save.js';

const MOST_FILES = 200;

export interface Origin {
  /** The user's own, if a step file can create them. Otherwise it holds what was copied of its workload. */
  files: readonly string[];
  version: string;
}

/** Writes a step file for each finding, and answers with their paths from the run's folder. */
export function writeStepFiles(
  folder: string,
  copy: Copy,
  findings: readonly Finding[],
  { files, version }: Origin,
): Map<Finding, string> {
  const paths = new Map<Finding, string>();
  if (copy.nodes.length > MOST.nodes) return paths;
  for (const finding of findings.slice(0, MOST_FILES)) {
    const { member, disruption, reason } = finding;
    const own = files.map((file) => relative(join(folder, 'findings'), resolve(file)));
    const comment = `${reason.words}. Run this with --time-scale auto --kubernetes ${version}. It passes when the problem is gone.`;
    const yaml = dump(documentOf(copy, finding, own), { flowLevel: 3, lineWidth: -1, noRefs: true, skipInvalid: true });
    paths.set(finding, save(folder, 'findings', `${keyOf(member)}-${disruption}`, comment, yaml));
  }
  return paths;
}

function documentOf(copy: Copy, { member, disruption, trial, sharedNode }: Finding, files: readonly string[]): object {
  const { kind, name, namespace } = member;
  const pod = { pod: `${kind.toLowerCase()}/${name}`, ...(namespace !== 'default' && { namespace }) };
  const numbersOf = (nodes: readonly CopiedNode[]) => nodes.map((node) => copy.nodes.indexOf(node) + 1);
  const isInline = files.length === 0;
  const node = trial.nodes.length === copy.nodes.length ? 'all' : numbersOf(trial.nodes);
  const running = { running: pod.pod, namespace: pod.namespace };
  const disturb = {
    upgrade: [{ drain: node }],
    'node-loss': [{ failNode: 'silent', node: running }],
    'zone-loss': [{ failNode: 'silent', node }],
    taint: [{ taint: trial.taints?.map(formatTaint), node }, { recreatePods: node }],
  }[disruption];

  // Its first pods start on the nodes where they were, if the others are closed meanwhile.
  const closed = numbersOf(
    copy.nodes.filter(
      (one) =>
        isInline && member.isStored && kind !== 'DaemonSet' && !member.seats.some((seat) => seat.node === one.name),
    ),
  );
  // Where a drained pod lands may differ from run to run, so the pods are brought together first.
  const others = sharedNode === undefined ? [] : numbersOf(copy.nodes.filter((one) => one.name !== sharedNode));
  const gather = [{ cordon: others }, { recreatePods: others }, { uncordon: others }, { expect: 'ready', ...pod }];
  const cordoned = numbersOf(copy.nodes.filter(({ isCordoned }) => isCordoned));
  const create = isInline
    ? [{ create: { apiVersion: 'v1', kind: 'List', items: objectsFor(member, copy) } }]
    : files.map((file) => ({ create: file }));
  return {
    title: `${kind} ${name} stays up in ${DISRUPTION_WORDS[disruption]}`,
    nodes: poolsOf(isInline ? withRoomLeft(copy, member) : copy.nodes),
    steps: [
      ...(closed.length > 0 ? [{ cordon: closed }, ...create, { uncordon: closed }] : create),
      ...(others.length > 0 ? gather : []),
      ...(cordoned.length > 0 ? [{ cordon: cordoned }] : []),
      ...(disruption === 'taint' || kind === 'Job' ? [] : [{ keepReady: 1, ...pod }]),
      ...disturb,
      { expect: 'ready', ...pod },
    ],
  };
}

/** Neighbours that are alike are one pool, so that each node keeps its number. */
function poolsOf(nodes: readonly CopiedNode[]): NodePool[] {
  const pools: NodePool[] = [];
  for (const { options } of nodes) {
    const [last, next] = [pools.at(-1), { count: 1, ...options }];
    if (last && JSON.stringify({ ...last, count: 1 }) === JSON.stringify(next)) last.count = (last.count ?? 1) + 1;
    else pools.push(next);
  }
  return pools;
}

/** The other workloads are not in the file, so the room that they take is left out of the nodes. */
function withRoomLeft({ nodes, members }: Copy, member: Member): CopiedNode[] {
  const pods = members
    .filter((other) => keyOf(other) !== keyOf(member) && other.isStored && other.kind !== 'Job')
    .flatMap(({ seats, object }) =>
      seats.map(({ node }) => ({ node, spec: podSpecOf(object) as unknown as V1PodSpec })),
    );
  const byNode = groupBy(pods, ({ node }) => node);
  return nodes.map((node) => ({
    ...node,
    options: lessPods(
      node.options,
      (byNode.get(node.name) ?? []).map(({ spec }) => spec),
    ),
  }));
}

/** The workload, all that shares a budget with it, and their budgets, claims and classes. */
function objectsFor(member: Member, copy: Copy): KubeObject[] {
  const near = copy.others
    .map(({ object }) => object)
    .filter((one) => !isKnownClusterWide(one) && nameOf(one).namespace === member.namespace);
  const budgets = near.filter((one) => isA(one, 'PodDisruptionBudget') && membersUnder(one, [member]).length > 0);
  const members = new Map(
    [member, ...budgets.flatMap((one) => membersUnder(one, copy.members))].map((one) => [
      keyOf(one),
      keptWorkload(one),
    ]),
  );
  const specs = [...members.values()].map((object) => podSpecOf(object) ?? {});
  const claims = [...members.values()].flatMap(claimNamesOf);
  const classes = specs.flatMap(({ priorityClassName, runtimeClassName }) => [priorityClassName, runtimeClassName]);
  return [
    ...copy.classes.filter((one) => classes.includes(nameOf(one).name)),
    ...near.filter((one) => isA(one, 'PersistentVolumeClaim') && claims.includes(nameOf(one).name)),
    ...budgets,
    ...members.values(),
  ].map(claimsSimulatedBy(copy.storage));
}
