import type { NodeEntry } from '../../../model/history/object-entries.js';
import type { Span } from '../../../model/history/span.js';
import { isNoExecute, sameTaint, type Taint } from '../../../model/kubernetes/taint.js';
import type { NodeRecord } from '../input/records.js';
import { OBJECT_CLOCK_MS, SECOND_MS, type Observation, writesSpec } from './observations.js';

/** One node's entries, and how far they can be trusted. */
export interface NodeFacts {
  entries: NodeEntry[];
  /** Its taints are known from here on. If its creation was seen, that is from always. */
  knownFrom: number;
  /** Within that time, these are the times when they are not. */
  unknown: Span[];
  /** The entries that show a taint for the first time, though it may be older. */
  undated: { taint: Taint; at: number; isAssumed: boolean }[];
  /** When it changed by a write that no log has. */
  unlogged: Span[];
  /** When it was created, if no log has that request. */
  unloggedCreation?: number;
  /** The taints that a dump shows, and whether it says since when. */
  dumped: { taint: Taint; isDated: boolean }[];
  /** The requests that may have changed its taints. */
  writes: Observation<NodeRecord>[];
}

/** A taint in a dump that does not say when it was applied is taken to be this old. */
const ASSUMED_AGE_MS = 60_000;

const has = (taints: Taint[], taint: Taint) => taints.some((other) => sameTaint(other, taint));
/** `log` is the time that the audit logs cover. */
export function nodeFactsOf(name: string, observations: Observation<NodeRecord>[], log?: Span): NodeFacts {
  const writes = observations.filter(({ request }) => request && writesSpec(request));
  const facts: NodeFacts = {
    entries: [],
    knownFrom: Infinity,
    unknown: [],
    undated: [],
    unlogged: [],
    dumped: [],
    writes,
  };
  let seenAt = -Infinity;
  let blind: Span | undefined;

  for (const observation of observations) {
    const { from, at, request, record } = observation;
    const last = facts.entries.at(-1);
    if (request?.verb === 'delete') {
      facts.entries.push({
        ...(last ?? { type: 'node', node: name, taints: [], ready: 'Unknown' }),
        from,
        at,
        gone: true,
      });
      continue;
    }
    if (!record) {
      if (!blind && request && (writesSpec(request) || request.verb === 'create'))
        facts.unknown.push((blind = { from, to: Infinity }));
      continue;
    }
    if (!request)
      facts.dumped = record.state.taints.map((taint) => ({ taint, isDated: dateOf(record, taint) !== undefined }));
    // A dump that is older than a write shows nothing new.
    if (at < seenAt) continue;

    const { taints, ready } = record.state;
    const entry: NodeEntry = { type: 'node', at, from, node: name, taints, ready };
    const isCause = !!request && (request.verb === 'create' || (!!last && !blind && writesSpec(request)));
    const hasChanged = !last || !!last.gone || !areSame(last.taints, taints);
    if (!last) facts.knownFrom = knownFrom(observation, !!blind, log);
    if (!last && !blind && !isCause) facts.unloggedCreation = record.createdAt;
    if (isCause && hasChanged) facts.entries.push({ ...entry, user: request.user });
    else if (hasChanged) {
      if (last && !blind && !areSame(last.taints.filter(isNoExecute), taints.filter(isNoExecute)))
        facts.unlogged.push({ from: seenAt, to: at });
      addUnseenChange(facts, entry, { ...observation, record }, seenAt);
    } else if (last.ready !== ready) facts.entries.push(entry);
    if (blind) blind.to = at;
    [seenAt, blind] = [at, undefined];
  }
  return facts;
}

function areSame(a: Taint[], b: Taint[]): boolean {
  return a.length === b.length && a.every((taint) => has(b, taint));
}

function dateOf({ taintTimes }: NodeRecord, taint: Taint): number | undefined {
  return taintTimes.find((dated) => sameTaint(dated.taint, taint))?.addedAt;
}

/** A node that no write has changed since the log began was all that time as it is first seen. */
function knownFrom({ from, at, request }: Observation<NodeRecord>, wasBlind: boolean, log?: Span): number {
  if (request?.verb === 'create') return -Infinity;
  const isUnchanged = log && !wasBlind && (request ? !writesSpec(request) : at <= log.to);
  return isUnchanged ? Math.min(log.from, from) : from;
}

/** The state before this observation is not known, so only `timeAdded` and the kind of write can date its new taints. */
function addUnseenChange(
  facts: NodeFacts,
  entry: NodeEntry,
  observation: Observation<NodeRecord> & { record: NodeRecord },
  seenAt: number,
): void {
  const { request, record, from, at } = observation;
  const before = facts.entries.at(-1)?.taints ?? [];
  const isWrite = !!request && writesSpec(request);
  const added = entry.taints.filter((taint) => isNoExecute(taint) && !has(before, taint));
  const undated = added.filter((taint) => dateOf(record, taint) === undefined);
  const isAppliedNow = (taint: Taint) => {
    const date = dateOf(record, taint);
    return date === undefined
      ? request?.fieldManager === 'kubectl-taint' && undated.length === 1
      : date > from - OBJECT_CLOCK_MS;
  };

  const arrivals = added.map((taint) => {
    const date = dateOf(record, taint);
    if (isWrite && isAppliedNow(taint)) return { taint, from, at, user: request.user };
    if (date !== undefined && date <= at && date + SECOND_MS > seenAt)
      return { taint, from: date, at: Math.min(at, date + SECOND_MS) };
    const knownAt = seenAt === -Infinity && facts.knownFrom < from ? facts.knownFrom : undefined;
    const since = knownAt ?? (request ? at : Math.max(seenAt, at - ASSUMED_AGE_MS));
    facts.undated.push({ taint, at: since, isAssumed: !request && knownAt === undefined });
    return { taint, from: since, at: since };
  });
  arrivals.sort((a, b) => a.at - b.at);
  const kept = entry.taints.filter((taint) => !added.includes(taint));
  // What has gone is known to have gone only by now.
  let standing = [...kept, ...before.filter((taint) => isNoExecute(taint) && !has(kept, taint))];
  for (const { taint, ...arrival } of arrivals) {
    standing = [...standing, taint];
    facts.entries.push({ ...entry, ...arrival, taints: standing });
  }
  if (arrivals.length === 0 || !areSame(standing, entry.taints)) facts.entries.push(entry);
}
