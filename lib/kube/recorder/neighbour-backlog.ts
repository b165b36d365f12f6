import { SETS_CONDITION_SINCE } from '../../model/kubernetes/disruption-target.js';
import type { Taint } from '../../model/kubernetes/taint.js';
import { secondsUnder } from '../../model/kubernetes/toleration.js';
import { atLeast } from '../../model/kubernetes/version.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';
import { now, sleep } from '../../support/clock.js';
import { bystandersOn } from '../bystanders.js';
import type { Api } from '../client/api.js';
import type { NodeState, Pod } from '../objects.js';
import { stateOfPod } from './pod-state.js';

/** A controller with default flags evicts ten pods at once, and this many within the lag budget. */
const LEAST_PODS = 15;
/** A controller with a backlog never rests for this long. */
const PAUSE_MS = 500;
const TELL_EVERY_MS = 200;
/** It reads every due pod before it changes the first, at 20 calls a second. This allows twice that time. */
const UNSEEN_MS_PER_POD = 100;
/** Nothing new waits for a stream that has gone on for longer: it may never end. */
export const LONGEST_WAIT_MS = 300_000;

interface Stream {
  first: number;
  last: number;
  pods: Set<string>;
  /** The longest time from a pod's condition to its deletion, which is how long one call waits for its turn. */
  queueMs: number;
  toldAt?: number;
}

export interface BacklogListener {
  isOurs: (namespace: string) => boolean;
  onBegin?: () => void;
  /** The controller has been busy with so many pods from `from` until now. */
  onGrowth: (from: number, pods: number) => void;
}

/** Notices when the taint controller evicts other people's pods in a stream. Ours then wait in the same queue. */
export class NeighbourBacklog {
  #stream?: Stream;
  /** When each pod was first seen to be the controller's work. */
  readonly #begun = new Map<string, number>();
  /** The pods that were seen to be deleted, and are not gone yet. */
  readonly #leaving = new Set<string>();

  constructor(
    private readonly api: Api,
    private readonly nodes: ReadonlyMap<string, { state: NodeState }>,
    private readonly listener: BacklogListener,
  ) {}

  /** When the backlog counts as over, unless another eviction comes. */
  get overAt(): number {
    return this.#stream?.toldAt === undefined ? -Infinity : this.#stream.last + PAUSE_MS;
  }

  /** The earliest that the last backlog can have begun, by the pods that it has shown so far. */
  get earliestStart(): number {
    return this.#stream ? this.#stream.first - this.#stream.pods.size * UNSEEN_MS_PER_POD : Infinity;
  }

  async untilOver(signal: AbortSignal): Promise<void> {
    const latest = (this.#stream?.first ?? 0) + LONGEST_WAIT_MS;
    while (now() < Math.min(latest, this.overAt)) await sleep(this.overAt - now(), signal);
  }

  /** How long a backlog that has just begun may show no eviction, given the pods that are on tainted nodes now. */
  async mayStayUnseenMs(signal?: AbortSignal): Promise<number> {
    const found = await Promise.all(
      [...this.nodes.keys()].map((node) => bystandersOn(this.api, node, this.#noExecuteOn(node), signal)),
    );
    const { length } = found.flat();
    return length < LEAST_PODS ? 0 : length * UNSEEN_MS_PER_POD;
  }

  sawPod(pod: Pod, gone: boolean): void {
    if (this.listener.isOurs(pod.metadata.namespace)) return;
    const { uid, node = '', tolerations = [], disruption, deleting, phase } = stateOfPod(pod);
    const begunAt = this.#begun.get(uid);
    const setsCondition = atLeast(this.api.version, SETS_CONDITION_SINCE);
    const underWay = setsCondition
      ? disruption === nodeTaints.reason && !deleting
      : deleting && this.#noExecuteOn(node).some((taint) => secondsUnder(tolerations, taint) !== Infinity);

    // A backlog may be older than the watch, which then shows only its deletions.
    const wasMarkedEarlier =
      disruption === nodeTaints.reason &&
      !gone &&
      !this.#leaving.has(uid) &&
      (phase === 'Running' || phase === 'Pending');
    if (gone) this.#leaving.delete(uid);
    else if (deleting) this.#leaving.add(uid);

    if (gone || !underWay) {
      this.#begun.delete(uid);
      const isEviction = (gone || deleting) && (begunAt !== undefined || wasMarkedEarlier);
      if (setsCondition && isEviction) this.#sawWork(uid, begunAt);
    } else if (begunAt === undefined) {
      this.#begun.set(uid, now());
      this.#sawWork(uid);
    }
  }

  #noExecuteOn(node: string): Taint[] {
    return this.nodes.get(node)?.state.taints.filter(({ effect }) => effect === 'NoExecute') ?? [];
  }

  #sawWork(uid: string, begunAt = -Infinity): void {
    const at = now();
    if (!this.#stream || at - this.#stream.last > PAUSE_MS)
      this.#stream = { first: at, last: at, pods: new Set(), queueMs: 0 };
    const stream = this.#stream;
    stream.last = at;
    stream.pods.add(uid);
    if (begunAt >= stream.first) stream.queueMs = Math.max(stream.queueMs, at - begunAt);
    if (stream.pods.size < LEAST_PODS || at - (stream.toldAt ?? -Infinity) < TELL_EVERY_MS) return;
    if (stream.toldAt === undefined) this.listener.onBegin?.();
    stream.toldAt = at;
    // The first call for each pod is a read, which nobody sees, and which waited as long as the others.
    this.listener.onGrowth(stream.first - stream.queueMs, stream.pods.size);
  }
}
