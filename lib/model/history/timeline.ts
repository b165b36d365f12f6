import type {
  AckEntry,
  ActionEntry,
  AssertionEntry,
  CallEntry,
  DoubtEntry,
  EndEntry,
  Entry,
  EventEntry,
  FaultEntry,
  KeepReadyEntry,
  RestartEntry,
  StallEntry,
  StartEntry,
} from './entry.js';
import { InputError } from '../../support/input-error.js';
import {
  type CallLife,
  type FaultLife,
  isBlind,
  LONG_AGO,
  type NodeLife,
  type PodLife,
  type TaintInterval,
} from './lives.js';
import type { NodeEntry, PodEntry } from './object-entries.js';
import { WorkloadIndex } from './workload-index.js';
import { OwnWrites } from './own-writes.js';
import type { Span } from './span.js';
import { sameTaint, type Taint } from '../kubernetes/taint.js';

/** A later call may be somewhat quicker than the quickest that was measured. */
const SURE_PART_OF_ROUND_TRIP = 0.8;

/** A history, folded into the lives of its nodes, pods and faults. Entries can be added as they happen. */
export class Timeline {
  readonly nodes = new Map<string, NodeLife>();
  readonly pods = new Map<string, PodLife>();
  readonly workloads: WorkloadIndex;
  /** The harness's writes, in the order in which they were sent. */
  readonly actionEntries: ActionEntry[] = [];
  readonly keptReady: KeepReadyEntry[] = [];
  readonly faults = new Map<number, FaultLife>();
  readonly stalls: StallEntry[] = [];
  readonly doubts: DoubtEntry[] = [];
  readonly assertions: AssertionEntry[] = [];
  readonly events: EventEntry[] = [];
  /** What the scenario created besides bare pods, as `Kind/name`. */
  readonly applied: string[] = [];
  /** When each "Cancelling deletion" event was seen, by its object. */
  readonly cancellations = new Map<string, number[]>();
  readonly notes: string[] = [];
  /** Nodes that stopped being ready, or were deleted, through no act of the scenario. */
  readonly nodeFailures: { node: string; at: number }[] = [];
  settlingAt?: number;
  cutoffAt?: number;
  end?: EndEntry;
  /** The time of the latest entry. */
  now = 0;
  /** How many entries it has been given. */
  revision = 0;
  /** How many of them changed a taint, a toleration or a pod's node. Only those can move a deadline. */
  deadlineRevision = 0;
  /** Whether a relay showed the taint controller's DELETEs, so that a deletion without one is not its work. */
  sawDeleteCalls: boolean;

  /** How many writes the harness has sent. */
  actions = 0;

  readonly #writes: OwnWrites;
  readonly #latestByName = new Map<string, PodLife>();
  readonly #callsByObject = new Map<string, CallLife[]>();
  readonly #evictionsById = new Map<number, PodLife>();
  readonly #callsById = new Map<number, CallLife>();

  constructor(readonly start: StartEntry) {
    this.sawDeleteCalls = start.callsRecorded === true;
    this.workloads = new WorkloadIndex(start.mode === 'watch');
    this.#writes = new OwnWrites(SURE_PART_OF_ROUND_TRIP * (start.roundTripMs ?? 0));
  }

  static of(entries: readonly Entry[]): Timeline {
    const [start] = entries;
    if (start?.type !== 'start') throw new InputError('A history begins with a "start" entry.');
    const timeline = new Timeline(start);
    for (const entry of entries) timeline.add(entry);
    return timeline;
  }

  /** The latest pod of this name. A scenario has one namespace, so the name is enough there. */
  podNamed(name: string): PodLife | undefined {
    return this.#latestByName.get(name);
  }

  callsAbout(resource: CallEntry['resource'], name: string): readonly CallLife[] {
    return this.#callsByObject.get(`${resource}/${name}`) ?? [];
  }

  add(entry: Entry): void {
    this.now = Math.max(this.now, entry.at);
    this.revision += 1;
    if (entry.type === 'pod') this.#sawPod(entry);
    else if (entry.type === 'node') this.#sawNode(entry);
    else if (entry.type === 'action') this.#acted(entry);
    else if (entry.type === 'ack') this.#answered(entry);
    else if (entry.type === 'workload') this.workloads.sawWorkload(entry);
    else if (entry.type === 'budget') this.workloads.sawBudget(entry);
    else if (entry.type === 'keep-ready') this.keptReady.push(entry);
    else if (entry.type === 'fault') this.#sawFault(entry);
    else if (entry.type === 'call') this.#sawCall(entry);
    else if (entry.type === 'reply')
      Object.assign(this.#callsById.get(entry.id) ?? {}, { repliedAt: entry.at, status: entry.status });
    else if (entry.type === 'event') this.#sawEvent(entry);
    else if (entry.type === 'stall') this.#sawStall(entry);
    else if (entry.type === 'restart') this.#sawRestart(entry);
    else if (entry.type === 'doubt') this.doubts.push(entry);
    else if (entry.type === 'assertion') this.assertions.push(entry);
    else if (entry.type === 'note') this.notes.push(entry.text);
    else if (entry.type === 'settling') this.settlingAt = entry.at;
    else if (entry.type === 'cutoff') this.cutoffAt = entry.at;
    else if (entry.type === 'end') this.end = entry;
    else if (entry.type === 'confirm') {
      for (const uid of entry.uids) {
        const pod = this.pods.get(uid);
        if (pod) pod.confirmedAt = entry.at;
        // It is still there, so a DELETE that the scenario sent did not take effect, and excuses nothing.
        if (pod && pod.deletedAt === undefined) pod.deletedByUsAt = pod.evictedByUsAt = undefined;
      }
    }
  }

  /** Someone else's change happened when it was seen, or up to a budget before we could last have seen it. */
  #foreign(seenAt: number): Span {
    const budget = this.start.lagBudgetMs;
    const blind = this.stalls.slice(-8).filter((stall) => isBlind(stall) && stall.at >= seenAt - budget);
    return { from: Math.min(seenAt, ...blind.map(({ from }) => from)) - budget, to: seenAt };
  }

  #node(name: string): NodeLife {
    let node = this.nodes.get(name);
    if (!node) {
      node = {
        name,
        healthSet: [],
        labels: {},
        allocatable: {},
        taintIntervals: [],
        standing: [],
        removed: [],
        pods: new Set(),
        left: [],
        ready: 'True',
        updates: 0,
      };
      this.nodes.set(name, node);
    }
    return node;
  }

  #acted(action: ActionEntry): void {
    this.actions += 1;
    this.actionEntries.push(action);
    if (action.verb === 'taint') this.#writes.sent(`node ${action.node}`, action);
    else if (action.verb === 'create') this.#writes.sent(`name ${action.pod}`, action);
    else if (action.verb === 'tolerate') this.#writes.sent(action.uid, action);
    else if (action.verb === 'apply') this.applied.push(action.object);
    else if (action.verb === 'set-health' || action.verb === 'delete-node') {
      this.#node(action.node).failedByUsAt ??= action.at;
      if (action.verb === 'set-health')
        this.#node(action.node).healthSet.push({ at: action.at, health: action.health });
    } else if (action.verb === 'delete' || action.verb === 'evict' || action.verb === 'finish') {
      const pod = this.pods.get(action.uid);
      if (pod && action.verb === 'delete') pod.lastDeleteByUsAt = action.at;
      if (!pod || pod.deletedAt !== undefined) return;
      if (action.verb === 'finish') pod.finishedByUsAt ??= action.at;
      else pod.deletedByUsAt ??= action.at;
      if (action.verb !== 'evict') return;
      pod.evictedByUsAt ??= action.at;
      pod.evictionRequests.push({ sentAt: action.at });
      this.#evictionsById.set(action.id, pod);
    }
  }

  #answered(ack: AckEntry): void {
    this.#writes.answered(ack);
    const pod = this.#evictionsById.get(ack.id);
    const request = pod?.evictionRequests.findLast(({ answeredAt }) => answeredAt === undefined);
    if (!pod || !request) return;
    Object.assign(request, { answeredAt: ack.at, refused: ack.refused, status: ack.status });
    if (ack.refused && pod.evictedByUsAt === request.sentAt) pod.evictedByUsAt = undefined;
    if (ack.refused && pod.deletedByUsAt === request.sentAt) pod.deletedByUsAt = undefined;
  }

  #sawNode(entry: NodeEntry): void {
    // A node registered again under an old name is a new node.
    if (this.nodes.get(entry.node)?.gone) this.nodes.delete(entry.node);
    const node = this.#node(entry.node);
    const failed = entry.gone ?? (entry.ready !== 'True' && node.ready === 'True');
    if (failed && node.failedByUsAt === undefined) this.nodeFailures.push({ node: node.name, at: entry.at });
    Object.assign(node, entry.traits, { ready: entry.ready });
    if (entry.gone) {
      node.gone = this.#foreign(entry.at);
      return;
    }

    const added = entry.taints.filter((taint) => !node.standing.some((interval) => sameTaint(interval.taint, taint)));
    const removed = node.standing.filter((interval) => !entry.taints.some((taint) => sameTaint(interval.taint, taint)));
    if (added.length + removed.length === 0) return;
    const among = (taints: Taint[], taint: Taint) => taints.some((other) => sameTaint(other, taint));
    const own = this.#writes.claim(
      `node ${node.name}`,
      entry.at,
      (action) =>
        action.verb === 'taint' &&
        added.every((taint) => among(action.add, taint)) &&
        removed.every(({ taint }) => among(action.remove, taint)),
    );
    const when = entry.initial ? LONG_AGO : (own ?? this.#foreign(entry.at));
    node.updates += 1;
    this.deadlineRevision += 1;

    for (const interval of removed)
      Object.assign(interval, { removed: when, removedIn: node.updates, removedByUs: !!own });
    node.removed.push(...removed);
    node.standing = node.standing.filter((interval) => !interval.removed);
    // The pod watch may show an eviction before the node watch shows the taint that caused it.
    const justLeft = node.left.slice(node.left.findLastIndex(({ deletedAt = 0 }) => deletedAt < when.from) + 1);
    for (const taint of added) {
      const interval: TaintInterval = { taint, arrived: when, arrivedIn: node.updates, ours: !!own };
      node.taintIntervals.push(interval);
      node.standing.push(interval);
      if (taint.effect === 'NoExecute')
        for (const pod of [...node.pods, ...justLeft]) pod.taintIntervals.push(interval);
    }
  }

  #sawPod(entry: PodEntry): void {
    const known = this.pods.get(entry.uid);
    const pod = known ?? this.#newPod(entry);
    pod.phase = entry.phase;
    pod.owner = entry.owner ?? pod.owner;
    if (entry.phase === 'Running') pod.runningAt ??= entry.at;
    if (entry.gone) pod.goneAt ??= entry.at;
    pod.unschedulable = entry.unschedulable;
    pod.trouble = entry.trouble;
    if (known && entry.traits) pod.relabelledAt = entry.at;
    pod.traits = entry.traits ?? pod.traits;
    this.workloads.sawPod(pod, entry);
    if (pod.deletedAt !== undefined) return;

    if (entry.tolerations) {
      const since = known
        ? (this.#writes.claim(pod.uid, entry.at, () => true) ?? this.#foreign(entry.at))
        : pod.created;
      pod.tolerations.push({ since, list: entry.tolerations });
      this.deadlineRevision += 1;
    }
    if (entry.node && !pod.node) {
      const seen = this.#foreign(entry.at);
      this.#bind(pod, entry.node, known ? { from: Math.max(seen.from, pod.created.from), to: seen.to } : pod.created);
    }
    pod.disruption = entry.disruption;
    if (entry.deleting ?? entry.gone) {
      pod.deletedAt = entry.at;
      pod.phaseWhenDeleted = entry.phase;
      pod.node?.pods.delete(pod);
      pod.node?.left.push(pod);
    }
  }

  #newPod({ uid, pod: name, namespace, pinnedTo, phase, initial, owner, at }: PodEntry): PodLife {
    const own = owner ? undefined : this.#writes.claim(`name ${name}`, at, () => true);
    const created = initial ? LONG_AGO : (own ?? this.#foreign(at));
    const key = this.start.mode === 'watch' ? `${namespace}/${name}` : name;
    const previous = this.#latestByName.get(key);
    const pod: PodLife = {
      uid,
      name,
      namespace,
      pinnedTo,
      phase,
      created,
      previous,
      ours: !!own,
      initial: !!initial,
      ready: false,
      readiness: [],
      traits: {},
      evictionRequests: [],
      tolerations: [],
      taintIntervals: [],
    };
    this.pods.set(uid, pod);
    this.#latestByName.set(key, pod);
    return pod;
  }

  #bind(pod: PodLife, nodeName: string, bound: Span): void {
    const node = this.#node(nodeName);
    Object.assign(pod, { node, bound });
    node.pods.add(pod);
    this.deadlineRevision += 1;
    // The node and pod watches are not ordered with each other, so a taint just gone may yet have met this pod.
    const last = node.removed.findLastIndex((interval) => (interval.removed?.to ?? 0) < bound.from);
    pod.taintIntervals = [...node.removed.slice(last + 1), ...node.standing]
      .filter(({ taint }) => taint.effect === 'NoExecute')
      .sort((a, b) => a.arrivedIn - b.arrivedIn);
  }

  #sawEvent(event: EventEntry): void {
    const { object, message, at } = event;
    this.events.push(event);
    if (message.startsWith('Cancelling deletion'))
      this.cancellations.set(object, [...(this.cancellations.get(object) ?? []), at]);
  }

  #sawFault({ id, fault: kind, target, aim, state, at }: FaultEntry): void {
    const fault = this.faults.get(id) ?? { kind, target, aim, armedAt: at };
    if (state === 'fired') fault.firedAt ??= at;
    if (state === 'ended') fault.endedAt ??= at;
    this.faults.set(id, fault);
  }

  #sawRestart({ id, sign, from, at, awayFrom = at }: RestartEntry): void {
    const times = { armedAt: from, firedAt: awayFrom, endedAt: at };
    this.faults.set(id, { kind: 'restart', target: 'the controller manager', aim: {}, observed: sign, ...times });
  }

  /** A backlog is recorded again and again as it grows, and only its last entry is kept. */
  #sawStall(stall: StallEntry): void {
    const last = stall.source === 'backlog' ? this.stalls.findLastIndex(({ source }) => source === 'backlog') : -1;
    if (stall.from <= (this.stalls[last]?.from ?? -Infinity)) this.stalls.splice(last, 1);
    this.stalls.push(stall);
  }

  #sawCall(call: CallEntry): void {
    const [life, object] = [{ ...call }, `${call.resource}/${call.name}`];
    const calls = this.#callsByObject.get(object) ?? [];
    calls.push(life);
    this.#callsByObject.set(object, calls);
    if (call.id !== undefined) this.#callsById.set(call.id, life);
    if (call.resource === 'pods' && call.method === 'DELETE' && call.byTaintController) {
      this.sawDeleteCalls = true;
      const pod = this.podNamed(call.name);
      if (pod && pod.deletedAt === undefined) pod.deleteCallAt = call.at;
    }
  }
}
