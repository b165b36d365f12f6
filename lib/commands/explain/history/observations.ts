import type { Span } from '../../../model/history/span.js';
import { groupBy } from '../../../support/group-by.js';
import type { Offsets } from '../clocks.js';
import type { AuditedRequest, DumpSource, Evidence, NodeRecord, ObjectRecord, PodRecord } from '../input/records.js';
import { succeeded } from '../input/requests.js';

/** A successful write of an object, or its place in a dump. */
export interface Observation<T> {
  from: number;
  at: number;
  /** Absent for a dump. */
  request?: AuditedRequest;
  /** Absent where the log has no body. */
  record?: T;
}

/** The times within an object are rounded down to this. */
export const SECOND_MS = 1000;
/** With that, and with another server's clock, they may differ this much from the times of the log. */
export const OBJECT_CLOCK_MS = 4000;
/** GKE gives a request one time, at its end. */
const GKE_REQUEST_MS = 200;

/** From its arrival to its answer, by the first server's clock. */
export function spanOf({ source, at, answeredAt = at }: AuditedRequest, offsets: Offsets): Span {
  const aheadMs = offsets.get(source) ?? 0;
  return { from: at - aheadMs - (source.envelope === 'gke' ? GKE_REQUEST_MS : 0), to: answeredAt - aheadMs };
}

/** Whether it can change taints or tolerations. A write of the status cannot. */
export function writesSpec({ verb, subresource }: AuditedRequest): boolean {
  return !subresource && (verb === 'patch' || verb === 'update');
}

export function nameOf({ namespace = '', pod }: { namespace?: string; pod?: string }): string {
  return `${namespace}/${pod ?? ''}`;
}

/** The observations of each node by its name, and of the pods of each `namespace/name`, in the order of the writes. */
export function observationsOf(evidence: Evidence, offsets: Offsets, logEndsAt?: number) {
  const nodes: [string, Observation<NodeRecord>][] = [];
  const pods: [string, Observation<PodRecord>][] = [];
  const sweeps: (Observation<PodRecord> & { request: AuditedRequest })[] = [];
  for (const request of evidence.requests) {
    const { resource, verb, namespace, name } = request;
    if (!succeeded(request) || verb === 'get' || verb === 'list' || verb === 'watch') continue;
    const { from, to: at } = spanOf(request, offsets);
    if (resource === 'nodes' && name) nodes.push([name, { from, at, request, record: request.node }]);
    if (resource !== 'pods') continue;
    if (name) pods.push([nameOf({ namespace, pod: name }), { from, at, request, record: request.pod }]);
    // These are the pods as they were before the request, so their versions say nothing about its place.
    for (const pod of request.pods ?? [])
      pods.push([nameOf(pod.state), { from, at, request, record: { ...pod, resourceVersion: undefined } }]);
    if (verb === 'deletecollection' && !request.pods && !request.selective) sweeps.push({ from, at, request });
  }
  const sweepsIn = groupBy(sweeps, ({ request }) => request.namespace ?? '');
  const takenAt = dumpTimes(evidence, logEndsAt);
  const dumped = <T extends { source: DumpSource }>(record: T) => {
    const at = takenAt.get(record.source) ?? 0;
    return { from: at, at, record };
  };
  for (const node of evidence.nodes) nodes.push([node.state.node, dumped(node)]);
  for (const pod of evidence.pods) pods.push([nameOf(pod.state), dumped(pod)]);

  const byName = <T extends NodeRecord | PodRecord>(
    all: [string, Observation<T>][],
    more: (name: string) => Observation<T>[],
  ) =>
    new Map(
      [...groupBy(all, ([name]) => name)].map(([name, own]) => [
        name,
        inOrder([...own.map(([, observation]) => observation), ...more(name)]),
      ]),
    );
  return {
    nodes: byName(nodes, () => []),
    pods: byName(pods, (name) => (sweepsIn.get(name.slice(0, name.indexOf('/'))) ?? []).map((one) => ({ ...one }))),
  };
}

/** By time, but by resourceVersion among those that have one. A write was made before any later one was answered. */
export function inOrder<T extends Observation<ObjectRecord>>(observations: T[]): T[] {
  const versionOf = ({ record }: T) => record?.resourceVersion ?? 0;
  // A write that changes nothing, and a dump, repeat a version.
  const rankOf = ({ request }: T) => (request ? Number(request.verb !== 'create') : 2);
  const byTime = observations.sort((a, b) => a.from - b.from);
  const byVersion = byTime
    .filter(versionOf)
    .sort((a, b) => versionOf(a) - versionOf(b) || rankOf(a) - rankOf(b))
    .reverse();
  const ordered = byTime.map((observation) =>
    versionOf(observation) ? (byVersion.pop() ?? observation) : observation,
  );
  let latest = Infinity;
  for (const observation of ordered.toReversed()) {
    if (!observation.request) continue;
    observation.at = latest = Math.min(observation.at, latest);
    observation.from = Math.min(observation.from, observation.at);
  }
  return ordered;
}

/**
 * The earliest time at which each file of a dump can have been taken. One that does not say so is taken to be from the
 * end of the audit log, unless that log has a later version of one of its objects.
 */
function dumpTimes({ sources, requests, nodes, pods }: Evidence, logEndsAt = 0): Map<DumpSource, number> {
  const dumps = sources.filter((source) => source.kind === 'dump');
  if (dumps.length === 0) return new Map();
  const logged = new Map<string, number>();
  for (const { node, pod } of requests) {
    const [key, version = 0] = [pod?.state.uid ?? node?.state.node, (node ?? pod)?.resourceVersion];
    if (key) logged.set(key, Math.max(version, logged.get(key) ?? 0));
  }
  const isOutdated = (key: string, { resourceVersion = Infinity }) => resourceVersion < (logged.get(key) ?? 0);
  const outdated = new Set([
    ...nodes.filter((node) => isOutdated(node.state.node, node)).map(({ source }) => source),
    ...pods.filter((pod) => isOutdated(pod.state.uid, pod)).map(({ source }) => source),
  ]);
  const times = new Map<DumpSource, number>();
  for (const bundle of groupBy(dumps, ({ collected }) => String(collected?.from)).values()) {
    const latest = bundle.reduce((last, { covers }) => Math.max(last, covers?.to ?? 0), 0);
    const isLast = !bundle.some((file) => outdated.has(file));
    for (const file of bundle) {
      const { collected, covers } = file;
      times.set(file, collected ? Math.max(collected.from, covers?.to ?? 0) : Math.max(latest, isLast ? logEndsAt : 0));
    }
  }
  return times;
}
