import { type Entry, HISTORY_FORMAT, type StartEntry } from '../../../model/history/entry.js';
import type { Span } from '../../../model/history/span.js';
import { DRAIN_PODS_PER_SECOND } from '../../../model/rules/deadlines/backlog.js';
import type { Offsets } from '../clocks.js';
import type { Evidence } from '../input/records.js';
import { callsOf, eventsOf, restartsOf } from './controller.js';
import { type DeviceFacts, deviceFactsOf } from './devices.js';
import { type NodeFacts, nodeFactsOf } from './nodes.js';
import { type PodFacts, podFactsOf } from './pods.js';
import { SECOND_MS, observationsOf } from './observations.js';
import { stallsOf } from './stalls.js';

export type Heading = Pick<
  StartEntry,
  'id' | 'title' | 'kubernetes' | 'lagBudgetMs' | 'replay' | 'onlyPod' | 'accept' | 'backported'
>;

/** A history of all that the evidence shows, before anyone has asked what it proves. */
export interface Draft {
  entries: Entry[];
  /** The history's start, in milliseconds since 1970. The facts keep such times. */
  origin: number;
  endsAt: number;
  nodes: Map<string, NodeFacts>;
  /** By UID. */
  pods: Map<string, PodFacts>;
  devices: DeviceFacts;
}

interface Reading {
  heading: Heading;
  offsets: Offsets;
  /** The time that the audit logs cover. */
  log?: Span;
  /** A pod that was not deleted in the audit logs is taken to be there at their end. */
  trustsLog: boolean;
}

export function draftOf(evidence: Evidence, { heading, offsets, log, trustsLog }: Reading): Draft {
  const observations = observationsOf(evidence, offsets, log?.to);
  let number = 0;
  const nodes = new Map([...observations.nodes].map(([name, own]) => [name, nodeFactsOf(name, own, log)]));
  const pods = [...observations.pods].flatMap(([name, own]) => podFactsOf(name, own, () => (number += 1)));
  const nodeEntries = [...nodes.values()].flatMap(({ entries }) => entries);
  const devices = deviceFactsOf(evidence, offsets);

  const confirmations = new Map<number, string[]>();
  for (const { uid, dumpedAt, entries } of pods) {
    const at = entries.at(-1)?.deleting ? undefined : (dumpedAt ?? (trustsLog ? log?.to : undefined));
    if (at !== undefined && !confirmations.get(at)?.push(uid)) confirmations.set(at, [uid]);
  }
  const timed: Entry[] = [
    ...nodeEntries,
    ...pods.flatMap(({ entries }) => entries),
    ...devices.entries,
    ...callsOf(evidence, offsets),
    ...[...confirmations].map(([at, uids]): Entry => ({ type: 'confirm', at, uids })),
  ];
  const ends = [log, ...evidence.sources.map(({ covers }) => (log ? undefined : covers))].flatMap((span) => span ?? []);
  const endsAt = [...timed.map(({ at }) => at), ...ends.map(({ to }) => to)].reduce((a, b) => Math.max(a, b), 0);
  const deletions = pods.flatMap(({ entries }) => entries.find(({ deleting }) => deleting)?.from ?? []);
  const beginsAt = [...nodeEntries.map(({ at, from = at }) => from), ...deletions, log?.from ?? endsAt].reduce((a, b) =>
    Math.min(a, b),
  );
  // The judge passes over a pod that was deleted at 0.
  const origin = Math.floor(beginsAt / SECOND_MS) * SECOND_MS - SECOND_MS;

  const asides = [...eventsOf(evidence), ...restartsOf(evidence, offsets), ...stallsOf(evidence, offsets)].filter(
    ({ at }) => at >= origin && at <= endsAt,
  );
  const start: StartEntry = {
    type: 'start',
    at: 0,
    format: HISTORY_FORMAT,
    lacksReadiness: true,
    mode: 'explain',
    cluster: 'existing',
    startedAt: new Date(origin).toISOString(),
    timeoutMs: endsAt - origin,
    provokes: [],
    drainPodsPerSecond: DRAIN_PODS_PER_SECOND.throttled,
    callsRecorded: true,
    ...heading,
  };
  const entries = [...timed, ...asides].map((entry) => countedFrom(origin, entry)).sort((a, b) => a.at - b.at);
  return {
    entries: [start, ...entries, { type: 'end', at: since(origin, endsAt), outcome: 'completed' }],
    origin,
    endsAt,
    nodes,
    pods: new Map(pods.map((pod) => [pod.uid, pod])),
    devices,
  };
}

/** A time of the evidence, as the history counts it. */
function since(origin: number, at: number): number {
  return Math.max(0, Math.round((at - origin) * 100) / 100);
}

function countedFrom(origin: number, entry: Entry): Entry {
  const at = since(origin, entry.at);
  if (entry.type === 'restart') {
    const { from, awayFrom } = entry;
    return { ...entry, at, from: since(origin, from), awayFrom: awayFrom && since(origin, awayFrom) };
  }
  if (entry.type === 'stall') return { ...entry, at, from: since(origin, entry.from) };
  if (entry.type === 'slice' || entry.type === 'taint-rule' || entry.type === 'claim' || entry.type === 'device-class')
    return { ...entry, at, from: since(origin, entry.from ?? entry.at) };
  if (entry.type !== 'pod' && entry.type !== 'node') return { ...entry, at };
  if (entry.at <= origin) return { ...entry, at, from: 0, initial: true };
  return { ...entry, at, from: since(origin, entry.from ?? entry.at) };
}
