import { type OwnTime, ownTimesOf, type PodTime, podTimesOf } from '../input/own-times.js';
import { FORCE_DETACH_MS } from '../cluster/simulated/volume-mounts.js';
import { claimsOf } from '../input/pod-spec.js';
import { ORPHANS_GO_MS } from '../model/kubernetes/pod-collector.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { countUntil } from '../support/bisect.js';
import { formatDuration, parseDuration } from '../support/duration.js';
import { readTolerations } from '../install/idle-pod.js';
import { type Factors, factorsFor, type Gap } from '../install/kubelet-scale.js';
import { RoundedScale, SHORT_SCALES, TimeScale } from '../install/time-scale.js';
import type { Plan, Timing } from './plan.js';
import type { Operation } from './operation.js';
import { FieldError } from '../input/field-error.js';
import type { StepList } from './step-runner.js';
import { validatorOf } from './step-validator.js';

/** As the flags give it. */
export interface AskedTiming extends Omit<Timing, 'timeScale'> {
  timeScale: number | 'auto';
  /** Nobody has chosen the timeout, so it follows from the steps. */
  timeoutMayGrow?: boolean;
}

/** Every pair of moments is compared at each scale, and this keeps that quick. */
const MOST = { steps: 200, moments: 1000 };

interface Moment {
  at: number;
  step: number;
  what: string;
}

/** Groups of moments whose order matters, each by a key that is the same at every scale. */
type Order = Map<string, Map<string, Moment>>;

/** The scale at which these steps run. Throws a `FieldError` if the one asked for would make them another test. */
export function scaleFor(list: StepList, timing: AskedTiming): TimeScale {
  const asked = timing.timeScale;
  if (asked !== 'auto' && asked >= 1) return new TimeScale(asked);
  const ownTimes = ownTimesIn(list, timing);
  const orderAt = (timeScale: number) =>
    orderOf(list, { ...timing, timeScale, timeoutMs: Infinity }, ownTimes.length > 0);
  const full = list.operations.length <= MOST.steps ? orderAt(1) : undefined;
  if (!full || distinct(full.get('steps')).length > MOST.moments) {
    if (asked === 'auto') return new TimeScale();
    throw new FieldError(
      ['steps'],
      `a file is shortened only if it has up to ${MOST.steps} steps and ${MOST.moments} deadlines. Split it, or use --time-scale 1.`,
    );
  }
  const { lagBudgetMs } = timing;
  const podTimes = hasRealNodes(timing) ? [] : podTimesIn(list, timing);
  const forKubelet = (scale: number, short: Order): Factors => {
    const gaps = podTimes.length > 0 ? gapsOf(full, short, ownTimes) : [];
    return factorsFor(podTimes, gaps, lagBudgetMs, { least: scale, most: 1 });
  };
  const flawAt = (scale: number) => {
    try {
      const short = orderAt(scale);
      const change = firstChange(full, short, lagBudgetMs, ownTimes);
      const cause = change ? undefined : forKubelet(scale, short).flaw;
      return cause ? { step: list.operations.length - 1, cause } : change;
    } catch (error) {
      // The steps work at full length, so only their new order can be the cause.
      if (error instanceof FieldError) return { step: Number(error.path[1]), cause: 'this step would no longer work' };
      throw error;
    }
  };
  const shortestAbove = (least: number) => SHORT_SCALES.find((scale) => scale > least && !flawAt(scale)) ?? 1;
  const at = (scale: number) => {
    if (scale === 1) return new TimeScale();
    const short = orderAt(scale);
    const { least } = forKubelet(scale, short);
    let gaps: Gap[] | undefined;
    // No manifest shows the times of an operator's pods, so each of those is fitted in when it comes.
    return new RoundedScale(scale, lagBudgetMs, (wait) => {
      if (podTimes.some(({ fixedMs, scaledMs }) => fixedMs === wait.fixedMs && scaledMs === wait.scaledMs))
        return least;
      gaps ??= gapsOf(full, short, ownTimes);
      return Math.min(1, factorsFor([{ ...wait, what: '' }], gaps, lagBudgetMs, { least, most: 1 }).least);
    });
  };
  if (asked === 'auto') return at(shortestAbove(0));
  const flaw = flawAt(asked);
  if (!flaw) return at(asked);
  throw new FieldError(
    ['steps', flaw.step],
    `at --time-scale ${asked}, ${flaw.cause}. Use --time-scale ${shortestAbove(asked)}.`,
  );
}

function hasRealNodes({ cluster = 'embedded', simulatedNodes }: AskedTiming): boolean {
  return cluster !== 'embedded' && !simulatedNodes;
}

function podTimesIn(list: StepList, timing: AskedTiming): PodTime[] {
  const plan = validatorOf(list, { ...timing, timeScale: 1, timeoutMs: Infinity });
  for (const operation of list.operations) plan.addOperation(operation);
  const hasRollout = new Set(plan.created.map(({ kind, name }) => `${kind}/${name}`)).size < plan.created.length;
  const turns = plan.needs.drains || hasRollout ? 'all' : 'one';
  const objects = [...(list.manifests?.values() ?? [])].flat();
  const times = objects.flatMap((object) => podTimesOf(object, turns));
  // The six minutes begin when the pod is gone: at once if a step forces it, or else when the garbage collector acts.
  if (list.operations.some(({ deletesNode }) => deletesNode) && objects.some((object) => claimsOf(object).length > 0))
    for (const fixedMs of [0, ORPHANS_GO_MS])
      times.push({ fixedMs, scaledMs: FORCE_DETACH_MS, what: 'the wait for the volume of a deleted node' });
  times.push(...list.operations.flatMap(({ podTime }) => podTime ?? []));
  return [...new Map(times.map((time) => [`${time.fixedMs} ${time.scaledMs}`, time])).values()];
}

/** A pod may begin to start or to stop at any step or deadline. These lead from there to each later moment or limit. */
function gapsOf(full: Order, short: Order, ownTimes: readonly OwnTime[]): Gap[] {
  const timesOf = (group: string, key: string) => {
    const [long, shortened] = [full, short].map((order) => order.get(group)?.get(key));
    return long && shortened ? [{ ...long, shortAt: shortened.at }] : [];
  };
  const all = [...(full.get('steps')?.keys() ?? [])].flatMap((key) => timesOf('steps', key));
  const moments = [...new Map(all.toReversed().map((one) => [`${one.at} ${one.shortAt}`, one])).values()];
  const limits = [...full.keys()].flatMap((group) => timesOf(group, 'limit'));
  const gaps = new Map<string, Gap>();
  const add = (ms: number, shortMs: number) => ms >= 0 && gaps.set(`${ms} ${shortMs}`, { ms, shortMs });
  for (const from of moments) {
    for (const to of moments) add(to.at - from.at, to.shortAt - from.shortAt);
    // The next step comes as soon as an expectation is met, so what it starts has nothing to do with that limit.
    for (const to of limits) if (to.step >= from.step) add(to.at - from.at, to.shortAt - from.shortAt);
  }
  for (const { ms } of ownTimes) add(ms, ms);
  return [...gaps.values()];
}

/** In order of length. */
function ownTimesIn({ operations, manifests }: StepList, timing: AskedTiming): OwnTime[] {
  const objects = [...(manifests?.values() ?? [])].flat();
  const times = objects.flatMap((object) => ownTimesOf(object, hasRealNodes(timing)));
  if (hasRealNodes(timing))
    times.push(...operations.flatMap(({ podTime }) => (podTime ? { ms: podTime.scaledMs, what: podTime.what } : [])));
  times.push(...operations.flatMap(({ ownTime }) => ownTime ?? []));
  return [...new Map(times.map((time) => [time.ms, time])).values()].sort((a, b) => a.ms - b.ms);
}

function distinct(moments?: Map<string, Moment>): number[] {
  return [...new Set([...(moments?.values() ?? [])].map(({ at }) => at))];
}

/** A deadline counts even if a later step cancels it: a controller that keeps the timer would evict then. */
function orderOf(list: StepList, timing: Timing, withEnd: boolean): Order {
  const plan = validatorOf(list, timing);
  const { forecast, scale } = plan;
  const all = new Map<string, Moment>();
  const order: Order = new Map([['steps', all]]);
  const deadlinesAt = (step: number) =>
    forecast.objects.withPods.flatMap((pod) =>
      (pod.nodes.length > 1
        ? pod.nodes.filter((node) => forecast.taintsOn(node).length > 0)
        : [pod.nodes[0] ?? 0]
      ).flatMap((node): [string, Moment][] => {
        const at = pod.deletedAt ?? forecast.dueOf(pod, [node])?.at ?? Infinity;
        const what = `the deadline of ${pod.name}`;
        return at === Infinity ? [] : [[`${pod.kind}/${pod.name} on ${node} at ${step}`, { at, step, what }]];
      }),
    );

  const faults: { index: number; lengthMs: number }[] = [];
  let changedAt = 0;
  for (const [index, operation] of list.operations.entries()) {
    const { kind, patience, length, dueAfter } = operation;
    const [began, pending] = [forecast.now, deadlinesAt(index)];
    plan.addOperation(operation);
    const moment = (at: number, what: string): Moment => ({ at, step: index, what: `${what}step ${index + 1}` });
    if (kind !== 'wait') all.set(`step ${index}`, moment(began, ''));
    if (kind === 'action' || kind === 'fault') changedAt = began;

    if (length !== undefined) {
      const lengthMs = scale.ms(parseDuration(length));
      all.set(`end of ${index}`, moment(began + lengthMs, 'the end of '));
      if (kind === 'fault') faults.push({ index, lengthMs });
    }
    for (const [key, deadline] of deadlinesAt(index)) {
      all.set(key, deadline);
      // A fault on a call begins when the controller makes that call.
      for (const { index: fault, lengthMs } of faults)
        all.set(`${key} and fault ${fault}`, {
          ...moment(deadline.at + lengthMs, ''),
          what: `the end of step ${fault + 1}`,
        });
    }

    for (const [key, group] of tolerationsCompared(operation, plan)) order.set(`${key} at ${index}`, group);
    const limits = [
      patience === undefined ? [] : began + scale.patienceMs(parseDuration(patience)),
      dueAfter === undefined ? [] : changedAt + scale.ms(parseDuration(dueAfter)),
    ].flat();
    // A limit is not held against later steps, as the next comes as soon as the expectation is met.
    for (const [place, at] of limits.entries())
      for (const [key, deadline] of [
        ...pending,
        ...(place === 0 && patience ? [['its start', moment(began, '')] as const] : []),
      ])
        order.set(
          `limit ${place} of ${index} ${key}`,
          new Map([
            ['limit', moment(at, 'the limit of ')],
            [key, deadline],
          ]),
        );
  }
  // What a manifest's own times lead to is not waited for, so it matters how long a last wait is.
  if (withEnd) all.set('end', { at: forecast.now, step: list.operations.length - 1, what: 'the end of the steps' });
  return order;
}

/** Two tolerations that differ must not be shortened to the same seconds, or an expectation of one would pass. */
function tolerationsCompared(
  { tolerations: compared }: Operation,
  { forecast, scale, index }: Plan,
): [string, Map<string, Moment>][] {
  if (compared === undefined) return [];
  const wanted = readTolerations(compared).map((one) => scale.toleration(one));
  const momentsOf = (owner: string, list: Toleration[] = []) =>
    list.flatMap(({ tolerationSeconds: seconds }, place): [string, Moment][] => {
      const what = `the end of the toleration ${owner}`;
      return seconds === undefined ? [] : [[`${owner} ${place}`, { at: seconds * 1000, step: index, what }]];
    });
  return forecast.objects.withPods.map(({ kind, name, tolerations }) => [
    `tolerations of ${kind}/${name}`,
    new Map([...momentsOf(`in step ${index + 1}`, wanted), ...momentsOf(`of ${name}`, tolerations)]),
  ]);
}

/**
 * Moments that were further apart than the lag budget must stay so, and closer ones must keep their distance. The same
 * holds beyond each of the times that keep their length, as one of those may begin at any moment.
 */
function firstChange(
  full: Order,
  short: Order,
  budgetMs: number,
  ownTimes: readonly OwnTime[],
): { step: number; cause: string } | undefined {
  for (const [group, moments] of full) {
    const pairs = new Map<string, Moment & { shortAt: number }>();
    for (const [key, moment] of moments) {
      const shortAt = short.get(group)?.get(key)?.at;
      if (shortAt === undefined) return { step: moment.step, cause: `${moment.what} would not come about` };
      if (!pairs.has(`${moment.at} ${shortAt}`)) pairs.set(`${moment.at} ${shortAt}`, { ...moment, shortAt });
    }
    const inOrder = [...pairs.values()].sort((a, b) => a.at - b.at);
    for (const [index, later] of inOrder.entries())
      for (const earlier of inOrder.slice(0, index)) {
        const [gap, shortGap] = [later.at - earlier.at, later.shortAt - earlier.shortAt];
        const own = ownTimes[countUntil(ownTimes, ({ ms }) => ms > gap) - 1];
        const leastMs = (own?.ms ?? 0) + budgetMs;
        if (gap > leastMs ? shortGap > leastMs : Math.abs(gap - shortGap) < 1) continue;
        const least = own ? formatDuration(leastMs) : `the lag budget of ${formatDuration(budgetMs)}`;
        const distance = gap > leastMs ? `more than ${least}` : formatDuration(gap);
        const why = own ? `, and ${own.what} is not shortened` : '';
        const cause = `${later.what} would no longer come ${distance} after ${earlier.what}${why}`;
        return { step: Math.max(later.step, earlier.step), cause };
      }
  }
  return undefined;
}
