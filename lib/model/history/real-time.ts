import { countUntil } from '../../support/bisect.js';
import { firstMatch } from '../kubernetes/toleration.js';
import { atLeast, isVersion } from '../kubernetes/version.js';
import { type NodeLife, type PodLife, tolerationsOf } from './lives.js';
import { type Span, union } from './span.js';
import type { Timeline } from './timeline.js';

/** A wait that would have been longer by `savedMs` on a real cluster. */
interface Shortcut extends Span {
  savedMs: number;
}

/** By how much a real cluster's clock would be ahead of the history's at a moment. */
type Lead = (at: number) => number;

/**
 * Turns the times of a history into lengths on a real cluster. Each wait that was shortened or sped up gets its real
 * length back. Waits that ran side by side count once, and all other time stays as it was measured.
 */
export class RealTime {
  readonly #ofSteps: Lead;
  /** The moments at which the steps acted, and the end. */
  readonly #steps: number[];

  constructor(private readonly timeline: Timeline) {
    const waits = timeline.shortened.map(({ from, at, realMs }) => shortcutOf({ from, to: at, realMs }));
    const ofNodes = [...timeline.nodes.values()].flatMap((node) => silencesOf(node, timeline));
    const ofPods = [...timeline.pods.values()].flatMap((pod) => shortcutsOf(pod, timeline));
    this.#ofSteps = leadOf([...waits, ...ofNodes, ...ofPods], () => 0);
    this.#steps = [...timeline.actionEntries.map(({ at }) => at), timeline.now];
  }

  /** The length of something that the steps did, such as a drain. They may have waited for any pod. */
  lengthOf(span: Span): number {
    return realLength(span, this.#ofSteps);
  }

  /**
   * The total length of some stretches in the lives of these pods, such as the times when none was ready. The waits of
   * other pods count only where they put off a step, and no step counts while one of these pods is starting anyway.
   */
  lengthFor(pods: readonly PodLife[], spans: readonly Span[]): number {
    if (spans.length === 0) return 0;
    const starts = union(pods.flatMap((pod) => startOf(pod) ?? []));
    const stepBefore = (at: number) => this.#steps[countUntil(this.#steps, (step) => step > at) - 1] ?? -Infinity;
    const bySteps: Lead = (at) => {
      const step = stepBefore(at);
      const start = starts[countUntil(starts, ({ from }) => from >= step) - 1];
      return start && step < start.to ? bySteps(start.from) : this.#ofSteps(step);
    };
    const nodes = new Set(pods.flatMap(({ node }) => node ?? []));
    const shortcuts = [
      ...[...nodes].flatMap((node) => silencesOf(node, this.timeline)),
      ...pods.flatMap((pod) => shortcutsOf(pod, this.timeline)),
    ];
    const lead = leadOf(shortcuts, bySteps);
    return spans.reduce((sum, span) => sum + realLength(span, lead), 0);
  }
}

function realLength({ from, to }: Span, lead: Lead): number {
  return to - from + lead(to) - lead(from);
}

/** The clock jumps ahead at the end of each shortcut, as far as that one needs. It is never behind `least`. */
function leadOf(shortcuts: readonly Shortcut[], least: Lead): Lead {
  const jumps: { at: number; lead: number }[] = [];
  const lead = (at: number) => Math.max(least(at), jumps[countUntil(jumps, (jump) => jump.at > at) - 1]?.lead ?? 0);
  for (const { from, to, savedMs } of shortcuts.filter((one) => one.savedMs > 0).sort((a, b) => a.to - b.to))
    jumps.push({ at: to, lead: Math.max(lead(to), lead(from) + savedMs) });
  return lead;
}

/** How long a real cluster takes to find a silent node unreachable: its `--node-monitor-grace-period`. */
export function msToNotice({ start: { kubernetes, nodeGraceMs } }: Timeline): number {
  return nodeGraceMs ?? (isVersion(kubernetes) && !atLeast(kubernetes, '1.32.0') ? 40_000 : 50_000);
}

/** Each time that the scenario silenced this node, and the cluster noticed it far sooner than a real one. */
export function silencesOf({ healthSet, foundSilentAt }: NodeLife, timeline: Timeline): Shortcut[] {
  const realMs = msToNotice(timeline);
  return healthSet.flatMap(({ at: from, health }, index) => {
    const to = foundSilentAt.find((at) => at >= from && at < (healthSet[index + 1]?.at ?? Infinity)) ?? Infinity;
    return health === 'silent' && to - from < realMs / 2 ? shortcutOf({ from, to, realMs }) : [];
  });
}

function shortcutsOf(pod: PodLife, timeline: Timeline): Shortcut[] {
  const { start, stop, namespace, traits, deletedAt = timeline.now, goneAt = timeline.now } = pod;
  const ofVolumes = (traits.claims ?? []).flatMap((claim) =>
    timeline.volumes.shortenedWaits.filter((wait) => wait.claim === claim && wait.namespace === namespace),
  );
  const waits = [start && start.to <= deletedAt && start, stop && stop.to <= goneAt && stop, ...ofVolumes];
  return [...waits.map((wait) => wait && shortcutOf(wait)), tolerationOf(pod, timeline)].filter((one) => !!one);
}

function shortcutOf({ from, to, realMs }: Span & { realMs: number }): Shortcut {
  return { from, to, savedMs: realMs - (to - from) };
}

/** From when its kubelet has all that it needs, until it is ready for the first time. */
function startOf({ start, runningAt, readiness: [first] }: PodLife): Span | undefined {
  const from = start?.from ?? runningAt;
  return from === undefined || !first ? undefined : { from, to: first.at };
}

/** The shortened toleration that ran out before the pod was evicted. */
function tolerationOf(pod: PodLife, { realTolerations }: Timeline): Shortcut | undefined {
  const { bound, deletedAt } = pod;
  if (realTolerations.size === 0 || !bound || deletedAt === undefined) return undefined;
  const timers = pod.taintIntervals.flatMap(({ taint, arrived, removed }) => {
    const { key = '', tolerationSeconds: seconds = Infinity } = firstMatch(tolerationsOf(pod), taint) ?? {};
    const dueAt = Math.max(arrived.from, bound.from) + seconds * 1000;
    if (dueAt > Math.min(deletedAt, removed?.to ?? Infinity)) return [];
    const savedMs = ((realTolerations.get(`${key} ${seconds}`) ?? seconds) - seconds) * 1000;
    return { dueAt, from: Math.max(arrived.to, bound.to), to: deletedAt, savedMs };
  });
  return timers.sort((a, b) => a.dueAt - b.dueAt)[0];
}
