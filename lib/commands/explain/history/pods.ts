import type { PodEntry } from '../../../model/history/object-entries.js';
import type { Span } from '../../../model/history/span.js';
import { DELETER_BY_REASON } from '../../../model/pod-deletions.js';
import { deleterIn, isByControllerManager, kubeletOf } from '../actors.js';
import type { AuditedRequest, PodRecord } from '../input/records.js';
import { OBJECT_CLOCK_MS, SECOND_MS, type Observation, writesSpec } from './observations.js';

type PodObservation = Observation<PodRecord>;

/** One pod's entries, and how far they can be trusted. */
export interface PodFacts {
  /** Of a pod whose UID the logs do not show, a number such as `#1`. */
  uid: string;
  entries: PodEntry[];
  observations: PodObservation[];
  hasBody: boolean;
  /** When it was created, if no log has that request. */
  unloggedCreation?: number;
  /** The same for its deletion. */
  unloggedDeletion?: number;
  /** The request that deleted it. */
  deletion?: AuditedRequest;
  /** The writes that may have changed its tolerations from or to something unknown. */
  unknownEdits: Span[];
  /** When its object last showed that it was not being deleted. */
  aliveAt: number;
  /** The same, by a dump. */
  dumpedAt?: number;
}

/** A pod that names its node has no binding, and its kubelet sets the condition PodScheduled within this time. */
const FIRST_STATUS_MS = 10_000;

const creates = ({ request }: PodObservation) => request?.verb === 'create' && !request.subresource;
const deletes = ({ request }: PodObservation) =>
  request?.verb === 'delete' || request?.verb === 'deletecollection' || request?.subresource === 'eviction';

/** The pods that had one name, in order. */
export function podFactsOf(name: string, observations: PodObservation[], nextNumber: () => number): PodFacts[] {
  const [namespace = '', pod = ''] = name.split('/');
  const lives = livesOf(observations);
  return lives
    .filter((life) =>
      life.observations.some((observation) => observation.record ?? (creates(observation) || deletes(observation))),
    )
    .map(({ uid = `#${nextNumber()}`, observations: own }) => factsOf({ uid, namespace, pod }, own));
}

/** A request with no body is about the pod that has the name at that time. */
function livesOf(observations: PodObservation[]): { uid?: string; observations: PodObservation[] }[] {
  const lives: ReturnType<typeof livesOf> = [];
  const byUid = new Map<string | undefined, (typeof lives)[number]>();
  for (const observation of observations) {
    const [uid, current] = [observation.record?.state.uid || observation.request?.uid, lives.at(-1)];
    const isSweep = observation.request?.verb === 'deletecollection' && !observation.record;
    if (isSweep && (!current || current.observations.some(deletes))) continue;
    let life = uid === undefined ? undefined : byUid.get(uid);
    if (!life && !creates(observation) && (uid === undefined || current?.uid === undefined)) life = current;
    if (!life) lives.push((life = { observations: [] }));
    if (uid !== undefined) byUid.set((life.uid = uid), life);
    life.observations.push(observation);
  }
  return lives;
}

function factsOf(identity: Pick<PodEntry, 'uid' | 'namespace' | 'pod'>, observations: PodObservation[]): PodFacts {
  const records = observations.flatMap(({ record }) => record ?? []);
  const [[first], [firstRecord]] = [observations as [PodObservation], records];
  const facts: PodFacts = {
    uid: identity.uid,
    entries: [],
    observations,
    hasBody: !!firstRecord,
    unknownEdits: [],
    aliveAt: -Infinity,
  };
  let state: Omit<PodEntry, 'at'> = { type: 'pod', ...identity, phase: 'Pending', owner: firstRecord?.state.owner };
  let tolerations = firstRecord?.state.tolerations;
  const add = (
    { from, at }: Pick<PodObservation, 'from' | 'at'>,
    change: Partial<PodEntry>,
    once?: Partial<PodEntry>,
  ) => {
    state = { ...state, ...change };
    facts.entries.push({ ...state, ...once, from, at: Math.max(at, facts.entries.at(-1)?.at ?? at) });
  };

  const node =
    records.find((record) => record.state.node)?.state.node ??
    observations.map(({ request }) => request && (request.boundTo ?? kubeletOf(request))).find(Boolean);
  const binding = observations.find(({ request }) => request?.subresource === 'binding');
  const { createdAt, scheduledAt } = records.find((record) => record.state.node) ?? firstRecord ?? {};
  const toTheSecond = (from: number, to = from) => ({
    from: Math.min(from, first.at),
    at: Math.min(to + SECOND_MS, first.at),
  });
  const created = creates(first) ? first : createdAt === undefined ? undefined : toTheSecond(createdAt);
  if (!creates(first)) facts.unloggedCreation = createdAt ?? -Infinity;
  const isBoundLater =
    !!binding || (creates(first) ? !!first.record && !first.record.state.node : scheduledAt !== undefined);
  const traits = { gracePeriodSeconds: firstRecord?.state.traits?.gracePeriodSeconds };
  const phase = creates(first) ? 'Pending' : (firstRecord?.state.phase ?? 'Running');
  add(
    created ?? { from: -Infinity, at: -Infinity },
    { node: isBoundLater ? undefined : node, phase },
    { tolerations, traits },
  );
  if (!binding && isBoundLater && !creates(first) && scheduledAt !== undefined) {
    const mayNameItsNode = createdAt !== undefined && scheduledAt - createdAt < FIRST_STATUS_MS;
    add(toTheSecond(mayNameItsNode ? createdAt : scheduledAt, scheduledAt), { node });
  }

  const last = lastDeleteOf(observations);
  for (const observation of observations) {
    const { from, at, request, record } = observation;
    const shown = record?.state;
    const isFirstBody = record === firstRecord && !creates(first);
    if (request && writesSpec(request) && (!record || isFirstBody) && !state.deleting)
      facts.unknownEdits.push({ from, to: at });
    if (node && !state.node && (observation === binding || shown?.node)) add(observation, { node });
    if (shown && !state.deleting && JSON.stringify(shown.tolerations) !== JSON.stringify(tolerations))
      add(observation, {}, { tolerations: (tolerations = shown.tolerations) });

    const seen = { phase: shown?.phase ?? state.phase, disruption: shown ? shown.disruption : state.disruption };
    if (!state.deleting && (deletes(observation) || shown?.deleting)) {
      const deletedAt = record?.deletedAt ?? from;
      const cause = causeOf(observation, observations);
      if (cause) facts.deletion = cause.request;
      else facts.unloggedDeletion = deletedAt;
      if (cause && record) facts.aliveAt = cause.from;
      const deleter = facts.deletion
        ? deleterIn(facts.deletion)
        : { by: DELETER_BY_REASON.get(seen.disruption) ?? 'unknown', user: null };
      const when = cause
        ? { from: cause.from, at }
        : { from: Math.min(deletedAt, at), at: Math.min(deletedAt + SECOND_MS, at) };
      add(when, { ...seen, deleting: true }, { deleter });
    } else if (!state.gone && (seen.phase !== state.phase || seen.disruption !== state.disruption))
      add(observation, seen);
    const isImmediate =
      !record && deletes(observation) && (request?.gracePeriodSeconds ?? traits.gracePeriodSeconds) === 0;
    if (!state.gone && (removes(observation) || isImmediate || observation === last)) add(observation, { gone: true });
    if (shown && !state.deleting) facts.aliveAt = Math.max(facts.aliveAt, from);
    if (shown && !state.deleting && !request) facts.dumpedAt = Math.max(facts.dumpedAt ?? at, at);
  }
  return facts;
}

/** A DELETE is two writes, and another request's answer may show the first. The kubelet's DELETE only finishes a deletion. */
function causeOf(first: PodObservation, observations: PodObservation[]): PodObservation | undefined {
  const cause = deletes(first)
    ? first
    : observations.find((observation) => deletes(observation) && observation.from <= first.at + SECOND_MS);
  if (!cause?.request || kubeletOf(cause.request)) return undefined;
  return (first.record?.deletedAt ?? Infinity) > cause.from - OBJECT_CLOCK_MS ? cause : undefined;
}

/** An object goes with the write that leaves it no grace period and no finalizer. */
function removes({ request, record }: PodObservation): boolean {
  if (!request || !record || record.hasFinalizers) return false;
  if (request.verb === 'deletecollection')
    return (request.gracePeriodSeconds ?? record.state.traits?.gracePeriodSeconds) === 0;
  return record.state.deleting ? record.deletionGracePeriodSeconds === 0 : request.verb === 'delete';
}

/** Where there is no body, the DELETE that removed the object: the kubelet's, or else the last of several. */
function lastDeleteOf(observations: PodObservation[]): PodObservation | undefined {
  const last = observations.findLast(deletes);
  if (!last?.request || last.record || last.request.verb !== 'delete') return undefined;
  if (kubeletOf(last.request)) return last;
  const hasKubelet = observations.some(({ request }) => request && kubeletOf(request));
  return !hasKubelet && last !== observations.find(deletes) && !isByControllerManager(last.request) ? last : undefined;
}
