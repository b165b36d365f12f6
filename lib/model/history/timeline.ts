import type {
  ActionEntry,
  AssertionEntry,
  CallEntry,
  DoubtEntry,
  EndEntry,
  Entry,
  EventEntry,
  FaultEntry,
  KeepReadyEntry,
  KubeletEntry,
  MeanwhileEntry,
  MissEntry,
  RestartEntry,
  ShortenedEntry,
  StallEntry,
  StartEntry,
  UnprovenEntry,
} from './entry.js';
import { InputError } from '../../support/input-error.js';
import type { Clock } from '../../support/moments.js';
import type { ReplyEntry, ToldEntry } from './call-entries.js';
import { NODE_TAINT_CONTROLLER } from './callers.js';
import { ChangeTimes } from './change-times.js';
import { DeviceIndex } from './device-index.js';
import { KubeletWaits } from './kubelet-waits.js';
import type { CallLife, FaultLife, NodeLife, PodLife } from './lives.js';
import { clockOf, isPassive } from './modes.js';
import { NamespaceIndex } from './namespace-index.js';
import { NodeIndex } from './node-index.js';
import type { NodeEntry, ObjectEntry, PodEntry } from './object-entries.js';
import { ObjectIndex } from './object-index.js';
import { PodIndex } from './pod-index.js';
import type { CrashEntry, EndStateEntry } from './trial-entries.js';
import { VolumeIndex } from './volume-index.js';
import { WorkloadIndex } from './workload-index.js';

/** An owner's event comes this close to the deletion. A StatefulSet uses a name again, so the name is not enough. */
const EVENT_MS = 5000;

/** A history, folded into the lives of its nodes, pods and faults. Entries can be added as they happen. */
export class Timeline {
  readonly nodes: ReadonlyMap<string, NodeLife>;
  /** By UID. */
  readonly pods: ReadonlyMap<string, PodLife>;
  readonly workloads: WorkloadIndex;
  readonly namespaces: NamespaceIndex;
  readonly objects = new ObjectIndex();
  readonly volumes = new VolumeIndex();
  readonly devices: DeviceIndex;
  readonly kubelets: KubeletWaits;
  /** The harness's writes, in the order in which they were sent. */
  readonly actionEntries: ActionEntry[] = [];
  readonly keptReady: KeepReadyEntry[] = [];
  readonly faults = new Map<number, FaultLife>();
  /** Of any program and about any kind, in the order in which they were sent. */
  readonly calls: CallLife[] = [];
  readonly told: ToldEntry[] = [];
  /** The number by which a step file means each node, if it has one yet. */
  readonly nodeNumbers = new Map<string, number>();
  readonly stalls: StallEntry[] = [];
  readonly doubts: DoubtEntry[] = [];
  readonly unproven: UnprovenEntry[] = [];
  readonly misses: MissEntry[] = [];
  readonly clock: Clock;
  readonly assertions: AssertionEntry[] = [];
  readonly events: EventEntry[] = [];
  /** The events in which a controller says that the API server refused it a pod. */
  readonly refusals: EventEntry[] = [];
  readonly shortened: ShortenedEntry[] = [];
  /** The seconds that a toleration had before --time-scale, by its key and its seconds in this history. */
  readonly realTolerations = new Map<string, number>();
  /** What the scenario created besides bare pods, as `Kind/name`. */
  readonly applied: string[] = [];
  /** When each "Cancelling deletion" event was seen, by its object. Its namespace comes before that, if that is known. */
  readonly cancellations = new Map<string, number[]>();
  readonly notes: string[] = [];
  /** The notes that only help to read this history. */
  readonly asides: string[] = [];
  /** Nodes that stopped being ready, or were deleted, through no act of the scenario. */
  readonly nodeFailures: { node: string; at: number }[];
  /** When the timeout is over. A pause puts it off, and so does a kubelet that waits for probes or hooks. */
  timeoutAt: number;
  settlingAt?: number;
  cutoffAt?: number;
  end?: EndEntry;
  /** The last read of a trial's objects. */
  endState?: EndStateEntry;
  crash?: CrashEntry;
  /** The time of the latest entry. */
  now = 0;
  /** How many entries it has been given. */
  revision = 0;
  /** Whether a relay showed the taint controller's DELETEs, so that a deletion without one is not its work. */
  sawDeleteCalls: boolean;

  readonly #times: ChangeTimes;
  readonly #nodes: NodeIndex;
  readonly #pods: PodIndex;
  readonly #callsByObject = new Map<string, CallLife[]>();
  /** When an owner said that it had deleted a pod, by the two. */
  readonly #ownersClaims = new Map<string, number[]>();
  readonly #callsById = new Map<number, CallLife>();

  constructor(readonly start: StartEntry) {
    this.timeoutAt = start.timeoutMs;
    this.sawDeleteCalls = start.callsRecorded === true;
    this.clock = clockOf(start);
    this.#times = new ChangeTimes(start, this.stalls);
    this.namespaces = new NamespaceIndex(start.namespace);
    this.workloads = new WorkloadIndex(this.objects, this.namespaces, start);
    this.kubelets = new KubeletWaits(this.workloads, (ms) => (this.timeoutAt += ms));
    this.devices = new DeviceIndex(this.#times);
    this.#nodes = new NodeIndex(this.#times);
    this.#pods = new PodIndex(this.#times, this.#nodes, this.workloads, start.namespace);
    [this.nodes, this.nodeFailures, this.pods] = [this.#nodes.byName, this.#nodes.failures, this.#pods.byUid];
  }

  static of(entries: readonly Entry[]): Timeline {
    const [start] = entries;
    if (start?.type !== 'start') throw new InputError('A history begins with a "start" entry.');
    const timeline = new Timeline(start);
    for (const entry of entries) timeline.add(entry);
    return timeline;
  }

  /** How many entries changed a taint, a toleration, a label or a pod's node. Only those can move a deadline. */
  get deadlineRevision(): number {
    return this.#nodes.taintChanges + this.#pods.deadlineChanges + this.devices.entries.length;
  }

  /** How many writes the harness has sent. */
  get actions(): number {
    return this.actionEntries.length;
  }

  /** The latest pod of this name. Here and below, a namespace that is left out is the scenario's first. */
  podNamed(name: string, namespace = this.start.namespace): PodLife | undefined {
    return this.#pods.latestByName.get(`${namespace ?? ''}/${name}`);
  }

  callsAbout(resource: CallEntry['resource'], name: string, namespace = this.start.namespace): readonly CallLife[] {
    const calls = this.#callsByObject.get(`${resource}/${name}`) ?? [];
    return calls.filter((call) => (call.namespace ?? this.start.namespace ?? namespace) === namespace);
  }

  /** The events of a watch name no namespace. */
  cancellationsOf(pod: string, namespace: string): number[] {
    return this.cancellations.get(`${namespace}/Pod/${pod}`) ?? this.cancellations.get(`Pod/${pod}`) ?? [];
  }

  /** Only a `watch` records the events that say so. */
  ownerSaysItDeleted({ owner = '', namespace, name, deletedAt = Infinity }: PodLife): boolean {
    const claimedAt = this.#ownersClaims.get(`${owner} ${namespace}/${name}`) ?? [];
    return claimedAt.some((at) => Math.abs(at - deletedAt) <= EVENT_MS);
  }

  add(entry: Entry): void {
    this.now = Math.max(this.now, entry.at);
    this.revision += 1;
    if (entry.type === 'pod') this.#sawPod(entry);
    else if (entry.type === 'kubelet') this.#sawKubelet(entry);
    else if (entry.type === 'node') this.#sawNode(entry);
    else if (entry.type === 'action') this.#acted(entry);
    else if (entry.type === 'ack') {
      this.#times.own.answered(entry);
      this.#pods.answered(entry);
    } else if (entry.type === 'workload') this.workloads.sawWorkload(entry);
    else if (entry.type === 'budget') this.workloads.sawBudget(entry);
    else if (entry.type === 'namespace') this.namespaces.add(entry.name, entry.written);
    else if (entry.type === 'object') this.#sawObject(entry);
    else if (entry.type === 'volume' || entry.type === 'volume-freed') this.volumes.saw(entry);
    else if (entry.type === 'keep-ready') this.keptReady.push(entry);
    else if (entry.type === 'fault') this.#sawFault(entry);
    else if (entry.type === 'meanwhile') this.#sawMeanwhile(entry);
    else if (entry.type === 'node-number') this.nodeNumbers.set(entry.node, entry.number);
    else if (entry.type === 'call') this.#sawCall(entry);
    else if (entry.type === 'reply') this.#sawReply(entry);
    else if (entry.type === 'told') this.told.push(entry);
    else if (entry.type === 'event') this.#sawEvent(entry);
    else if (entry.type === 'stall') this.#sawStall(entry);
    else if (entry.type === 'restart') this.#sawRestart(entry);
    else if (entry.type === 'doubt') this.doubts.push(entry);
    else if (entry.type === 'unproven') this.unproven.push(entry);
    else if (entry.type === 'miss') this.misses.push(entry);
    else if (entry.type === 'assertion') this.assertions.push(entry);
    else if (entry.type === 'note') (entry.isAside ? this.asides : this.notes).push(entry.text);
    else if (entry.type === 'pause') this.timeoutAt += entry.at - entry.from;
    else if (entry.type === 'shortened') this.shortened.push(entry);
    else if (entry.type === 'scaled-toleration')
      this.realTolerations.set(`${entry.key} ${entry.seconds}`, entry.realSeconds);
    else if (entry.type === 'settling') this.settlingAt = entry.at;
    else if (entry.type === 'cutoff') this.cutoffAt = entry.at;
    else if (entry.type === 'end') this.end = entry;
    else if (entry.type === 'end-state') this.endState = { ...entry, objects: entry.objects ?? this.endState?.objects };
    else if (entry.type === 'crash') this.crash = entry;
    else if (entry.type === 'confirm') this.#pods.confirmed(entry);
    else if (entry.type !== 'start') this.devices.saw(entry);
  }

  #sawPod(entry: PodEntry): void {
    const wasDeleted = this.pods.get(entry.uid)?.deletedAt !== undefined;
    this.#pods.saw(entry);
    this.devices.sawPod(entry);
    const pod = this.pods.get(entry.uid);
    if (pod && !isPassive(this.start)) this.kubelets.sawPod(pod, wasDeleted, entry.at);
  }

  #sawKubelet(entry: KubeletEntry): void {
    const pod = this.pods.get(entry.uid);
    if (pod) this.kubelets.saw(pod, entry);
  }

  #acted(action: ActionEntry): void {
    this.kubelets.acted(action);
    this.actionEntries.push(action);
    this.#nodes.acted(action);
    this.#pods.acted(action, (pod) => this.callsAbout('pods', pod.name, pod.namespace));
    this.devices.acted(action);
    if (action.verb === 'apply') this.applied.push(action.object);
    else if (action.verb === 'remove') this.workloads.removed(action.object, action.at, action.namespace);
  }

  #sawObject(entry: ObjectEntry): void {
    const last = this.objects.at(entry.uid);
    this.objects.saw(entry);
    this.workloads.sawObject(entry, last);
  }

  #sawNode(entry: NodeEntry): void {
    const former = this.nodes.get(entry.node);
    const wasReady = former?.ready;
    this.#nodes.saw(entry);
    if (former && (former.gone ?? former.ready !== wasReady)) this.#pods.nodeChanged(former, entry.at);
  }

  #sawEvent(event: EventEntry): void {
    const { object, reason, message, deletedPod, at } = event;
    this.events.push(event);
    if (reason === 'FailedCreate' || reason === 'ReplicaSetCreateError') this.refusals.push(event);
    this.volumes.sawEvent(event, (name) => this.podNamed(name, event.namespace));
    const claim = deletedPod && `${object} ${deletedPod}`;
    if (claim) this.#ownersClaims.set(claim, [...(this.#ownersClaims.get(claim) ?? []), at]);
    const { namespace = this.start.namespace } = event;
    const key = namespace ? `${namespace}/${object}` : object;
    if (message.startsWith('Cancelling deletion') && !reason.startsWith('Device'))
      this.cancellations.set(key, [...(this.cancellations.get(key) ?? []), at]);
  }

  #sawFault({ id, fault: kind, target, aim, state, at, name, call, failure, listedAt }: FaultEntry): void {
    const fault = this.faults.get(id) ?? { kind, target, aim, armedAt: at };
    Object.assign(fault, { aim, target }, name && { name, call, failure }, listedAt !== undefined && { listedAt });
    if (state === 'fired') fault.firedAt ??= at;
    if (state === 'ended') fault.endedAt ??= at;
    this.faults.set(id, fault);
  }

  #sawMeanwhile({ id, change, done, at }: MeanwhileEntry): void {
    const fault = this.faults.get(id);
    if (fault) fault.meanwhile = { change, from: at, ...fault.meanwhile, ...(done && { to: at }) };
  }

  #sawRestart({ id, sign, from, at, awayFrom = at }: RestartEntry): void {
    const times = { armedAt: from, firedAt: awayFrom, endedAt: at };
    this.faults.set(id, { kind: 'restart', target: 'the controller manager', aim: {}, observed: sign, ...times });
  }

  /** A backlog, also an operator's, is recorded again and again as it grows, and only its last entry is kept. */
  #sawStall(stall: StallEntry): void {
    const grows = stall.source === 'backlog' || stall.source === 'operator';
    const last = grows ? this.stalls.findLastIndex(({ source }) => source === stall.source) : -1;
    if (stall.from <= (this.stalls[last]?.from ?? -Infinity)) this.stalls.splice(last, 1);
    this.stalls.push(stall);
  }

  #sawReply({ id, at, status, uid, lost }: ReplyEntry): void {
    const call = this.#callsById.get(id) ?? {};
    Object.assign(call, { repliedAt: at, status }, uid && { repliedUid: uid }, lost && { replyLost: lost });
  }

  #sawCall(call: CallEntry): void {
    const [life, object] = [{ ...call }, `${call.resource}/${call.name}`];
    this.calls.push(life);
    if (call.id !== undefined) this.#callsById.set(call.id, life);
    // A custom resource may be called `pods` too.
    if (call.group) return;
    const calls = this.#callsByObject.get(object) ?? [];
    calls.push(life);
    this.#callsByObject.set(object, calls);
    if (call.resource === 'pods' && call.method === 'DELETE' && call.by === NODE_TAINT_CONTROLLER) {
      this.sawDeleteCalls = true;
      const pod = this.podNamed(call.name, call.namespace);
      if (pod && pod.deletedAt === undefined) pod.deleteCallAt = call.at;
    }
  }
}
