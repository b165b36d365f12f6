import type { CoreV1Event } from '@kubernetes/client-node';
import { setMaxListeners } from 'node:events';
import type { StallEntry } from '../../model/history/entry.js';
import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { Changes } from '../../support/changes.js';
import { now } from '../../support/clock.js';
import { eventEntryOf } from './events.js';
import { Monitor } from './monitor.js';
import type { NeighbourBacklog } from './neighbour-backlog.js';
import { NAMESPACES, type Node, nodePath, NODES, type NodeState, type Pod, stateOfNode } from '../objects.js';
import type { Recording } from './recording.js';
import { type Follower, Watch } from './watch.js';

/** What one recording is to be shown. Leaving a field out means all. */
export interface Scope {
  namespace?: string;
  nodes?: readonly string[];
}

export interface NodeSight {
  state: NodeState;
  resourceVersion: string;
  labels: Record<string, string>;
  /** By the API server's clock. */
  createdAt: number;
}

export interface Watched {
  nodes: Node;
  pods: Pod;
}
type Listeners = { [R in keyof Watched]: Set<Follower<Watched[R]>['onChange']> };
type Watches = { [R in keyof Watched]: Watch<Watched[R]> };

const WATCH_STALL_MS = 100;
const DOUBT_WATCH_MS = 2000;

/** One set of watches for a cluster, shared out to the recordings that run side by side. */
export class Recorder {
  readonly nodes = new Map<string, NodeSight>();
  /** Notified when a node changes, a watch resumes, or the API server comes back. */
  readonly changes = new Changes();
  /** Counts the times that the controller, like us, may have lost its watches. */
  outages = 0;
  /** When the harness or the API server was last found to be held up. */
  stalledAt = -Infinity;
  /** Shown every pod, for the simulated kubelet. */
  onPod?: (pod: Pod, gone: boolean) => void;
  onPodsMissed?: () => Promise<void>;
  /** Where the recordings leave other people's pods out. */
  backlog?: NeighbourBacklog;
  /** Each is shown every change that a watch brings. */
  readonly listeners: Listeners = { nodes: new Set(), pods: new Set() };

  readonly #scopes = new Map<Recording, Scope>();
  readonly #byNamespace = new Map<string | undefined, Recording>();
  readonly #byNode = new Map<string | undefined, Recording>();
  readonly #stop = new AbortController();
  readonly #monitor: Monitor;
  #watches?: Watches;

  /** With a namespace, it needs no access to the pods of others. */
  constructor(
    private readonly api: Api,
    private readonly namespace?: string,
  ) {
    setMaxListeners(0, this.#stop.signal);
    this.#monitor = new Monitor(api, {
      onStall: (source, from) => this.stalled(source, from),
      onRecovery: () => this.changes.notify(),
      onOutage: (from, cause) => {
        this.outages += 1;
        for (const recording of this.#scopes.keys())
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
    const [nodesAt, podsAt, eventsAt] = await Promise.all([
      this.#listNodes(now()),
      podsSince ?? this.#versionOf(pods),
      // Events are evidence, never the oracle, so we can do without them.
      this.#versionOf(events).catch(ignoring(403)),
    ]);
    beforeChanges?.();
    const onResumed = (from: number) => {
      if (now() - from > WATCH_STALL_MS) this.stalled('watch', from);
      this.changes.notify();
    };
    this.#watches = {
      nodes: this.#watch<Node>(NODES, nodesAt, {
        onResumed,
        onChange: (node, gone) => this.#sawNode(node, gone),
        onExpired: (from) => this.#listNodes(from),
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
    this.#monitor.start(this.stopped);
  }

  stop(): void {
    this.#stop.abort();
  }

  /** Shows a recording its nodes as they are, and from now on whatever happens in its scope. */
  attach(recording: Recording, scope: Scope): () => void {
    const keys = scope.nodes ?? [undefined];
    this.#monitor.checkPulse();
    this.#scopes.set(recording, scope);
    this.#byNamespace.set(scope.namespace, recording);
    for (const key of keys) this.#byNode.set(key, recording);
    recording.beforeEntry = () => this.#monitor.checkPulse();
    for (const name of scope.nodes ?? this.nodes.keys()) {
      const sight = this.nodes.get(name);
      if (sight) recording.sawNode(sight.state, true);
    }
    return () => {
      this.#scopes.delete(recording);
      this.#byNamespace.delete(scope.namespace);
      for (const key of keys) this.#byNode.delete(key);
    };
  }

  watchOn<R extends keyof Watched>(resource: R): Watches[R] | undefined {
    return this.#watches?.[resource];
  }

  reconnectIfQuietSince(resource: 'nodes' | 'pods', at: number): void {
    this.#watches?.[resource].reconnectIfQuietSince(at);
  }

  /** Waits for something about these nodes. While it does not come, fresh reads check that the watch is not dead. */
  async untilNodes(
    names: readonly string[],
    holds: () => boolean,
    signal: AbortSignal,
    deadline: () => number,
  ): Promise<boolean> {
    for (let unseenSince: number | undefined; ;) {
      const lookAt = now() + DOUBT_WATCH_MS;
      if (await this.changes.until(holds, signal, () => Math.min(lookAt, deadline()))) return true;
      if (now() >= deadline()) return false;
      if (unseenSince !== undefined) this.reconnectIfQuietSince('nodes', unseenSince);
      const askedAt = now();
      const read = await Promise.all(
        names.map((name) => this.api.get<Node>(nodePath(name), { signal }).catch(ignoring(404))),
      );
      const behind = read.some(
        (node) => node && node.metadata.resourceVersion !== this.nodes.get(node.metadata.name)?.resourceVersion,
      );
      unseenSince = behind ? askedAt : undefined;
    }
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

  #watch<T>(path: string, resourceVersion: string, follower: Follower<T>): Watch<T> {
    const watch = new Watch(this.api, path, resourceVersion, follower);
    watch.run(this.stopped).catch((error: unknown) => this.#stop.abort(error));
    return watch;
  }

  /** Tells every recording of a stall that has lasted until now. */
  stalled(source: StallEntry['source'], from: number, pods?: number): void {
    this.stalledAt = now();
    for (const recording of this.#scopes.keys()) {
      recording.record({ type: 'stall', source, from: Math.max(0, recording.timeOf(from)), pods });
    }
  }

  #sawNode(node: Node, gone: boolean): void {
    const { name, resourceVersion, labels = {}, creationTimestamp = 0 } = node.metadata;
    const [last, state] = [this.nodes.get(name), stateOfNode(node)];
    if (gone) this.nodes.delete(name);
    else this.nodes.set(name, { state, resourceVersion, labels, createdAt: new Date(creationTimestamp).getTime() });
    if (gone || JSON.stringify(last?.state) !== JSON.stringify(state)) {
      (this.#byNode.get(name) ?? this.#byNode.get(undefined))?.sawNode(gone ? { ...state, gone } : state);
    }
    for (const listener of this.listeners.nodes) listener(node, gone);
    this.changes.notify();
  }

  #recordingOf(namespace?: string): Recording | undefined {
    return this.#byNamespace.get(namespace) ?? this.#byNamespace.get(undefined);
  }

  #sawPod(pod: Pod, gone: boolean): void {
    this.#recordingOf(pod.metadata.namespace)?.sawPod(pod, gone);
    this.onPod?.(pod, gone);
    for (const listener of this.listeners.pods) listener(pod, gone);
  }

  #sawEvent(event: CoreV1Event, gone: boolean): void {
    const { namespace } = event.involvedObject;
    const recording = gone || !namespace ? undefined : this.#recordingOf(namespace);
    const entry = recording && eventEntryOf(event, recording.timeline.start.mode === 'watch');
    if (entry) recording.record(entry);
  }

  /** A gap is closed if nothing that a recording follows has changed in it. */
  async #listNodes(gapFrom: number): Promise<string> {
    const { items, resourceVersion } = await this.api.list<Node>(NODES, {}, { signal: this.stopped });
    const listed = new Map(items.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
    for (const [recording, { nodes = [...listed.keys(), ...this.nodes.keys()] }] of this.#scopes) {
      const changed = nodes.find((name) => listed.get(name) !== this.nodes.get(name)?.resourceVersion);
      if (changed)
        recording.doubt(
          'gap',
          gapFrom,
          `the node watch had a gap that could not be closed, and ${changed} changed in it`,
        );
    }
    for (const name of this.nodes.keys()) if (!listed.has(name)) this.nodes.delete(name);
    for (const node of items) this.#sawNode(node, false);
    return resourceVersion;
  }

  async #checkPods(gapFrom: number): Promise<string> {
    this.outages += 1;
    const resourceVersion = await this.#versionOf(this.#path('pods'));
    await Promise.all(
      [...this.#scopes].map(async ([recording, { namespace }]) => {
        const { items } = await this.api.list<Pod>(this.#path('pods', namespace), {}, { signal: this.stopped });
        if (!recording.hasSeen(items))
          recording.doubt('gap', gapFrom, 'the pod watch had a gap that could not be closed, and pods changed in it');
      }),
    );
    await this.onPodsMissed?.();
    return resourceVersion;
  }
}
