import { AsyncLocalStorage } from 'node:async_hooks';
import { Pace } from '../../cluster/simulated/pace.js';
import type { Api } from '../../kube/client/api.js';
import { ApiError } from '../../kube/client/api-error.js';
import { now, sleep } from '../../support/clock.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import type { Recording } from '../../kube/recorder/recording.js';
import { parseDuration, inWords } from '../../support/duration.js';
import { Delays } from '../../model/history/delays.js';
import type { DeviceResource } from '../../model/history/device-entries.js';
import type { Action } from '../../model/history/entry.js';
import { afterDelays, afterKubelets, withEveryFault } from '../../model/waits.js';
import { isWorking, type PodLife } from '../../model/history/lives.js';
import type { Span } from '../../model/history/span.js';
import type { Timeline } from '../../model/history/timeline.js';
import type { Confinement } from '../../install/confinement.js';
import type { Coverage } from './coverage.js';
import { Ending } from './ending.js';
import type { NamedObjects } from './named-objects.js';
import type { FurtherNamespaces } from './namespaces.js';
import { PendingVerbs } from './pending-verbs.js';
import { Reach } from './reach.js';
import type { TimeScale } from '../../install/time-scale.js';
import { RealTime } from '../../model/history/real-time.js';

/** When something happened: between the sending of a request and its answer, in milliseconds of the history. */
export type Moment = Readonly<Span>;

/** Gives a time of the history, which may move. `checkInTime` throws if what was awaited has come too late to count. */
type Deadline = (() => number) & { checkInTime?: () => void };

type Watches = Pick<
  Recorder,
  | 'changes'
  | 'isLive'
  | 'reconnectIfQuietSince'
  | 'listeners'
  | 'nodes'
  | 'backlog'
  | 'devices'
  | 'watchDevices'
  | 'addNamespace'
  | 'showExisting'
  | 'onOtherNamespace'
  | 'shows'
  | 'readPods'
>;
type Parts = Pick<
  ScenarioRuntime,
  'api' | 'namespace' | 'further' | 'objects' | 'recorder' | 'recording' | 'confinement' | 'timeScale' | 'hasRealNodes'
> & { coverage?: Coverage };

/** Whoever calls the verbs: the script, or a fault that makes a change beside it. */
interface Actor {
  signal: AbortSignal;
  verbs: PendingVerbs;
}

const besideScript = new AsyncLocalStorage<Actor & { runtime: object }>();

const WATCH_LAG_MS = 30_000;
const SCHEDULER_LAG_MS = 150;

/** What the verbs of one attempt share: its namespace, its history and its clock. Scripts never see it. */
export class ScenarioRuntime {
  readonly api: Api;
  /** The scenario's own, which an object gets if its manifest names none. */
  readonly namespace: string;
  readonly further: FurtherNamespaces;
  readonly objects: NamedObjects;
  readonly recorder: Watches;
  readonly recording: Recording;
  readonly confinement: Confinement;
  readonly timeScale: TimeScale;
  readonly hasRealNodes: boolean;
  /** Set once it has made more than bare pods, so that only deleting its namespace cleans up. */
  hasObjects = false;
  /** Set once an operator may make pods in its namespace, at any time. */
  hasOperatorPods = false;
  /** The last of its writes that the server has taken. */
  lastWrite?: { action: Action; moment: Moment };
  /** While a step waits for a person. */
  isPaused = false;
  /** The paths of the objects that it made with finalizers. */
  readonly finalized: string[] = [];
  readonly ending = new Ending();
  readonly reach: Reach;
  readonly pace: Pace;
  readonly #writes = new Set<Promise<unknown>>();
  readonly #script: Actor;
  #serial = 0;
  #named = 0;

  /** `signal` fires when the script has ended or must stop. */
  constructor(parts: Parts, signal: AbortSignal) {
    this.#script = { signal, verbs: new PendingVerbs() };
    this.api = parts.api;
    this.namespace = parts.namespace;
    this.further = parts.further;
    this.objects = parts.objects;
    this.recorder = parts.recorder;
    this.recording = parts.recording;
    this.confinement = parts.confinement;
    this.timeScale = parts.timeScale;
    this.hasRealNodes = parts.hasRealNodes;
    this.pace = new Pace(parts.recording, (scaledMs, fixedMs = 0) => parts.timeScale.kubeletMs({ fixedMs, scaledMs }));
    this.reach = new Reach(parts.recording, parts.coverage);
  }

  get signal(): AbortSignal {
    return this.#actor.signal;
  }

  get verbs(): PendingVerbs {
    return this.#actor.verbs;
  }

  get #actor(): Actor {
    const other = besideScript.getStore();
    return other?.runtime === this ? other : this.#script;
  }

  /** The verbs that `work` calls are not the script's. They go on after its end, until this signal fires. */
  beside<T>(signal: AbortSignal, work: () => T): T {
    return besideScript.run({ runtime: this, signal, verbs: new PendingVerbs() }, work);
  }

  get timeline(): Timeline {
    return this.recording.timeline;
  }

  /** All that it has so far, by their names in the cluster. */
  get namespaces(): readonly string[] {
    return this.timeline.namespaces.names;
  }

  get budgetMs(): number {
    return this.timeline.start.lagBudgetMs;
  }

  /** For an object that the script has given no name. No fault takes one, so the names are the same in every run. */
  nextNumber(): number {
    return (this.#named += 1);
  }

  nextId(): number {
    return (this.#serial += 1);
  }

  now(): number {
    return this.recording.now();
  }

  /** A duration from a script, at the run's time scale. */
  ms(duration: string): number {
    return this.timeScale.ms(parseDuration(duration));
  }

  /** The same for the time that something has to come true. */
  patienceMs(duration: string): number {
    return this.timeScale.patienceMs(parseDuration(duration));
  }

  /** Call it when a duration that began at `from` has run out, so that the result can give its real length. */
  ranOut(duration: string, from: number): void {
    const realMs = parseDuration(duration);
    if (this.timeScale.factor < 1 && realMs > this.now() - from)
      this.recording.record({ type: 'shortened', from, realMs });
  }

  /** How long the steps would have taken on a real cluster, from this moment until now. */
  realMsSince(from: number): number {
    return new RealTime(this.timeline).lengthOf({ from, to: this.now() });
  }

  note(text: string): void {
    if (!this.timeline.notes.includes(text)) this.recording.record({ type: 'note', text });
  }

  /** For a request that writes: stop trying with the script, and keep the server's warnings. */
  get writing() {
    return { signal: this.signal, onWarning: (warning: string) => this.note(`The API server warns: ${warning}`) };
  }

  /** For an entry of the history, which leaves out the scenario's own. */
  unlessOwn(namespace?: string): { namespace?: string } {
    return namespace === undefined || namespace === this.namespace ? {} : { namespace };
  }

  /** Records that a write is being sent. What it returns records the answer. */
  announce(action: Action): (refused: boolean, status?: number) => Moment {
    const [{ recording }, id] = [this, this.nextId()];
    const from = recording.record({ type: 'action', id, ...action });
    this.ending.tookStep();
    return (refused, status) => {
      const moment = { from, to: recording.record({ type: 'ack', id, ...(refused && { refused, status }) }) };
      if (!refused) this.lastWrite = { action, moment };
      return moment;
    };
  }

  /** One recorded write. */
  act<T>(action: Action, write: () => Promise<T>): Promise<{ result: T; moment: Moment }> {
    return this.write(async () => {
      const answer = this.announce(action);
      try {
        const result = await this.pace.inNoTime(write);
        return { result, moment: answer(false) };
      } catch (error) {
        if (!(error instanceof ApiError) || !(error.unclear || error.repeated)) answer(true);
        throw error;
      }
    });
  }

  /** Changes an annotation of an object, and nothing else. `object` is its `Kind/name`. */
  async touch(object: string, path: string): Promise<Moment> {
    const patch = { metadata: { annotations: { 'evictest/touched': `${this.namespace}-${this.nextId()}` } } };
    return (await this.act({ verb: 'touch', object }, () => this.api.patch(path, patch, this.writing))).moment;
  }

  /** Nothing is undone while a write is under way, and none begins once the script must stop. */
  async write<T>(work: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const working = work();
    this.#writes.add(working);
    return working.finally(() => this.#writes.delete(working));
  }

  async writesDone(): Promise<void> {
    while (this.#writes.size > 0) await Promise.allSettled(this.#writes);
  }

  /** True once `holds`, or false at `deadline`, which is a time of the history. */
  async until(holds: () => boolean, deadline: Deadline, signal = this.signal): Promise<boolean> {
    const { recording } = this;
    const isSo = await recording.changes.until(holds, signal, () => {
      this.#catchUp();
      return recording.clockAt(deadline());
    });
    if (isSo) deadline.checkInTime?.();
    return isSo;
  }

  /** A fault that is still in force delays the controller up to now, not only up to the last entry. */
  #catchUp(): Timeline {
    this.timeline.now = this.now();
    return this.timeline;
  }

  /** A deadline `ms` from now that stands still during faults and measured stalls. */
  allow(ms: number): Deadline {
    const from = this.now();
    return () => afterDelays(this.#catchUp(), from, ms + this.#kubeletMs);
  }

  /** The same for pods to start or to go. It also stands still while a kubelet waits for probes or hooks. */
  allowForPods(ms: number): Deadline {
    const from = this.now();
    return () => afterKubelets(this.#catchUp(), from, ms + this.#kubeletMs);
  }

  /** The deadline of a `within` or a `timeout`. What comes in time only thanks to a stall may have been late without it too. */
  allowAsWritten(duration: string): Deadline {
    const [{ timeline, recording }, from, ms] = [this, this.now(), this.patienceMs(duration)];
    const deadline = this.allow(ms);
    deadline.checkInTime = () => {
      const tookMs = this.#catchUp().now - from;
      const withoutStalls = withEveryFault(Delays.NONE, timeline).after(from, ms + this.#kubeletMs);
      if (timeline.now <= withoutStalls + this.budgetMs / 2) return;
      const reason = `a step that had ${inWords(ms)} took ${inWords(tookMs)}, and a measured stall may or may not account for that`;
      throw recording.doubt('missed-step', recording.clockAt(withoutStalls), reason);
    };
    return deadline;
  }

  /** A simulated kubelet runs here, so what it starts and stops has to cross the link, which a real one is spared. */
  get #kubeletMs(): number {
    return this.hasRealNodes ? 0 : 2 * (this.timeline.start.roundTripMs ?? 0);
  }

  /** Whether these pods, which are being deleted, are gone by the deadline. */
  untilGone(pods: readonly PodLife[], deadline: Deadline): Promise<boolean> {
    const isGone = ({ goneAt }: PodLife) => goneAt !== undefined;
    const isHeld = ({ node, finalizers, stop }: PodLife) =>
      !isWorking(node) ||
      (node?.healthSet.at(-1)?.health ?? 'healthy') !== 'healthy' ||
      !!finalizers ||
      (stop?.to ?? 0) > this.now();
    return this.pace.inNoTime(
      () => this.until(() => pods.every(isGone), deadline),
      () => pods.every((pod) => isGone(pod) || !isHeld(pod)),
    );
  }

  /** Waits for the watch to show what we know has happened. */
  async untilSeen(
    resource: 'nodes' | 'pods' | DeviceResource,
    seen: () => boolean,
    since = now(),
    signal = this.signal,
  ): Promise<void> {
    const { recorder, recording } = this;
    const seenWithin = (ms: number) => this.pace.inNoTime(() => this.until(seen, this.allow(ms), signal));
    if (await seenWithin(this.budgetMs)) return;
    if (resource === 'nodes' || resource === 'pods') recorder.reconnectIfQuietSince(resource, since);
    if (await seenWithin(WATCH_LAG_MS)) return;
    throw recording.doubt('gap', since, `the watch on ${resource} did not show a change that the server had made`);
  }

  /**
   * For a write that has the scheduler place a pod. Nothing shows when the scheduler has seen a cordon or a taint, so
   * it gets a moment. The judge finds it out if that was not enough.
   */
  async untilSchedulerKnows(): Promise<void> {
    const { actionEntries, nodes } = this.timeline;
    const closedAt = actionEntries.findLast(({ verb }) => ['cordon', 'taint', 'set-pressure'].includes(verb))?.at;
    if (closedAt === undefined) return;
    const seenAt = Math.max(closedAt, ...[...nodes.values()].map((node) => node.standing.at(-1)?.arrived.to ?? 0));
    const knownAt = () => Delays.ofStalls(this.timeline).after(seenAt, SCHEDULER_LAG_MS);
    await this.pace.inNoTime(() => this.until(() => false, knownAt));
  }

  /** Sleeps until a time of the history. Waking much too late would make the next step a different test. */
  async sleepUntil(at: number): Promise<void> {
    const { recording } = this;
    const leftMs = at - this.now();
    this.ending.waited();
    await sleep(leftMs, this.signal);
    const overMs = this.now() - at;
    if (leftMs <= 0 || overMs <= this.budgetMs / 2) return;
    throw recording.doubt(
      'missed-step',
      recording.clockAt(at),
      `a step came too late: evictest woke ${inWords(overMs)} late`,
    );
  }
}
