import type { CoreV1Event } from '@kubernetes/client-node';
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { podSpecOf } from '../../input/pod-spec.js';
import type { StallEntry } from '../../model/history/entry.js';
import { ignoring } from '../client/api-error.js';
import type { Api, Query, RequestSettings } from '../client/api.js';
import { Changes } from '../../support/changes.js';
import { now } from '../../support/clock.js';
import { type DeviceApi, deviceApiOf } from '../device-api.js';
import { SeenDevices } from './seen-devices.js';
import { eventEntryOf } from './events.js';
import { KindWatches } from './kind-watches.js';
import type { ServedObject } from './object-log.js';
import { isScenarioNamespace, toleratesFence } from '../marks.js';
import { Monitor } from './monitor.js';
import type { NeighbourBacklog } from './neighbour-backlog.js';
import { NAMESPACES, type Node, NODES, type Pod, PODS } from '../objects.js';
import { type SeenNode, SeenNodes } from './seen-nodes.js';
import { type Scope, Scopes } from './scopes.js';
import { workloadCollections } from './workload-states.js';
import type { Recording } from './recording.js';
import { type Follower, Watch } from './watch.js';

export interface Watched {
  nodes: Node;
  pods: Pod;
}
type Listeners = { [R in keyof Watched]: Set<Follower<Watched[R]>['onChange']> };
type Watches = { [R in keyof Watched]: Watch<Watched[R]> };

interface TypedList {
  apiVersion: string;
  kind: string;
  items: ServedObject[];
}

const WATCH_STALL_MS = 100;
const LISTS_AT_ONCE = 16;

/** One set of watches for a cluster, shared out to the recordings that run side by side. */
export class Recorder {
  readonly nodes: ReadonlyMap<string, SeenNode>;
  /** Notified when a node changes, a watch resumes, or the API server comes back. */
  readonly changes = new Changes();
  /** Counts the times that the controller, like us, may have lost its watches. */
  outages = 0;
  /** When the harness or the API server was last found to be held up. */
  stalledAt = -Infinity;
  /** Shown every pod, for the simulated kubelet. */
  onPod?: (pod: Pod, gone: boolean) => void;
  onPodsMissed?: () => Promise<void>;
  /** Whether a pod or a workload is no part of the scenario in whose namespace it is. No recording is shown it. */
  isBackground: (object: object) => boolean = () => false;
  /** Where the recordings leave other people's pods out. */
  backlog?: NeighbourBacklog;
  /** Each is shown every change that a watch brings. */
  readonly listeners: Listeners = { nodes: new Set(), pods: new Set() };

  /** It shows nothing until `watchDevices` is called. */
  readonly devices: SeenDevices;

  readonly #scopes = new Scopes();
  readonly #seenNodes: SeenNodes;
  readonly #stop = new AbortController();
  readonly #monitor: Monitor;
  readonly #kinds: KindWatches;
  #watches?: Watches;
  #deviceApi?: Promise<DeviceApi | undefined>;

  /** With a namespace, it needs no access to the pods of others. */
  constructor(
    private readonly api: Api,
    private readonly namespace?: string,
  ) {
    setMaxListeners(0, this.#stop.signal);
    this.#kinds = new KindWatches(api, this.#scopes, this.#stop, namespace);
    this.#seenNodes = new SeenNodes(api, this.#scopes, this);
    this.nodes = this.#seenNodes.byName;
    this.devices = new SeenDevices(api, this.#scopes, {
      stopped: this.stopped,
      watch: (...watch) => void this.#watch(...watch),
      onResumed: (from) => this.#resumed(from),
    });
    this.#monitor = new Monitor(api, {
      onStall: (source, from) => this.stalled(source, from),
      onRecovery: () => this.changes.notify(),
      onOutage: (from, cause) => {
        this.outages += 1;
        for (const recording of this.#scopes.all.keys())
          recording.doubt('outage', from, `the API server was unreachable (${cause})`);
      },
    });
  }

  /** Fires when it stops, with the error if one stopped it. */
  get stopped(): AbortSignal {
    return this.#stop.signal;
  }

  get isLive(): boolean {
    return (
      this.#monitor.outageSince === undefined &&
      (this.#watches?.nodes.downSince ?? this.#watches?.pods.downSince) === undefined
    );
  }

  /** A recording that begins with a list of pods gives that list's version, and attaches itself in `beforeChanges`. */
  async start(podsSince?: string, beforeChanges?: () => void): Promise<void> {
    const [pods, events] = [this.#path('pods'), this.#path('events')];
    const workloads = workloadCollections(this.api.version, this.namespace);
    const [nodesAt, podsAt, eventsAt, ...workloadsAt] = await Promise.all([
      this.#seenNodes.list(now()),
      podsSince ?? this.#versionOf(pods),
      // Events are evidence, never the oracle, so we can do without them.
      this.#versionOf(events).catch(ignoring(403)),
      // A watch from version 0 begins with the objects that are there.
      ...workloads.map(async (path) => (podsSince ? '0' : this.#versionOf(path).catch(ignoring(403, 404)))),
    ]);
    beforeChanges?.();
    const onResumed = (from: number) => this.#resumed(from);
    this.#watches = {
      nodes: this.#watch<Node>(NODES, nodesAt, {
        onResumed,
        onChange: (node, gone) => this.#seenNodes.saw(node, gone),
        onExpired: (from) => this.#seenNodes.list(from),
      }),
      pods: this.#watch<Pod>(pods, podsAt, {
        onResumed,
        onChange: (pod, gone) => this.#sawPod(pod, gone),
        onExpired: (from) => this.#checkPods(from),
      }),
    };
    if (eventsAt) {
      this.#watch<CoreV1Event>(events, eventsAt, {
        onResumed: () => undefined,
        onChange: (event, gone) => this.#sawEvent(event, gone),
        onExpired: () => this.#versionOf(events),
      });
    }
    for (const [index, path] of workloads.entries()) this.#watchWorkloads(path, workloadsAt[index]);
    this.#monitor.start(this.stopped);
  }

  /** Also records slices, rules and claims from now on, if the cluster serves them. It may be called again. */
  watchDevices(): Promise<DeviceApi | undefined> {
    return (this.#deviceApi ??= deviceApiOf(this.api).then(async (served) => {
      if (served) await this.devices.start(served, this.namespace);
      return served;
    }));
  }

  /** Shows the listener the pods outside its namespace, from now on. No recording sees them. */
  async followOtherPods(onChange: Follower<Pod>['onChange']): Promise<void> {
    const follower = {
      onChange,
      onResumed: (from: number) => this.#resumed(from),
      onExpired: () => this.#versionOf(PODS),
    };
    const fieldSelector = `metadata.namespace!=${this.namespace ?? ''}`;
    this.#watch(PODS, await this.#versionOf(PODS), follower, { fieldSelector });
  }

  stop(): void {
    this.#stop.abort();
  }

  /** Shows a recording its nodes as they are, and from now on whatever happens in its scope. */
  attach(recording: Recording, scope: Scope): () => void {
    this.#monitor.checkPulse();
    const detach = this.#scopes.add(recording, scope);
    recording.beforeEntry = () => this.#monitor.checkPulse();
    recording.onFollow = (object) => this.#kinds.follow(recording, object);
    for (const name of scope.nodes ?? this.nodes.keys()) {
      const seen = this.nodes.get(name);
      if (seen) recording.sawNode(seen.state, true);
    }
    this.devices.showAll(recording, scope);
    return detach;
  }

  /** Also shows a recording whatever happens in this namespace from now on. One that `stays` outlives the scenario. */
  addNamespace(recording: Recording, name: string, { written, stays }: { written: string; stays: boolean }): void {
    this.#scopes.addNamespace(recording, name, stays);
    recording.record({ type: 'namespace', name, written: written === name ? undefined : written });
  }

  /** Shows a recording the pods, workloads and budgets that a namespace had before it was added. */
  async showExisting(recording: Recording, namespace: string): Promise<void> {
    const [pods, workloads] = await Promise.all([
      this.readPods([namespace], { signal: this.stopped }),
      this.#readWorkloads(namespace),
    ]);
    for (const workload of workloads) this.#sawWorkload(workload, false);
    // The watch may have shown a later version of a pod meanwhile.
    for (const pod of pods) if (!recording.timeline.pods.has(pod.metadata.uid)) recording.sawPod(pod, false);
  }

  /** Calls the listener with each namespace that no scenario has, once an operator's pod or workload is seen in it. */
  async onOtherNamespace(recording: Recording, listener: (namespace: string) => void): Promise<void> {
    this.#scopes.onOtherNamespace.set(recording, listener);
    const found = await Promise.all([this.readPods(undefined, { signal: this.stopped }), this.#readWorkloads()]);
    for (const object of found.flat()) this.#offer(object);
  }

  /** Whether this pod is one of the recording's. */
  shows(recording: Recording, pod: Pod): boolean {
    return this.#recordingOf(pod) === recording;
  }

  /** A fresh read of the pods that a recording is shown in these namespaces. Without any, it reads all that it may. */
  async readPods(namespaces: readonly (string | undefined)[] = [undefined], settings?: RequestSettings) {
    const inTurn = pLimit(LISTS_AT_ONCE);
    const read = (namespace?: string) => this.api.list<Pod>(this.#path('pods', namespace), {}, settings);
    const lists = await Promise.all(namespaces.map((namespace) => inTurn(read, namespace)));
    return lists.flatMap(({ items }) => items).filter((pod) => !this.isBackground(pod));
  }

  recordingOf(namespace: string): Recording | undefined {
    return this.#scopes.ofNamespace(namespace);
  }

  /** Whether a namespace is no scenario's, and was none's. */
  isUnclaimed(namespace: string): boolean {
    return !isScenarioNamespace(namespace) && this.#scopes.isUnclaimed(namespace);
  }

  /** Also shows a recording a node that does not exist yet. */
  addNode(recording: Recording, node: string): void {
    this.#scopes.addNode(recording, node);
  }

  watchOn<R extends keyof Watched>(resource: R): Watches[R] | undefined {
    return this.#watches?.[resource];
  }

  reconnectIfQuietSince(resource: 'nodes' | 'pods', at: number): void {
    this.#watches?.[resource].reconnectIfQuietSince(at);
  }

  /** Waits for something about these nodes. */
  untilNodes(...condition: Parameters<SeenNodes['until']>): Promise<boolean> {
    return this.#seenNodes.until(...condition);
  }

  #resumed(from: number): void {
    if (now() - from > WATCH_STALL_MS) this.stalled('watch', from);
    this.changes.notify();
  }

  #path(resource: string, namespace = this.namespace): string {
    return namespace ? `${NAMESPACES}/${encodeURIComponent(namespace)}/${resource}` : `/api/v1/${resource}`;
  }

  async #versionOf(path: string): Promise<string> {
    const page = await this.api.get<{ metadata: { resourceVersion: string } }>(path, {
      query: { limit: '1' },
      signal: this.stopped,
    });
    return page.metadata.resourceVersion;
  }

  #watch<T>(path: string, resourceVersion: string, follower: Follower<T>, selectors?: Query): Watch<T> {
    const watch = new Watch(this.api, path, resourceVersion, follower, selectors);
    watch.run(this.stopped).catch((error: unknown) => this.#stop.abort(error));
    return watch;
  }

  /** Without the permission for this, a history has only what the scenario's own writes were answered with. */
  #watchWorkloads(path: string, resourceVersion?: string): void {
    if (!resourceVersion) return;
    this.#watch<ServedObject>(path, resourceVersion, {
      isOptional: true,
      onResumed: () => undefined,
      onChange: (object, gone) => this.#sawWorkload(object, gone),
      onExpired: () => Promise.resolve('0'),
    });
  }

  /** Tells every recording of a stall that has lasted until now. */
  stalled(source: StallEntry['source'], from: number, pods?: number): void {
    this.stalledAt = now();
    for (const recording of this.#scopes.all.keys()) {
      recording.record({ type: 'stall', source, from: Math.max(0, recording.timeOf(from)), pods });
    }
  }

  #recordingOf(object: ServedObject): Recording | undefined {
    const recording = this.#scopes.ofNamespace(object.metadata?.namespace);
    return recording && !this.isBackground(object) ? recording : undefined;
  }

  #sawWorkload(object: ServedObject, gone: boolean): void {
    if (!gone) this.#offer(object);
    this.#recordingOf(object)?.sawObject(object, { gone, isWorkload: true });
  }

  /** The items of a list have no kind of their own. */
  async #readWorkloads(namespace?: string): Promise<ServedObject[]> {
    const read = (path: string) => this.api.get<TypedList>(path, { signal: this.stopped });
    const lists = await Promise.all(workloadCollections(this.api.version, namespace).map(read));
    return lists.flatMap(({ apiVersion, kind, items }) =>
      items.map((item) => ({ ...item, apiVersion, kind: kind.replace(/List$/, '') })),
    );
  }

  #offer(object: ServedObject): void {
    const { metadata: { namespace = '', deletionTimestamp } = {} } = object;
    if (this.#scopes.onOtherNamespace.size === 0 || deletionTimestamp || !this.isUnclaimed(namespace)) return;
    const spec = podSpecOf({ apiVersion: 'v1', kind: 'Pod', ...object });
    if (!spec || toleratesFence(spec) || this.isBackground(object)) return;
    for (const listener of this.#scopes.onOtherNamespace.values())
      if (this.#scopes.isUnclaimed(namespace)) listener(namespace);
  }

  #sawPod(pod: Pod, gone: boolean): void {
    if (!gone) this.#offer(pod);
    this.#recordingOf(pod)?.sawPod(pod, gone);
    this.onPod?.(pod, gone);
    for (const listener of this.listeners.pods) listener(pod, gone);
  }

  #sawEvent(event: CoreV1Event, gone: boolean): void {
    const { namespace } = event.involvedObject;
    const recording = gone || !namespace ? undefined : this.#scopes.ofNamespace(namespace);
    if (!recording) return;
    const { mode, namespace: first = namespace } = recording.timeline.start;
    const entry = eventEntryOf(event, mode === 'watch');
    if (entry) recording.record({ ...entry, ...(namespace !== first && { namespace }) });
    // No pod leads to a ReplicaSet whose pods are all refused.
    const { apiVersion, kind, uid } = event.involvedObject;
    if (event.reason === 'FailedCreate' && apiVersion && kind && uid) recording.follow({ apiVersion, kind, uid });
  }

  async #checkPods(gapFrom: number): Promise<string> {
    this.outages += 1;
    const resourceVersion = await this.#versionOf(this.#path('pods'));
    await Promise.all(
      [...this.#scopes.all].map(async ([recording, { namespaces }]) => {
        if (!recording.hasSeen(await this.readPods(namespaces, { signal: this.stopped })))
          recording.doubt('gap', gapFrom, 'the pod watch had a gap that could not be closed, and pods changed in it');
      }),
    );
    await this.onPodsMissed?.();
    return resourceVersion;
  }
}
