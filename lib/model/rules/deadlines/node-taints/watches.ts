import type { Delays } from '../../../history/delays.js';
import type { FaultLife, NodeLife, PodLife } from '../../../history/lives.js';
import { later, type Span } from '../../../history/span.js';
import type { Timeline } from '../../../history/timeline.js';
import type { Taint } from '../../../kubernetes/taint.js';
import type { Toleration } from '../../../kubernetes/toleration.js';
import { holdsCall, holdsWatch } from './behaviour.js';

/** Changes closer than this can reach the controller as one, or out of order. No race struck after a longer pause. */
export const RACE_MS = 500;

/** A history, and how far its times may be from the controller's own. */
export interface Tolerance {
  timeline: Timeline;
  stalls: Delays;
  /** How far a watch, the controller's or ours, may trail the API server. */
  raceMs: number;
  /** How long the controller may take for a step that waits for nothing. */
  stepMs: number;
}

/** One change, as it may have reached the controller. */
export interface WatchEvent {
  happened: Span;
  /** The controller has acted on it by then. */
  handledBy: number;
  /** On the pod watch: the pod that now has the name, if one has. */
  pod?: { life: PodLife; node?: NodeLife; tolerations: Toleration[] };
  /** On a node's watch: its NoExecute taints. */
  taints?: Taint[];
  /** A new controller manager lists the pod. */
  restart?: true;
}

export interface ControllerWatch {
  /** Absent for the pod watch. */
  node?: NodeLife;
  events: WatchEvent[];
  delays: Delays;
}

type Change = Omit<WatchEvent, 'handledBy'>;

/** All that makes the controller look at one name: first the pod watch, then that of each node. */
export function watchesOf(pods: readonly PodLife[], tolerance: Tolerance): ControllerWatch[] {
  const { timeline, stalls, raceMs } = tolerance;
  const watch = (node: NodeLife | undefined, changesUnder: (delays: Delays) => Change[]): ControllerWatch => {
    const delays = stalls.withFaults(timeline, (fault) =>
      node ? holdsWatch(fault, 'nodes', node.name) : mayHoldPodWatch(fault, pods[0], timeline),
    );
    const events = changesUnder(delays).map((change) => {
      const { from, to } = change.happened;
      // The rule dates someone else's change up to a budget before we saw it. A race needs it closer than that.
      const earliest = change.restart || from === -Infinity ? from : Math.max(from, stalls.before(to, raceMs));
      return { ...change, happened: { from: earliest, to }, handledBy: delays.after(to, raceMs) };
    });
    return { node, events, delays };
  };
  const since = pods[0]?.created.from ?? -Infinity;
  return [
    watch(undefined, () =>
      withRestarts(
        pods.flatMap((pod, index) => changesOfPod(pod, pods[index + 1])),
        timeline,
      ),
    ),
    ...[...new Set(pods.flatMap(({ node }) => node ?? []))].map((node) =>
      watch(node, (delays) => changesOfNode(node, (removedAt) => delays.after(removedAt, raceMs) >= since)),
    ),
  ];
}

/** The first release recorded no replies, and took a held call about a name to hold up its watch too. Its verdicts stand. */
function mayHoldPodWatch(fault: FaultLife, pod: PodLife | undefined, { start }: Timeline): boolean {
  return holdsWatch(fault, 'pods', pod) || (!start.callsRecorded && holdsCall(fault, pod));
}

function changesOfPod(life: PodLife, next?: PodLife): Change[] {
  const { created, bound, node, deletedAt, goneAt } = life;
  const changes: Change[] = life.tolerations.map(({ since, list }) => ({
    happened: since,
    pod: { life, tolerations: list, node: bound && bound.to <= since.to ? node : undefined },
  }));
  if (bound && bound.to > created.to) {
    const before = changes.findLastIndex(({ happened }) => happened.to <= bound.to);
    changes.splice(before + 1, 0, {
      happened: bound,
      pod: { life, node, tolerations: changes[before]?.pod?.tolerations ?? [] },
    });
  }
  // The controller takes no notice of a deletion until the object has gone, which is before the next pod came.
  const to = Math.min(goneAt ?? Infinity, next?.created.to ?? Infinity);
  if (deletedAt !== undefined && to !== Infinity)
    changes.push({ happened: later({ from: life.deletedByUsAt ?? created.from, to }, created) });
  return changes;
}

function withRestarts(changes: Change[], { faults, now }: Timeline): Change[] {
  for (const { kind, aim, observed, armedAt, firedAt, endedAt = now } of faults.values()) {
    if (kind !== 'restart' || aim.operator || firedAt === undefined) continue;
    const before = changes.findLastIndex(({ happened }) => happened.to <= firedAt);
    changes.splice(before + 1, 0, {
      happened: { from: observed ? armedAt : firedAt, to: endedAt },
      pod: changes[before]?.pod,
      restart: true,
    });
  }
  return changes;
}

function changesOfNode(node: NodeLife, matters: (removedAt: number) => boolean): Change[] {
  const edges = node.taintIntervals
    .filter(({ taint, removed }) => taint.effect === 'NoExecute' && (!removed || matters(removed.to)))
    .flatMap(({ taint, arrived, arrivedIn, removed, removedIn = 0 }) => [
      { update: arrivedIn, happened: arrived, taint },
      ...(removed ? [{ update: removedIn, happened: removed, taint }] : []),
    ])
    .sort((a, b) => a.update - b.update);
  const standing = new Set<Taint>();
  return edges.flatMap(({ update, happened, taint }, index) => {
    if (!standing.delete(taint)) standing.add(taint);
    return edges[index + 1]?.update === update ? [] : { happened, taints: [...standing] };
  });
}
