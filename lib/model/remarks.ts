import { inSeconds, inWords } from '../support/duration.js';
import { firstFew } from '../support/first-few.js';
import { operatorThatDeleted } from './history/deleting-calls.js';
import { DELETERS } from './history/deleters.js';
import { labelOf } from './history/lives.js';
import { isFromLogs, isPassive } from './history/modes.js';
import type { Timeline } from './history/timeline.js';
import { findIssue, isInBuild } from './known-issues.js';
import { plainCauseOf } from './pod-deletions.js';
import { partsOf } from './rules/deadlines/combined.js';
import { lastDue } from './rules/deadlines/deadlines.js';
import { deviceRemarks } from './rules/deadlines/device-taints/remarks.js';
import { evictorsIn } from './rules/deadlines/evictors.js';
import { nodeTaints } from './rules/deadlines/node-taints/evictor.js';
import { CONTROLLER_BUGS } from './rules/deadlines/node-taints/known-issues.js';
import { operatorRemarks } from './rules/deadlines/operators/remarks.js';
import { isWrong, type PodOutcome } from './rules/deadlines/pod-outcome.js';
import { toBeEvictedBy } from './rules/deadlines/violations.js';
import { trialRemarks } from './rules/trials/words.js';
import { type CloseCall, type Judgement, type PodDeletion, type Remark, type Verdict } from './verdict.js';
import { neverReady } from './workloads/loops.js';
import { noExpectation } from './workloads/no-expectation.js';
import { assumptions, emptyBudgets } from './workloads/remarks.js';

const MOST_OF_A_KIND = 5;
/** With fewer pods than this, a rate says little. */
const MANY_PODS = 10;

interface Judged extends Pick<Judgement, 'checked' | 'workloads' | 'violations'> {
  timeline: Timeline;
  outcomes: PodOutcome[];
  closeCalls: CloseCall[];
  deletions?: PodDeletion[];
  verdict: Verdict;
  /** The bugs that would explain a violation, if this version had them. */
  resembled: ReadonlySet<string>;
}

const said = (text: string): Remark => ({ text, topic: text });

/** What a reader should know besides the verdict. */
export function remarksOn(judged: Judged): Remark[] {
  const kinds: ((judged: Judged) => Remark[])[] = [
    ({ timeline }) => timeline.asides.map((text) => ({ text })),
    emptyBudgets,
    assumptions,
    noExpectation,
    quietWatch,
    deviceRemarks,
    restarts,
    timers,
    trialRemarks,
    operatorRemarks,
    flip,
    bulk,
    loops,
    neverReady,
    cancellations,
    deleters,
    notYetDue,
    bugs,
    scriptError,
  ];
  const limited = kinds.flatMap((kind) => {
    const distinct = [...new Map(kind(judged).map((remark) => [remark.text, remark])).values()];
    const more = distinct.length - MOST_OF_A_KIND;
    // Each remark on a workload says something else.
    if (more <= 0 || distinct[0]?.ofWorkload) return distinct;
    return [...distinct.slice(0, MOST_OF_A_KIND), { text: `The same is true of ${more} more.` }];
  });
  return [...[...new Set(judged.timeline.notes)].map((text) => ({ text, ...topicOfNote(text) })), ...limited];
}

/** A script's note is free text. Notes that differ only in their figures have one topic. */
export function topicOfNote(text: string): Omit<Remark, 'text'> {
  const topic = text.replace(/[-+]?[\d.]+ (m?s|a second)\b/g, '');
  return topic === text ? { topic } : { topic, measured: true };
}

function quietWatch({ timeline, outcomes, verdict }: Judged): Remark[] {
  if (timeline.start.mode !== 'watch' || verdict !== 'pass') return [];
  const seen = new Set(outcomes.filter(({ kind }) => kind === 'on-time').map(({ evictor }) => evictor));
  const unseen = evictorsIn(timeline).filter((evictor) => !seen.has(evictor));
  return unseen.map(({ words: { name: who } }) => {
    const forWhom = seen.size > 0 ? ` for ${who}` : '';
    return said(`In this watch nothing fell due${forWhom}, so it does not show that ${who} evicts on time.`);
  });
}

function restarts({ timeline }: Judged): Remark[] {
  const signs = {
    lease: 'its Lease has a new holder',
    nodes: 'it registered the nodes again',
    list: 'it listed all pods as it does at its start',
    log: 'its log says so',
  };
  return [...timeline.faults.values()].flatMap(({ observed, endedAt = 0 }) =>
    observed
      ? {
          text: `The controller manager restarted or changed its leader at ${timeline.clock(endedAt)}: ${signs[observed]}. A new controller counts every toleration again (${CONTROLLER_BUGS.timerRestarted.id}).`,
          topic: 'restart',
          measured: true as const,
        }
      : [],
  );
}

function timers({ outcomes }: Judged): Remark[] {
  const wordsFor = (edit: string) => ({
    own: 'by a new timer. It could also have kept an earlier one',
    old: 'by the timer of a taint that had just been removed. It could also have started a new one',
    edit: `by a timer that began when ${edit}. It could also have counted from the taint`,
    restart: 'by a timer that began when it was restarted. It could also have kept the earlier one',
  });
  return outcomes.flatMap(({ pod, evictor: { operator, words }, kind, deadline, allowed }) => {
    const [, other] = deadline?.windows ?? [];
    if (kind !== 'on-time' || !allowed || !other) return [];
    const how =
      allowed.timer === 'own' && other.timer === 'restart'
        ? 'by the timer from before its restart. It could also have counted again'
        : wordsFor(words.edit)[allowed.timer];
    const who = words.name.replace(/^./, (first) => first.toUpperCase());
    const wasRetainted = [allowed, other].some(({ timer }) => timer === 'old');
    const cause = wasRetainted
      ? `The taint was removed and applied again within the lag budget, so both timers are allowed. `
      : '';
    return {
      text: `${cause}${who} evicted pod ${labelOf(pod)} ${how}.`,
      topic: `${operator ? `${operator} ` : ''}${allowed.timer} timer`,
    };
  });
}

function flip({ closeCalls }: Judged): Remark[] {
  const offsets = (evicted: boolean) =>
    closeCalls
      .filter((call) => call.evicted === evicted)
      .map((call) => call.offsetMs)
      .sort((a, b) => a - b);
  const [lastSaved, firstLost] = [offsets(false).at(-1), offsets(true)[0]];
  if (closeCalls.length < 5 || lastSaved === undefined || firstLost === undefined) return [];
  const signed = (ms: number) => `${ms < 0 ? '' : '+'}${inWords(ms)}`;
  const [low, high] = [Math.min(lastSaved, firstLost), Math.max(lastSaved, firstLost)];
  const limit = signed(low) === signed(high) ? signed(low) : `between ${signed(low)} and ${signed(high)}`;
  const text = `Of ${closeCalls.length} untaints near the deadline, the earlier ones saved their pod and the later ones did not. The limit was ${limit} from the deadline.`;
  return [{ text, topic: 'flip', measured: true }];
}

function bulk({ timeline, outcomes }: Judged): Remark[] {
  const rate = timeline.start.drainPodsPerSecond;
  const evicted = outcomes.filter(
    ({ evictor, kind, evictedAt, allowed }) =>
      evictor.isInControllerManager && kind !== 'unattributed' && evictedAt !== undefined && allowed,
  );
  if (rate === undefined || isPassive(timeline.start) || evicted.length < MANY_PODS) return [];
  const sameName = outcomes.filter(({ pod, deadline }) => pod.previous && deadline);
  if (sameName.length > 0) {
    const lost = sameName.filter(({ kind }) => kind === 'never').length;
    const text = `${lost} of ${sameName.length} pods that took an evicted pod's name were never evicted.`;
    return [{ text, topic: 'lost', measured: true }];
  }
  const from = evicted.reduce((first, { allowed }) => Math.min(first, allowed?.due.from ?? Infinity), Infinity);
  const to = evicted.reduce((last, { evictedAt }) => Math.max(last, evictedAt ?? 0), 0);
  const lastDueAt = evicted.reduce((last, { allowed }) => Math.max(last, allowed?.due.to ?? 0), 0);
  // Pods that fell due more slowly than the least rate made no backlog to measure.
  if (lastDueAt - from > (evicted.length / rate) * 1000) return [];
  const measured = (evicted.length / (to - from)) * 1000;
  const text = `${evicted.length} pods were evicted in ${inSeconds(to - from)}: ${measured.toFixed(1)} a second. At least ${rate} a second are required.`;
  return [{ text, topic: 'drain rate', measured: true }];
}

function loops({ outcomes }: Judged): Remark[] {
  const turns = new Map<string, number>();
  for (const { pod, evictor, evictedAt, deadline } of outcomes) {
    const landedOnTaint =
      evictor === nodeTaints && deadline && pod.bound && deadline.interval.arrived.to < pod.bound.to;
    if (pod.owner && evictedAt !== undefined && landedOnTaint) turns.set(pod.owner, (turns.get(pod.owner) ?? 0) + 1);
  }
  return [...turns]
    .filter(([, count]) => count > 1)
    .map(([owner, count]) => ({
      text: `${owner} is looping: ${count} replacements landed on the tainted node and were evicted in turn, as they tolerate the taint only for a time.`,
      topic: `${owner} loops`,
    }));
}

/** The event "Cancelling deletion" follows both a correct eviction and a lost one, and does not tell them apart. */
function cancellations({ timeline, outcomes }: Judged): Remark[] {
  const concerned = outcomes
    .filter(({ pod }) => !isFromLogs(timeline.start) && timeline.cancellationsOf(pod.name, pod.namespace).length > 0)
    .flatMap(partsOf)
    .filter(({ evictor }) => evictor === nodeTaints);
  const wrong = new Set(concerned.filter(isWrong).map(({ pod }) => pod.name));
  const lost = concerned
    .filter(({ kind }) => kind === 'never')
    .map(({ pod }) => ({
      text: `"Cancelling deletion" for ${pod.name} is not harmless here: the eviction was lost. Pod ${labelOf(pod)} was due and is still there.`,
      topic: 'harmful cancel',
    }));
  const harmless = concerned
    .filter(({ pod, kind }) => kind === 'on-time' && !wrong.has(pod.name))
    .map(({ pod }) => ({
      text: `"Cancelling deletion" for ${pod.name} is harmless: the pod was evicted on time. The controller says so whenever it drops a timer, even one that has already fired.`,
      topic: 'harmless cancel',
    }));
  return [...lost, ...harmless];
}

function deleters({ timeline, deletions, outcomes }: Judged): Remark[] {
  if (!deletions) return unattributed(outcomes, timeline);
  const counts = DELETERS.flatMap((deleter) => {
    const { length } = deletions.filter(({ by }) => by === deleter);
    return length > 0 ? `${length} by ${deleter}` : [];
  });
  const text = `Pods deleted: ${counts.join(', ')}. Each is listed under "deletions" in results.json.`;
  return counts.length > 0 ? [{ text, topic: 'deletions', measured: true }] : [];
}

function unattributed(outcomes: PodOutcome[], timeline: Timeline): Remark[] {
  const deleted = outcomes.filter(
    ({ kind, pod }) => kind === 'unattributed' && !plainCauseOf(pod, timeline) && !operatorThatDeleted(pod, timeline),
  );
  const named = firstFew(deleted.map(({ pod, at }) => `${labelOf(pod)} at ${inSeconds(at)}`));
  const text = `These pods were deleted, and nothing shows that the taint controller did it: ${named}.`;
  return deleted.length > 0 ? [{ text, topic: 'unattributed', measured: true }] : [];
}

function notYetDue({ timeline, outcomes, verdict }: Judged): Remark[] {
  if (verdict === 'inconclusive') return [];
  return outcomes.flatMap(({ pod, evictor, kind, deadline }) =>
    kind === 'stayed' && deadline && lastDue(deadline) > timeline.now
      ? {
          text: `Pod ${labelOf(pod)} is not due${toBeEvictedBy(evictor)} until ${timeline.clock(lastDue(deadline))}. It stayed until the end, and its eviction was not waited for.`,
          topic: 'not yet due',
          measured: true,
        }
      : [],
  );
}

export function returnOf(issue: string): string {
  return `This looks like ${issue}, but the settings say that its fix was backported to this build.`;
}

function bugs({ timeline: { start }, verdict, resembled }: Judged): Remark[] {
  const {
    provokes: [id = ''],
    kubernetes,
    backported,
  } = start;
  if (verdict !== 'pass' || !findIssue(id))
    return [...resembled].map((issue) =>
      said(
        backported?.includes(issue)
          ? returnOf(issue)
          : `This looks like ${issue}, which ${kubernetes} should not have.`,
      ),
    );
  const expected = isInBuild(id, start)
    ? `though ${kubernetes} is listed as having it`
    : `as expected ${backported?.includes(id) ? 'with its fix backported' : `on ${kubernetes}`}`;
  return [said(`${id} did not show, ${expected}.`)];
}

function scriptError({ timeline: { end }, verdict }: Judged): Remark[] {
  return end?.outcome === 'error' && verdict !== 'error' ? [said(`The script also stopped: ${end.reason ?? ''}`)] : [];
}
