import { mustGoBy, permitted } from './deadlines.js';
import { inSeconds, inWords } from './duration.js';
import { type Fate, isWrong } from './fate.js';
import { affects, findIssue } from './known/catalogue.js';
import { labelOf } from './lives.js';
import type { Timeline } from './timeline.js';
import type { CloseCall, Verdict } from './verdict.js';
import { round } from './violations.js';

const MOST_OF_A_KIND = 5;

export function closeCallsOf(fates: readonly Fate[]): CloseCall[] {
  return fates.flatMap(({ pod, deadlines, patience, outcome, deadline: cause }) =>
    deadlines.flatMap((deadline) => {
      const { withdrawn, readings, seconds } = deadline;
      const [plain] = readings;
      if (!withdrawn || !plain || seconds === 0 || plain.due.from === -Infinity) return [];
      if (!permitted(deadline, patience).includes(plain) || withdrawn.from > mustGoBy(deadline)) return [];
      if ((pod.deletedAt ?? Infinity) < plain.due.from) return [];
      const evicted = outcome === 'on-time' && cause === deadline;
      return [{ pod: pod.name, offsetMs: round(withdrawn.to - plain.due.to), evicted }];
    }),
  );
}

/** What a reader should know besides the verdict. */
export function remarksOn(timeline: Timeline, fates: Fate[], closeCalls: CloseCall[], verdict: Verdict): string[] {
  return [
    timeline.notes,
    timers(fates),
    flip(closeCalls),
    bulk(timeline, fates),
    loops(fates),
    cancellations(timeline, fates),
    unattributed(fates),
    unobserved(fates),
    verdict === 'pass' ? absentBugs(timeline) : [],
  ].flatMap((kind, index) => {
    const distinct = [...new Set(kind)];
    const more = index === 0 ? 0 : distinct.length - MOST_OF_A_KIND;
    return more > 0 ? [...distinct.slice(0, MOST_OF_A_KIND), `The same goes for ${more} more.`] : distinct;
  });
}

function timers(fates: Fate[]): string[] {
  const words = {
    own: 'the new timer',
    old: 'the old timer, which kept running',
    edit: 'a timer that began at the edit',
  };
  return fates.flatMap(({ pod, outcome, deadline, reading }) =>
    outcome === 'on-time' && reading && (deadline?.readings.length ?? 0) > 1
      ? [`Pod ${labelOf(pod)} went by ${words[reading.timer]}; the rule allows either here.`]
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

function bulk(timeline: Timeline, fates: Fate[]): string[] {
  const rate = timeline.start.drainPodsPerSecond;
  const evicted = fates.filter(({ evictedAt, reading }) => evictedAt !== undefined && reading);
  if (rate === undefined || timeline.start.mode === 'watch' || evicted.length < 2) return [];
  const from = evicted.reduce((first, { reading }) => Math.min(first, reading?.due.from ?? Infinity), Infinity);
  const to = evicted.reduce((last, { evictedAt }) => Math.max(last, evictedAt ?? 0), 0);
  const namesakes = fates.filter(({ pod, deadline }) => pod.namesake && deadline);
  if (namesakes.length > 0) {
    const lost = namesakes.filter(({ outcome }) => outcome === 'never').length;
    return [`${lost} of ${namesakes.length} pods that took an evicted pod's name were never evicted.`];
  }
  const lastDue = evicted.reduce((last, { reading }) => Math.max(last, reading?.due.to ?? 0), 0);
  // Pods that fell due more slowly than the least rate made no backlog to measure.
  if (lastDue - from > (evicted.length / rate) * 1000) return [];
  const measured = (evicted.length / (to - from)) * 1000;
  return [
    `${evicted.length} pods drained in ${inSeconds(to - from)}: ${measured.toFixed(1)} a second, where ${rate} is the least allowed.`,
  ];
}

function loops(fates: Fate[]): string[] {
  const turns = new Map<string, number>();
  for (const { pod, evictedAt, deadline } of fates) {
    const landedOnTaint = deadline && pod.bound && deadline.spell.arrived.to < pod.bound.to;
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
function cancellations(timeline: Timeline, fates: Fate[]): string[] {
  const cancelled = new Set(
    timeline.events.filter(({ message }) => message.startsWith('Cancelling deletion')).map(({ object }) => object),
  );
  const concerned = fates.filter(({ pod }) => cancelled.has(`Pod/${pod.name}`));
  const wrong = new Set(concerned.filter(isWrong).map(({ pod }) => pod.name));
  const lost = concerned
    .filter(({ outcome }) => outcome === 'never')
    .map(
      ({ pod }) =>
        `"Cancelling deletion" for ${pod.name} is not harmless here: the eviction was lost. Pod ${labelOf(pod)} was due and is still there.`,
    );
  const harmless = concerned
    .filter(({ pod, outcome }) => outcome === 'on-time' && !wrong.has(pod.name))
    .map(
      ({ pod }) =>
        `"Cancelling deletion" for ${pod.name} is harmless: the pod was evicted on time. The controller says so whenever it drops a timer, even a spent one.`,
    );
  return [...lost, ...harmless];
}

function unattributed(fates: Fate[]): string[] {
  const deleted = fates.filter(({ outcome }) => outcome === 'unattributed');
  const named = deleted.slice(0, MOST_OF_A_KIND).map(({ pod, at }) => `${labelOf(pod)} at ${inSeconds(at)}`);
  const more = deleted.length > named.length ? `, and ${deleted.length - named.length} more` : '';
  return deleted.length > 0
    ? [`Deleted with no sign that the taint controller did it (unattributed): ${named.join(', ')}${more}.`]
    : [];
}

function unobserved(fates: Fate[]): string[] {
  return fates.flatMap(({ pod, outcome, reading }) =>
    outcome === 'stayed' && reading
      ? [
          `The deadline of pod ${labelOf(pod)} at ${inSeconds(reading.due.to)} is unobserved: the history ends before its window does.`,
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
