import type { Delays } from '../../../history/delays.js';
import { type CallLife, type PodLife } from '../../../history/lives.js';
import { isFromLogs } from '../../../history/modes.js';
import { exactly, overlap, type Span } from '../../../history/span.js';
import { behaviour, deleterOf, holdsCall } from './behaviour.js';
import { RACE_MS, type Tolerance } from './watches.js';

/** The controller tries a deletion this often, 10 ms apart, and then gives up. */
export const TRIES = 5;
const TRYING_MS = (TRIES - 1) * 10;
const UNAVAILABLE = 503;

/** A place in the history where the controller deleted a name, or may have tried to. A timer can fire nowhere else. */
export interface Deletion {
  at: Span;
  /** When the controller was done with it. Absent if the history does not show that. */
  returns?: Span;
  result: 'deleted' | 'refused' | 'nothing';
  evicts?: PodLife;
  /** It surely was the controller's work, so some timer must account for it. */
  certain?: boolean;
  /** The pod went by the PATCH that comes before a DELETE. */
  byPatch?: boolean;
  /** The controller never learned that it had worked, and so tries again. */
  replyLost?: boolean;
}

interface Evidence extends Tolerance {
  name: string;
  namespace: string;
  until: number;
  /** The taint controller's calls about the name. */
  calls: CallLife[];
  /** The stalls, and the holds on those calls. */
  held: Delays;
}

const failed = ({ status = 200 }: CallLife) => status >= 300;
export const endsTry = (call: CallLife) => call.method === 'DELETE' || failed(call);
const repliedAt = (call: CallLife) => call.repliedAt ?? Infinity;

/** Nothing, if the calls contradict what happened to the pods. No known bug does that. */
export function deletionsOf(pods: readonly PodLife[], until: number, tolerance: Tolerance): Deletion[] | undefined {
  const { timeline, stalls, raceMs } = tolerance;
  const [{ name, namespace, created }] = pods as [PodLife];
  const seen = timeline
    .callsAbout('pods', name, namespace)
    .filter(({ by, at }) => by === behaviour.id && at >= created.from && at <= until);
  const calls = isFromLogs(timeline.start) ? withLostDeletes(seen, until - timeline.start.lagBudgetMs) : seen;
  const held = stalls.withFaults(timeline, (fault) => holdsCall(fault, { name, namespace }));
  const evidence = { ...tolerance, name, namespace, until, calls, held };

  const [evictions, spare] = [[] as Deletion[], new Set(calls)];
  for (const pod of pods) {
    const [{ deletedAt = Infinity }, deleter] = [pod, deleterOf(pod, timeline)];
    if (deletedAt > until || pod.deletedByUsAt !== undefined || deleter === 'other') continue;
    const sentAfter = held.before(deletedAt, timeline.start.lagBudgetMs);
    const inFlight = [...spare].filter(
      (one) => !failed(one) && one.at <= deletedAt && repliedAt(one) >= pod.created.from,
    );
    const call =
      inFlight.find(({ method, at }) => method === 'DELETE' && at >= sentAfter) ??
      inFlight.find((one) => patchFinishesDeletion(one, pod));
    if (call) spare.delete(call);
    else if (timeline.sawDeleteCalls) {
      if (pod === pods.at(-1) && deleter === 'evictor') return undefined;
      continue;
    }
    const times =
      call && timeline.start.callsRecorded ? timesOfCall(call, evidence) : timesOfEviction(deletedAt, evidence);
    evictions.push({
      ...times,
      result: 'deleted',
      evicts: pod,
      certain: deleter === 'evictor',
      byPatch: call?.method === 'PATCH',
      replyLost: call?.replyLost,
    });
  }

  // While a pod is being deleted, and until the next one comes, a DELETE of its name changes nothing.
  const harmless = pods.flatMap(({ deletedByUsAt, deletedAt }, index) =>
    deletedAt === undefined
      ? []
      : { from: deletedByUsAt ?? stalls.before(deletedAt, raceMs), to: pods[index + 1]?.created.to ?? Infinity },
  );
  const others = timeline.start.callsRecorded
    ? seenDeletions(spare, harmless, evidence)
    : possibleDeletions(harmless, evidence);
  return others && [...evictions, ...others];
}

/** A DELETE that a proxy refused is in no audit log. It shows as a try that breaks off after its GET or its PATCH. */
export function withLostDeletes(calls: CallLife[], sentBy: number): CallLife[] {
  return calls.map((call, index) => {
    const later = calls.slice(index + 1);
    // Several tries for one name can be under way at once.
    const goesOn = later.some(({ method, at }) => method === 'DELETE' && at <= repliedAt(call) + RACE_MS);
    const breaksOff = !endsTry(call) && !goesOn && (later[0] ? later[0].method === 'GET' : repliedAt(call) < sentBy);
    return breaksOff ? { ...call, status: UNAVAILABLE } : call;
  });
}

/** A PATCH that meets a pod with no grace period left removes it, with no check that the name is still that pod's. */
function patchFinishesDeletion({ method, at }: CallLife, { previous, deletedAt, goneAt }: PodLife): boolean {
  return method === 'PATCH' && at <= (previous?.goneAt ?? -Infinity) && goneAt === deletedAt;
}

/** The timer fired before the first of the calls that led up to this one: a GET, a PATCH, and any tries that failed. */
function timesOfCall(call: CallLife, evidence: Evidence): Pick<Deletion, 'at' | 'returns'> {
  const { calls, stalls, raceMs } = evidence;
  // Only a log is given so much time. It shows when a reply was sent, and not when it arrived.
  const stepMs = raceMs > RACE_MS ? raceMs : evidence.stepMs;
  let from = call.at;
  for (const earlier of calls.slice(0, calls.indexOf(call)).reverse()) {
    const leadsOn = !endsTry(earlier) || failed(earlier);
    if (leadsOn && repliedAt(earlier) <= from && from <= stalls.after(repliedAt(earlier), RACE_MS)) from = earlier.at;
  }
  return { at: { from, to: call.at }, returns: { from: repliedAt(call), to: stalls.after(repliedAt(call), stepMs) } };
}

/** With no reply on record, the DELETE returned as the pod was seen to go, or when a hold on that reply ended. */
function timesOfEviction(deletedAt: number, evidence: Evidence): Pick<Deletion, 'at' | 'returns'> {
  const { timeline, stalls, held, name, namespace, raceMs, stepMs } = evidence;
  const hold = [...timeline.faults.values()].find(
    ({ kind, aim, armedAt, firedAt = Infinity, endedAt = Infinity }) =>
      kind === 'hold-reply' &&
      !aim.operator &&
      aim.method === 'DELETE' &&
      aim.name === name &&
      (aim.namespace ?? namespace) === namespace &&
      armedAt <= deletedAt &&
      firedAt <= stalls.after(deletedAt, RACE_MS) &&
      deletedAt <= endedAt,
  );
  const releasedAt = hold && (hold.endedAt ?? Infinity);
  const returns = {
    from: releasedAt ?? stalls.before(deletedAt, raceMs),
    to: held.after(releasedAt ?? deletedAt, stepMs),
  };
  return { at: exactly(deletedAt), returns };
}

/** The deletions that evicted no pod, where every call and its reply is on record. */
function seenDeletions(spare: Set<CallLife>, harmless: Span[], evidence: Evidence): Deletion[] | undefined {
  const { timeline, calls, held, until } = evidence;
  const last = calls.at(-1);
  if (last && !endsTry(last)) {
    const nextBy = held.after(repliedAt(last), timeline.start.lagBudgetMs);
    const wasKilled = [...timeline.faults.values()].some(
      ({ kind, aim, firedAt = Infinity }) =>
        kind === 'restart' && !aim.operator && last.at <= firedAt && firedAt <= nextBy,
    );
    if (nextBy < until && !wasKilled) return undefined;
  }

  const deletions: Deletion[] = [];
  let failures = 0;
  for (const call of calls.filter(endsTry)) {
    failures = failed(call) ? failures + 1 : 0;
    if (!spare.has(call) || (failed(call) && failures < TRIES)) continue;
    const foundNoPod = harmless.some((span) => overlap(span, { from: call.at, to: repliedAt(call) }));
    if (!failed(call) && !foundNoPod && call.repliedAt !== undefined) return undefined;
    const result = !failed(call) ? 'deleted' : call.status === 404 ? 'nothing' : 'refused';
    deletions.push({ ...timesOfCall(call, evidence), result, certain: result === 'refused' && failures === TRIES });
  }
  return deletions;
}

/** The same where they are not: it may have found no pod, or met a fault that lasted long enough to refuse every try. */
function possibleDeletions(harmless: Span[], { timeline, name, namespace, calls }: Evidence): Deletion[] {
  const refusals = [...timeline.faults.values()].flatMap(
    ({ kind, aim, firedAt, endedAt = timeline.now }): Deletion[] => {
      if (kind !== 'fail' || aim.operator || aim.resource !== 'pods' || aim.name !== name || firedAt === undefined)
        return [];
      if ((aim.namespace ?? namespace) !== namespace) return [];
      const at = { from: firedAt, to: endedAt - TRYING_MS };
      const seen = calls.filter((call) => call.at <= endedAt && call.at >= firedAt - TRYING_MS).length;
      const possible = at.from <= at.to && (seen > 0 || !timeline.sawDeleteCalls || aim.method !== 'DELETE');
      return possible ? [{ at, result: 'refused', certain: seen >= TRIES }] : [];
    },
  );
  return [...refusals, ...harmless.map((at): Deletion => ({ at, result: 'nothing' }))];
}
