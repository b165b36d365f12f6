import type { V1OwnerReference } from '@kubernetes/client-node';
import { isKubernetesOwn } from '../../input/kinds.js';
import type { HistoryFile } from '../../history/history-file.js';
import type { DoubtEntry, Entry, StartEntry, Without } from '../../model/history/entry.js';
import { isPassive } from '../../model/history/modes.js';
import { Timeline } from '../../model/history/timeline.js';
import { Changes } from '../../support/changes.js';
import { now } from '../../support/clock.js';
import type { NodeState, Pod } from '../objects.js';
import { type Asked, ObjectLog, type Observation, type ServedObject } from './object-log.js';
import { type PodState, stateOfPod } from './pod-state.js';
import { stateOfObject } from './workload-states.js';

export type NewEntry = Without<Entry, 'at'>;

/** An object, or an owner reference. */
export type ObjectReference = Pick<V1OwnerReference, 'apiVersion' | 'kind' | 'uid'>;

interface LastPod {
  resourceVersion: string;
  state: string;
  tolerations: string;
  traits: string;
}

/** One history in the making: on disk, and folded into a timeline that verbs and assertions wait on. */
export class Recording {
  readonly timeline: Timeline;
  readonly changes = new Changes();
  /** Why the kubelet will not run a pod, by UID. */
  readonly troubles = new Map<string, string>();
  /** Called before each entry, so that a stall is on record ahead of what it delayed. */
  beforeEntry?: () => void;
  /** Called with each object whose kind should be watched. */
  onFollow?: (object: ObjectReference) => void;
  /** Their UIDs. */
  readonly followed = new Set<string>();
  readonly #log = new ObjectLog();
  readonly #asked = new Map<string, { id: string; from: number }>();
  readonly #origin = now();
  readonly #pods = new Map<string, LastPod>();
  /** The traits that were last recorded of each node. */
  readonly #nodeTraits = new Map<string, string>();
  /** Workloads and budgets, by UID. */
  readonly #workloads = new Map<string, { generation: number; state: string }>();
  readonly #unreliable = new AbortController();
  #closed = false;

  constructor(
    start: Omit<StartEntry, 'at'>,
    private readonly file: HistoryFile,
  ) {
    this.timeline = new Timeline({ ...start, at: 0 });
    file.append(this.timeline.start);
  }

  /** Fires when there is no point in going on: with a `Doubted`, or with the error that stopped the writing. */
  get unreliable(): AbortSignal {
    return this.#unreliable.signal;
  }

  /** A time on the harness's clock, as this history counts it. */
  timeOf(clockMs: number): number {
    return Math.round((clockMs - this.#origin) * 100) / 100;
  }

  clockAt(at: number): number {
    return this.#origin + at;
  }

  now(): number {
    this.beforeEntry?.();
    return this.timeOf(now());
  }

  record(entry: NewEntry, at = this.now()): number {
    if (this.#closed) return at;
    const timed: Entry = Object.assign({ type: entry.type, at }, entry);
    try {
      this.file.append(timed);
    } catch (error) {
      this.#unreliable.abort(error);
    }
    this.timeline.add(timed);
    this.changes.notify();
    return at;
  }

  doubt(cause: DoubtEntry['cause'], fromClockMs: number, reason: string): Doubted {
    const doubted = new Doubted(reason);
    if (this.unreliable.aborted) return doubted;
    this.record({ type: 'doubt', cause, from: this.timeOf(fromClockMs), reason });
    this.#unreliable.abort(doubted);
    return doubted;
  }

  sawNode({ traits, ...state }: NodeState, initial = false): void {
    const [last, current] = [this.#nodeTraits.get(state.node), JSON.stringify(traits)];
    this.#nodeTraits.set(state.node, state.gone ? '' : current);
    this.record(
      { ...state, ...(last !== current && { traits }), ...(initial && { initial }) },
      initial ? 0 : undefined,
    );
  }

  /** Records the answer to a request of the scenario. `field` is one that its step names. */
  sawAnswer(object: ServedObject, field?: string): void {
    const { apiVersion = '', kind = '', metadata: { uid = '' } = {} } = object;
    this.#sawAnyObject(object, { field });
    this.#sawWorkload(object, false);
    // An operator may change a custom resource at any time.
    if (!isKubernetesOwn({ apiVersion, kind })) this.follow({ apiVersion, kind, uid });
  }

  /** Records what a watch has shown of an object of any kind. */
  sawObject(object: ServedObject, observation: Observation): void {
    // A history of other people's work has nothing of their objects' content.
    this.#sawAnyObject(object, { ...observation, ...(isPassive(this.timeline.start) && { metadataOnly: true }) });
    if (observation.isWorkload) this.#sawWorkload(object, observation.gone === true);
  }

  /** Records from now on how objects compare with a `matching`. Answers with its id, and since when it has done so. */
  ask({ group, kind, name, matching }: Asked, present: readonly ServedObject[]): { id: string; from: number } {
    const key = JSON.stringify([group, kind, name, matching]);
    const known = this.#asked.get(key);
    if (known) return known;
    const id = `${this.#asked.size + 1}`;
    this.#log.asked.set(id, { group, kind, name, matching });
    for (const object of present) this.#sawAnyObject(object, {});
    const asked = { id, from: this.now() };
    this.#asked.set(key, asked);
    return asked;
  }

  /** Has the object's kind watched from now on. */
  follow(object: ObjectReference): void {
    if (this.followed.has(object.uid)) return;
    this.followed.add(object.uid);
    this.onFollow?.(object);
  }

  #followOwner({ metadata }: ServedObject): void {
    const owner = metadata?.ownerReferences?.find(({ controller }) => controller);
    if (owner) this.follow(owner);
  }

  #sawAnyObject(object: ServedObject, observation: Observation): void {
    const entry = this.#log.entryFor(object, observation);
    if (entry) this.record(entry);
    this.#followOwner(object);
  }

  /** Records what a workload or a disruption budget wants. Other kinds are ignored. */
  #sawWorkload(object: ServedObject, gone: boolean): void {
    const entry = stateOfObject(object);
    if (!entry) return;
    const { uid = '', generation = 0 } = object.metadata ?? {};
    const [last, state] = [this.#workloads.get(uid), JSON.stringify(entry)];
    // The answer to a write and the watch are not ordered with each other.
    if (generation < (last?.generation ?? 0)) return;
    this.#workloads.set(uid, { generation: gone ? Infinity : generation, state });
    if (gone || last?.state !== state) this.record({ ...entry, ...(gone && { gone }) });
  }

  sawPod(pod: Pod, gone: boolean, initial = false): void {
    const { uid, resourceVersion } = pod.metadata;
    const { tolerations, traits, ...state } = stateOfPod(pod);
    const last = this.#pods.get(uid);
    const current = {
      resourceVersion,
      state: JSON.stringify(state),
      tolerations: JSON.stringify(tolerations),
      traits: JSON.stringify(traits),
    };
    if (gone) this.#pods.delete(uid);
    else this.#pods.set(uid, current);

    if (this.#isDaemonElsewhere(state)) return;
    this.#followOwner(pod);
    if (state.trouble) this.troubles.set(uid, state.trouble);
    const edited = last?.tolerations !== current.tolerations;
    const relabelled = last?.traits !== current.traits;
    if (gone || edited || relabelled || last.state !== current.state) {
      this.record(
        {
          ...state,
          ...(edited && { tolerations }),
          ...(relabelled && { traits }),
          ...(gone && { gone }),
          ...(initial && { initial }),
        },
        initial ? 0 : undefined,
      );
    }
  }

  /** An operator's DaemonSet also has pods on nodes that a scenario does not watch. */
  #isDaemonElsewhere({ owner, pinnedTo }: Pick<PodState, 'owner' | 'pinnedTo'>): boolean {
    const { start, nodes } = this.timeline;
    return start.mode !== 'watch' && !!owner?.startsWith('DaemonSet/') && !!pinnedTo && !nodes.has(pinnedTo);
  }

  /** The last version that the watch has shown of each pod, by UID. */
  podVersions(): [string, string][] {
    return [...this.#pods].map(([uid, { resourceVersion }]) => [uid, resourceVersion]);
  }

  /** Whether these are exactly the pods that the watch has shown, each as it was last shown. */
  hasSeen(pods: readonly Pod[]): boolean {
    const same = ({ metadata }: Pod) => this.#pods.get(metadata.uid)?.resourceVersion === metadata.resourceVersion;
    return pods.length === this.#pods.size && pods.every(same);
  }

  close(): void {
    if (!this.#closed) this.file.close();
    this.#closed = true;
  }
}

/** The history has a `doubt` entry that says why the scenario was stopped. */
export class Doubted extends Error {
  override readonly name = 'Doubted';
}
