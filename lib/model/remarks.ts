import { mustGoBy, permitted } from './rules/deadlines/deadlines.js';
import { inSeconds, inWords } from '../support/duration.js';
import { type PodOutcome, isWrong } from './rules/deadlines/pod-outcome.js';
import { affects, findIssue } from './known-issues.js';
import { labelOf } from './history/lives.js';
import type { Timeline } from './history/timeline.js';
import type { CloseCall, Verdict } from './verdict.js';
import { round } from './rules/deadlines/violations.js';

const MOST_OF_A_KIND = 5;

export function closeCallsOf(outcomes: readonly PodOutcome[]): CloseCall[] {
  return outcomes.flatMap(({ pod, deadlines, lagBudget, kind, deadline: cause }) =>
    deadlines.flatMap((deadline) => {
      const { withdrawn, windows, seconds } = deadline;
      const [plain] = windows;
      if (!withdrawn || !plain || seconds === 0 || plain.due.from === -Infinity) return [];
      if (!permitted(deadline, lagBudget).includes(plain) || withdrawn.from > mustGoBy(deadline)) return [];
      if ((pod.deletedAt ?? Infinity) < plain.due.from) return [];
      const evicted = kind === 'on-time' && cause === deadline;
      return [{ pod: pod.name, offsetMs: round(withdrawn.to - plain.due.to), evicted }];
    }),
  );
}

/** What a reader should know besides the verdict. */
export function remarksOn(
  timeline: Timeline,
  outcomes: PodOutcome[],
  closeCalls: CloseCall[],
  verdict: Verdict,
): string[] {
  return [
    timeline.notes,
    timers(outcomes),
    flip(closeCalls),
    bulk(timeline, outcomes),
    loops(outcomes),
    cancellations(timeline, outcomes),
    unattributed(outcomes),
    unobserved(outcomes),
    verdict === 'pass' ? absentBugs(timeline) : [],
  ].flatMap((kind, index) => {
    const distinct = [...new Set(kind)];
    const more = index === 0 ? 0 : distinct.length - MOST_OF_A_KIND;
    return more > 0 ? [...distinct.slice(0, MOST_OF_A_KIND), `The same goes for ${more} more.`] : distinct;
  });
}

function timers(outcomes: PodOutcome[]): string[] {
  const words = {
    own: 'the new timer',
    old: 'the old timer, which kept running',
    edit: 'a timer that began at the edit',
  };
  return outcomes.flatMap(({ pod, kind, deadline, allowed }) =>
    kind === 'on-time' && allowed && (deadline?.windows.length ?? 0) > 1
      ? [`Pod ${labelOf(pod)} went by ${words[allowed.timer]}; the rule allows either here.`]
      : [],
  );
}

function flip(closeCalls: CloseCall[]): string[] {
  const offsets = (evicted: boolean) =>
    closeCalls
      .filter((call) => call.evicted === evicted)
      .map((call) => call.offsetMs)
      .sort((a, b) => a - b);
  const [lastSaved, firstLost] = [offsets(false).at(-1), offsets(true)[0]];
  if (closeCalls.length < 5 || lastSaved === undefined || firstLost === undefined) return [];
  const signed = (ms: number) => `${ms < 0 ? '' : '+'}${inWords(ms)}`;
  const [low, high] = [Math.min(lastSaved, firstLost), Math.max(lastSaved, firstLost)];
  return [
    `Of ${closeCalls.length} untaints near the deadline, the outcome flips from saved to evicted between ${signed(low)} and ${signed(high)}.`,
  ];
}

function bulk(timeline: Timeline, outcomes: PodOutcome[]): string[] {
  const rate = timeline.start.drainPodsPerSecond;
  const evicted = outcomes.filter(({ evictedAt, allowed }) => evictedAt !== undefined && allowed);
  if (rate === undefined || timeline.start.mode === 'watch' || evicted.length < 2) return [];
  const from = evicted.reduce((first, { allowed }) => Math.min(first, allowed?.due.from ?? Infinity), Infinity);
  const to = evicted.reduce((last, { evictedAt }) => Math.max(last, evictedAt ?? 0), 0);
  const namesakes = outcomes.filter(({ pod, deadline }) => pod.previous && deadline);
  if (namesakes.length > 0) {
    const lost = namesakes.filter(({ kind }) => kind === 'never').length;
    return [`${lost} of ${namesakes.length} pods that took an evicted pod's name were never evicted.`];
  }
  const lastDue = evicted.reduce((last, { allowed }) => Math.max(last, allowed?.due.to ?? 0), 0);
  // Pods that fell due more slowly than the least rate made no backlog to measure.
  if (lastDue - from > (evicted.length / rate) * 1000) return [];
  const measured = (evicted.length / (to - from)) * 1000;
  return [
    `${evicted.length} pods drained in ${inSeconds(to - from)}: ${measured.toFixed(1)} a second, where ${rate} is the least allowed.`,
  ];
}

function loops(outcomes: PodOutcome[]): string[] {
  const turns = new Map<string, number>();
  for (const { pod, evictedAt, deadline } of outcomes) {
    const landedOnTaint = deadline && pod.bound && deadline.interval.arrived.to < pod.bound.to;
    if (pod.owner && evictedAt !== undefined && landedOnTaint) turns.set(pod.owner, (turns.get(pod.owner) ?? 0) + 1);
  }
  return [...turns]
    .filter(([, count]) => count > 1)
    .map(
      ([owner, count]) =>
        `${owner} is looping: ${count} replacements landed on the tainted node and were evicted in turn, as they tolerate the taint only for a time.`,
    );
}

/** Field report 1's symptom has two causes, and the event alone does not tell them apart. */
function cancellations(timeline: Timeline, outcomes: PodOutcome[]): string[] {
  const cancelled = new Set(
    timeline.events.filter(({ message }) => message.startsWith('Cancelling deletion')).map(({ object }) => object),
  );
  const concerned = outcomes.filter(({ pod }) => cancelled.has(`Pod/${pod.name}`));
  const wrong = new Set(concerned.filter(isWrong).map(({ pod }) => pod.name));
  const lost = concerned
    .filter(({ kind }) => kind === 'never')
    .map(
      ({ pod }) =>
        `"Cancelling deletion" for ${pod.name} is not harmless here: the eviction was lost. Pod ${labelOf(pod)} was due and is still there.`,
    );
  const harmless = concerned
    .filter(({ pod, kind }) => kind === 'on-time' && !wrong.has(pod.name))
    .map(
      ({ pod }) =>
        `"Cancelling deletion" for ${pod.name} is harmless: the pod was evicted on time. The controller says so whenever it drops a timer, even a spent one.`,
    );
  return [...lost, ...harmless];
}

function unattributed(outcomes: PodOutcome[]): string[] {
  const deleted = outcomes.filter(({ kind }) => kind === 'unattributed');
  const named = deleted.slice(0, MOST_OF_A_KIND).map(({ pod, at }) => `${labelOf(pod)} at ${inSeconds(at)}`);
  const more = deleted.length > named.length ? `, and ${deleted.length - named.length} more` : '';
  return deleted.length > 0
    ? [`Deleted with no sign that the taint controller did it (unattributed): ${named.join(', ')}${more}.`]
    : [];
}

function unobserved(outcomes: PodOutcome[]): string[] {
  return outcomes.flatMap(({ pod, kind, allowed }) =>
    kind === 'stayed' && allowed
      ? [
          `The deadline of pod ${labelOf(pod)} at ${inSeconds(allowed.due.to)} is unobserved: the history ends before its window does.`,
        ]
      : [],
  );
}

function absentBugs({ start }: Timeline): string[] {
  return start.provokes.slice(0, 1).flatMap((id) => {
    const issue = findIssue(id);
    if (!issue) return [];
    return affects(issue, start.kubernetes)
      ? [`${id} did not show, though ${start.kubernetes} is listed as having it.`]
      : [`${id} did not show, as expected on ${start.kubernetes}.`];
  });
}
