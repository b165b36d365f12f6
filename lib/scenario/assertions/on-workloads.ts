import { sleep } from '../../support/clock.js';
import { inSeconds } from '../../support/duration.js';
import { type PodLife, tolerationsOf } from '../../model/history/lives.js';
import { formatTaint, parseTaint } from '../../model/kubernetes/taint.js';
import { blockingTaints, firstMatch } from '../../model/kubernetes/toleration.js';
import type { Context } from '../context.js';
import type { TestNode } from '../node.js';
import type { ScenarioRuntime } from '../runtime.js';
import { Workload } from '../workload.js';
import { conclude, timeToConverge } from './conclude.js';

/** One workload, or everything in the scenario's namespace. */
export type Group = Workload | Context;

function livePods(group: Group): PodLife[] {
  const lives = group instanceof Workload ? group.lives : [...group.runtime.timeline.pods.values()];
  return lives.filter(({ deletedAt }) => deletedAt === undefined);
}

function subjectOf(group: Group): string {
  return group instanceof Workload ? `${group.kind} ${group.name}` : 'the namespace';
}

function aboutGroup(group: Group): { workload?: string } {
  return group instanceof Workload ? { workload: `${group.kind}/${group.name}` } : {};
}

/** By what a user would look for: a Deployment, not its ReplicaSet. */
function nameOf({ name, owner }: PodLife): string {
  return owner
    ? `${owner.replace(/^ReplicaSet(\/.*)-[^-]+$/, 'Deployment$1').replace('/', ' ')} (pod ${name})`
    : `pod ${name}`;
}

function whereIs(pod: PodLife, runtime: ScenarioRuntime): string {
  if (pod.node) return `${nameOf(pod)} is ${pod.phase} on ${pod.node.name}`;
  const nodes = [...runtime.timeline.nodes.values()].filter(({ name }) => (pod.pinnedTo ?? name) === name);
  const missing = new Set(
    nodes.flatMap(({ standing }) =>
      blockingTaints(
        tolerationsOf(pod),
        standing.map(({ taint }) => taint),
      ).map(formatTaint),
    ),
  );
  return `${nameOf(pod)} is Pending${missing.size > 0 ? `, as it does not tolerate ${[...missing].join(', ')}` : ''}`;
}

export async function runOn(workload: Workload, nodes: TestNode | TestNode[], inTime?: string): Promise<void> {
  const { runtime } = workload;
  const wanted = [nodes]
    .flat()
    .map(({ name }) => name)
    .sort();
  const holds = () => {
    const pods = livePods(workload);
    const used = [...new Set(pods.map(({ node }) => node?.name))].sort();
    const single = workload.kind !== 'DaemonSet' || pods.length === used.length;
    return single && pods.every(({ phase }) => phase === 'Running') && used.join() === wanted.join();
  };
  const passed = await runtime.until(holds, timeToConverge(runtime, inTime));
  const observed =
    livePods(workload)
      .map((pod) => whereIs(pod, runtime))
      .join('; ') || 'it has no pod';
  conclude(runtime, {
    check: 'runOn',
    passed,
    subject: subjectOf(workload),
    expected: `to run on exactly ${wanted.join(', ') || 'no node'}`,
    observed,
    about: aboutGroup(workload),
  });
}

export async function nothingPending(group: Group, inTime?: string): Promise<void> {
  const { runtime } = group;
  const pending = () => livePods(group).filter(({ phase }) => phase === 'Pending');
  const passed = await runtime.until(() => pending().length === 0, timeToConverge(runtime, inTime));
  const observed =
    pending()
      .map((pod) => whereIs(pod, runtime))
      .join('; ') || 'none is';
  conclude(runtime, {
    check: 'nothingPending',
    passed,
    subject: subjectOf(group),
    expected: 'to have no Pending pod',
    observed,
    about: aboutGroup(group),
  });
}

export async function keepItsPods(group: Group, duration: string): Promise<void> {
  const { runtime } = group;
  const [before, until] = [livePods(group), runtime.now() + runtime.ms(duration)];
  const changes = () => [
    ...before.filter(({ deletedAt }) => deletedAt !== undefined).map(({ name }) => `${name} was deleted`),
    ...livePods(group)
      .filter((pod) => !before.includes(pod))
      .map(({ name }) => `${name} is new`),
  ];
  const passed = !(await runtime.until(
    () => changes().length > 0,
    () => until,
  ));
  const expected = `to keep the same ${before.length} pods until ${inSeconds(until)}`;
  conclude(runtime, {
    check: 'keepItsPods',
    passed,
    subject: subjectOf(group),
    expected,
    observed: changes().join(', ') || 'it did',
  });
}

export function tolerate(group: Group, ...typed: (string | string[])[]): Promise<void> {
  const [taints, pods] = [typed.flat().map((text) => parseTaint(text)), livePods(group)];
  const lacking = pods.flatMap((pod) => {
    const missing = taints.filter((taint) => !firstMatch(tolerationsOf(pod), taint));
    return missing.length > 0 ? [`${nameOf(pod)} lacks ${missing.map(formatTaint).join(', ')}`] : [];
  });
  const observed = pods.length === 0 ? 'it has no pod' : lacking.join('; ') || `all ${pods.length} do`;
  const expected = `to tolerate ${taints.map(formatTaint).join(', ')} in every pod`;
  conclude(group.runtime, {
    check: 'tolerate',
    passed: pods.length > 0 && lacking.length === 0,
    subject: subjectOf(group),
    expected,
    observed,
  });
  return Promise.resolve();
}

/** Workloads are not watched, so this one reads. The server leaves out a counter that is 0. */
export async function status(workload: Workload, field: string, wanted: number, inTime?: string): Promise<void> {
  const { runtime } = workload;
  const deadline = timeToConverge(runtime, inTime);
  const read = async () => (await workload.read<{ status?: Record<string, unknown> }>()).status?.[field] ?? 0;
  let value = await read();
  for (; value !== wanted && runtime.now() < deadline(); value = await read()) await sleep(100, runtime.signal);
  const observed = `it is ${JSON.stringify(value)} at ${inSeconds(runtime.now())}`;
  conclude(runtime, {
    check: 'status',
    passed: value === wanted,
    subject: subjectOf(workload),
    expected: `to report ${field} ${wanted}`,
    observed,
    about: { ...aboutGroup(workload), field, value: wanted },
  });
}
