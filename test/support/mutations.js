import { outcomesOf } from '#lib/model/checks.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { permitted } from '#lib/model/rules/deadlines/deadlines.js';

// Each mutation rewrites a passing history as if the controller had got one pod wrong: the pod's entries, the calls at
// the relay, and the faults that those calls set off. It answers with nothing if no pod of the history lends itself.

/** The history goes on for this long, as the harness would have watched on. */
const WATCHED_ON_MS = 30_000;
const CLOSING = ['cutoff', 'confirm', 'end'];

/** A pod that the script deleted too is left out, because it would have gone then, whatever the controller did. */
const lastOfTheirNames = (entries) => {
  const timeline = Timeline.of(entries);
  const deleted = new Set(entries.filter(({ verb }) => verb === 'delete').map(({ uid }) => uid));
  return outcomesOf(timeline).filter(({ pod }) => timeline.podNamed(pod.name) === pod && !deleted.has(pod.uid));
};

const claimsOf = ({ uid }, entries) =>
  new Set(entries.filter(({ reservedFor }) => reservedFor?.includes(uid)).map(({ name }) => name));

/** An eviction that had to happen, and the entries that show it. */
function anEviction(entries, choose) {
  const { pod, deadline } =
    choose(lastOfTheirNames(entries).filter(({ kind, deadline }) => kind === 'on-time' && !deadline.withdrawn)) ?? {};
  if (!pod) return undefined;
  const dueAt = Math.min(
    ...deadline.windows.map(({ due }) => due.from).filter((at) => at >= pod.deletedAt - 2000),
    deadline.windows[0].due.from,
  );
  const isCall = (entry) => entry.type === 'call' && entry.name === pod.name && entry.at >= dueAt;
  const calls = new Set(entries.filter(isCall).map(({ id }) => id));
  const setOff = ({ type, state, aim, at }) =>
    type === 'fault' && state === 'fired' && aim.method && aim.name === pod.name && at >= dueAt;
  const faults = new Set(entries.filter(setOff).map(({ id }) => id));
  // Once the pod is gone, its claims are released. Left in, that would end the pod's deadline.
  const claims = claimsOf(pod, entries);
  const shows = (entry) =>
    isCall(entry) ||
    (entry.type === 'claim' && claims.has(entry.name) && entry.at >= pod.deletedAt) ||
    (entry.type === 'reply' && calls.has(entry.id)) ||
    (entry.type === 'fault' && faults.has(entry.id)) ||
    (entry.uid === pod.uid && entry.type === 'pod' && (entry.deleting || entry.gone || entry.disruption));
  return { pod, deadline, shows };
}

function closed(entries) {
  const body = entries.filter(({ type }) => !CLOSING.includes(type)).toSorted((a, b) => a.at - b.at);
  const at = Math.max(entries.at(-1).at, body.at(-1).at) + WATCHED_ON_MS;
  const uids = [...Timeline.of(body).pods.values()].filter((pod) => pod.deletedAt === undefined).map(({ uid }) => uid);
  return [...body, { type: 'confirm', at, uids }, { type: 'end', at, outcome: 'completed' }];
}

/** Each takes a history and `between(min, max)`, which gives a whole number. */
export const MUTATIONS = {
  lost(entries, between) {
    const { pod, shows } = anEviction(entries, (all) => all[between(0, all.length - 1)]) ?? {};
    return pod && { uid: pod.uid, entries: closed(entries.filter((entry) => !shows(entry))) };
  },

  /** From 1 to 8 s past the end of every window that the pod had. */
  late(entries, between) {
    const { pod, deadline, shows } = anEviction(entries, (all) => all[between(0, all.length - 1)]) ?? {};
    if (!pod) return undefined;
    const byMs = Math.max(...deadline.windows.map(({ window }) => window.to)) - pod.deletedAt + between(1000, 8000);
    const moved = (entry) => (shows(entry) && entry.state !== 'armed' ? { ...entry, at: entry.at + byMs } : entry);
    return { uid: pod.uid, entries: closed(entries.map(moved)) };
  },

  /** A pod that stayed is evicted, at a time that no deadline allows. */
  needless(entries, between) {
    const stayed = lastOfTheirNames(entries).filter(({ kind, pod }) => kind === 'stayed' && pod.bound);
    const { pod, deadlines, lagBudget } = stayed[between(0, stayed.length - 1)] ?? {};
    if (!pod) return undefined;
    const last = entries.findLast(({ uid, type }) => type === 'pod' && uid === pod.uid);
    const at = between(Math.ceil(last.at) + 10, Math.ceil(entries.at(-1).at) + 10);
    const windows = deadlines.flatMap((deadline) => permitted(deadline, lagBudget));
    if (windows.some(({ window }) => window.from <= at && at <= window.to)) return undefined;
    const [caller, disruption] =
      claimsOf(pod, entries).size > 0
        ? [{ by: 'device-taint-controller' }, 'DeletionByDeviceTaintManager']
        : [{ by: 'node-taint-controller' }, 'DeletionByTaintManager'];
    const call = { type: 'call', id: -1, method: 'DELETE', resource: 'pods', name: pod.name, ...caller };
    const relayed = [
      { ...call, at: at - 5 },
      { type: 'reply', id: -1, status: 200, at: at + 2 },
    ];
    const evicted = { ...last, at, tolerations: undefined, disruption, deleting: true };
    const added = [
      ...(Timeline.of(entries).sawDeleteCalls ? relayed : []),
      evicted,
      { ...evicted, at: at + 5, gone: true },
    ];
    return { uid: pod.uid, entries: closed([...entries, ...added]) };
  },
};

/** The verdict that the mutated pod earns by itself. */
function verdictOfMutant({ uid, entries }) {
  const { verdict, violations } = judge(entries);
  const own = violations.find((violation) => violation.uid === uid);
  if (own) return own.knownIssue ? 'known' : 'fail';
  return verdict === 'inconclusive' ? verdict : 'pass';
}

/** For one kind of mutation: how many mutants of these histories got each verdict. */
export function verdictsOfMutants(kind, histories, onMissed = () => {}) {
  const counts = { fail: 0, known: 0, inconclusive: 0, pass: 0 };
  let state = 1;
  const between = (min, max) => min + ((state = (state * 48_271) % 2_147_483_647) % Math.max(1, max - min + 1));
  for (const entries of histories) {
    const mutant = MUTATIONS[kind](entries, between);
    if (!mutant) continue;
    const verdict = verdictOfMutant(mutant);
    counts[verdict] += 1;
    if (verdict !== 'fail') onMissed(mutant, verdict);
  }
  return { ...counts, total: Object.values(counts).reduce((sum, count) => sum + count) };
}
