import { isAimedAt, type PodLife } from '../../../model/history/lives.js';
import type { Timeline } from '../../../model/history/timeline.js';
import { selects } from '../../../model/kubernetes/taint.js';
import { firstDue } from '../../../model/rules/deadlines/due.js';
import { nodeTaints } from '../../../model/rules/deadlines/node-taints/evictor.js';
import type { Violation } from '../../../model/verdict.js';
import type { Step } from '../../../steps/schema.js';
import { DAY_MS, formatDuration, parseDuration } from '../../../support/duration.js';
import { groupBy } from '../../../support/group-by.js';
import { boundAt, type Replayed, spellTaint, spellToleration, tolerationsIn } from './replayed.js';
import { type EarlierPod, type Trigger, triggerOf } from './triggers.js';
import { compile } from '../../../steps/operation.js';

/** A pause is cut to the longest toleration and this much, since no timer can run for longer. */
const SPARE_MS = 5000;
/** A step takes about this long by itself. */
const SHORTEST_WAIT_MS = 50;
/** After this the controller has seen a change, so that a held watch cannot hide it. */
const SEEN: Step = { wait: '500ms' };

interface Happening {
  at: number;
  steps: Step[];
  /** Its steps wait for their own time. */
  waits?: true;
}

export interface ReplaySteps {
  steps: Step[];
  /** No less than they take, with the wait for the last deadline. */
  lengthMs: number;
  isByChance: boolean;
}

/** What was done to the pod, to the earlier pod of its name and to their nodes, with the pauses that it had. */
export function stepsOf(replayed: Replayed, timeline: Timeline, violation: Violation): ReplaySteps {
  const { pods, until } = replayed;
  const earlier = pods.at(-2);
  const trigger = triggerOf(violation.knownIssue, earlier ? courseOf(earlier, replayed) : 'not-due');
  const restarts = [...timeline.faults.values()]
    .filter((fault) => fault.kind === 'restart' && isAimedAt(fault, 'pods'))
    .map(({ armedAt, firedAt = armedAt }): Happening => ({ at: firedAt, steps: [{ restart: 'controller' }] }))
    .filter(({ at }) => pods.some((pod) => boundAt(pod) < at));
  const happenings = [...podHappenings(replayed, trigger), ...taintHappenings(replayed, trigger), ...restarts]
    .filter(({ at }) => at <= until)
    .sort((a, b) => a.at - b.at);
  // A fault needs a pod's name, so there the first pod is made before a taint that it would meet at once.
  if (earlier ? trigger.forEarlierPod : trigger.forPod) putPodFirst(happenings);

  const lengths = pods
    .flatMap(({ tolerations }) => tolerations.flatMap(({ list }) => tolerationsIn(replayed, list)))
    .map(({ tolerationSeconds = 0 }) => tolerationSeconds * 1000);
  const longestMs = Math.max(0, ...lengths.filter((ms) => ms < DAY_MS));
  const pauseMs = (ms: number) => Math.round(Math.min(ms, longestMs + SPARE_MS) / 10) * 10;
  const steps: Step[] = [];
  let [now, lengthMs, aheadMs, hasTaint, hasPod] = [0, longestMs, 0, false, false];
  for (const { at, steps: next, waits } of happenings) {
    // No timer runs before there is both a pod and a taint.
    const ms = hasTaint && hasPod ? pauseMs(at - now) : Math.min(500, pauseMs(steps.length > 0 ? at - now : 0));
    // The waits that a trigger has added are taken off the next pause.
    const pause: Step[] = waits || ms - aheadMs < SHORTEST_WAIT_MS ? [] : [{ wait: formatDuration(ms - aheadMs) }];
    for (const step of [...pause, ...next]) append(steps, step);
    aheadMs = Math.max(0, aheadMs - ms) + next.reduce((sum, step) => sum + lengthOf(step), 0);
    hasTaint ||= next.some((step) => compile(step).startsTimers);
    hasPod ||= next.some(isFirstPod);
    [now, lengthMs] = [at, lengthMs + ms + SPARE_MS];
  }
  // An early eviction is found by the wait for the deadline, unless that is too far away to wait for.
  const mustStay = violation.kind === 'spurious' || (violation.kind === 'early' && lengths.some((ms) => ms >= DAY_MS));
  const lastMs = mustStay ? pauseMs(until - now) + SPARE_MS : 0;
  steps.push(mustStay ? { expect: 'running', for: formatDuration(lastMs) } : { expect: 'evicted' });
  return { steps, lengthMs: lengthMs + lastMs, isByChance: !!trigger.isByChance };
}

function isFirstPod(step: Step): boolean {
  return compile(step).verb === 'run';
}

/** Of a wait for a duration. */
function lengthOf(step?: Step): number {
  return parseDuration((step && compile(step).sleeps) ?? 0);
}

/** Two waits in a row become one. */
function append(steps: Step[], step: Step): void {
  const [before, own] = [lengthOf(steps.at(-1)), lengthOf(step)];
  if (before > 0 && own > 0) steps.splice(-1, 1, { wait: formatDuration(before + own) });
  else steps.push(step);
}

/** The taints that came before the first pod follow it at once, so it is due as long after its creation as it was. */
function putPodFirst(happenings: Happening[]): void {
  const index = happenings.findIndex(({ steps }) => steps.some(isFirstPod));
  const [first] = happenings.splice(index, 1) as [Happening];
  for (const earlier of happenings.slice(0, index)) earlier.at = first.at;
  happenings.unshift(first);
}

/** When a taint that was still there made it due, if nobody had deleted it by then. */
function dueAtOf(pod: PodLife, { taints }: Replayed): number {
  const { list: tolerations, since } = pod.tolerations.at(-1) ?? {};
  const terms = { tolerations, boundAt: boundAt(pod), editedAt: since?.to };
  const times = pod.taintIntervals
    .filter((interval) => taints.has(interval))
    .flatMap(({ taint, arrived, removed }) => {
      const at = firstDue(nodeTaints, { ...terms, taints: [{ taint, since: arrived.to }] })?.at ?? Infinity;
      return at <= (removed?.to ?? Infinity) && at <= (pod.deletedAt ?? Infinity) + SHORTEST_WAIT_MS ? at : [];
    });
  return Math.min(...times);
}

function courseOf(pod: PodLife, replayed: Replayed): EarlierPod {
  const [dueAt, { deletedAt = 0 }] = [dueAtOf(pod, replayed), pod];
  if (dueAt === Infinity) return 'not-due';
  return pod.taintIntervals.some(({ arrived }) => arrived.to > dueAt && arrived.to < deletedAt) ? 'retainted' : 'due';
}

function podHappenings(replayed: Replayed, trigger: Trigger): Happening[] {
  const { pods } = replayed;
  return pods.flatMap((pod, index) => {
    const [isWronged, own] = [pod === pods.at(-1), pod === pods.at(-2) ? trigger : {}];
    const [first = [], ...edited] = pod.tolerations.map(({ list }) =>
      tolerationsIn(replayed, list).map(spellToleration),
    );
    const fields = { ...nodeField(replayed, pod.node), tolerates: first };
    const create: Step =
      index > 0
        ? { recreate: pod.name, ...fields }
        : { run: pod.name, ...fields, tolerates: first.length > 0 ? first : undefined, gracePeriodSeconds: 0 };
    const arming = (isWronged ? trigger.forPod : own.forEarlierPod) ?? [];
    const after = (isWronged ? trigger.afterPod : undefined) ?? [];
    // A pod may be due as soon as it is made. A fault follows the name, so it is armed first where the name is known.
    const steps = index > 0 ? [...arming, create, ...after] : [create, ...arming, ...after];
    const happenings: Happening[] = [{ at: boundAt(pod), steps }];

    for (const [edit, list] of edited.entries()) {
      const tolerate = list.filter((one) => !(edited[edit - 1] ?? first).includes(one));
      const isHidden = isWronged && trigger.isStaleWatch && edit === edited.length - 1;
      const at = pod.tolerations[edit + 1]?.since.to ?? Infinity;
      if (tolerate.length > 0 && (isWronged || at < dueAtOf(pod, replayed)))
        happenings.push({ at, steps: [...(isHidden ? [SEEN, { holdWatch: 'pod' as const }] : []), { tolerate }] });
    }
    if (isWronged) return happenings;
    const [dueAt, nextAt] = [dueAtOf(pod, replayed), boundAt(pods[index + 1] ?? pod)];
    const at = pod.deletedAt ?? nextAt;
    if (dueAt === Infinity) {
      const removal = { delete: pod.name, gracePeriodSeconds: 0 };
      return [...happenings, { at, steps: [...(own.beforeEarlierPodDeleted ?? []), removal] }];
    }
    // This sorts after a taint that makes it due at once.
    const evictedAt = Math.min(dueAt + 0.001, nextAt);
    happenings.push({ at: evictedAt, steps: own.earlierPodEvicted ?? [{ wait: 'evicted' }], waits: true });
    return own.earlierPodDeleted ? [...happenings, { at, steps: own.earlierPodDeleted }] : happenings;
  });
}

/** The changes that a node had in one update are one step. */
function taintHappenings(replayed: Replayed, trigger: Trigger): Happening[] {
  const { pods, nodes, taints } = replayed;
  const changes = [...taints].flatMap(([{ taint, arrived, arrivedIn, removed, removedIn }, node]) => [
    { node, taint, at: arrived.to, update: arrivedIn, isRemoval: false },
    ...(removed ? [{ node, taint, at: removed.to, update: removedIn ?? 0, isRemoval: true }] : []),
  ]);
  changes.sort((a, b) => a.at - b.at || a.update - b.update);
  const wronged = pods.at(-1) as PodLife;
  const hidden =
    trigger.isStaleWatch &&
    changes.findLast(({ node, at, isRemoval }) => isRemoval && node === wronged.node && at <= boundAt(wronged));

  return [...groupBy(changes, ({ node, update }) => `${nodes.indexOf(node)} ${update}`).values()].map((update) => {
    const [{ node, at }] = update;
    const added = update.filter(({ isRemoval }) => !isRemoval).map(({ taint }) => taint);
    const removed = update
      .filter(({ isRemoval, taint }) => isRemoval && !added.some((other) => selects(other, taint)))
      .map(({ taint: { key, effect } }) => spellTaint({ key, effect }));
    const on = nodeField(replayed, node);
    const step: Step =
      added.length > 0
        ? { taint: [...added.map(spellTaint), ...removed.map((taint) => `${taint}-`)], ...on }
        : { untaint: removed, ...on };
    return { at, steps: hidden && update.includes(hidden) ? [SEEN, { holdWatch: 'node', ...on }, step, SEEN] : [step] };
  });
}

function nodeField({ nodes }: Replayed, node: PodLife['node']): { node?: number } {
  return node && nodes.length > 1 ? { node: nodes.indexOf(node) + 1 } : {};
}
