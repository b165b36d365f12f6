import type { Changes } from '../../support/changes.js';
import { now } from '../../support/clock.js';
import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { type Node, nodePath, NODES, type NodeState, stateOfNode } from '../objects.js';
import type { Scopes } from './scopes.js';

export interface SeenNode {
  state: NodeState;
  resourceVersion: string;
  labels: Record<string, string>;
  /** By the API server's clock. */
  createdAt: number;
}

interface NodeRecorder {
  changes: Changes;
  stopped: AbortSignal;
  listeners: { nodes: ReadonlySet<(node: Node, gone: boolean) => void> };
  reconnectIfQuietSince: (resource: 'nodes', at: number) => void;
}

const DOUBT_WATCH_MS = 2000;

/** Every node of the cluster, as the watch last showed it. */
export class SeenNodes {
  readonly byName = new Map<string, SeenNode>();

  constructor(
    private readonly api: Api,
    private readonly scopes: Scopes,
    private readonly recorder: NodeRecorder,
  ) {}

  saw(node: Node, gone: boolean): void {
    const { name, resourceVersion, labels = {}, creationTimestamp = 0 } = node.metadata;
    const [last, state] = [this.byName.get(name), stateOfNode(node)];
    if (gone) this.byName.delete(name);
    else this.byName.set(name, { state, resourceVersion, labels, createdAt: new Date(creationTimestamp).getTime() });
    if (gone || JSON.stringify(last?.state) !== JSON.stringify(state)) {
      this.scopes.ofNode(name)?.sawNode(gone ? { ...state, gone } : state);
    }
    for (const listener of this.recorder.listeners.nodes) listener(node, gone);
    this.recorder.changes.notify();
  }

  /** A gap is closed if nothing that a recording follows has changed in it. */
  async list(gapFrom: number): Promise<string> {
    const { items, resourceVersion } = await this.api.list<Node>(NODES, {}, { signal: this.recorder.stopped });
    const listed = new Map(items.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
    for (const [recording, { nodes = [...listed.keys(), ...this.byName.keys()] }] of this.scopes.all) {
      const changed = nodes.find((name) => listed.get(name) !== this.byName.get(name)?.resourceVersion);
      if (changed)
        recording.doubt(
          'gap',
          gapFrom,
          `the node watch had a gap that could not be closed, and ${changed} changed in it`,
        );
    }
    for (const name of this.byName.keys()) if (!listed.has(name)) this.byName.delete(name);
    for (const node of items) this.saw(node, false);
    return resourceVersion;
  }

  /** Waits for something about these nodes. While it does not come, fresh reads check that the watch is not dead. */
  async until(
    names: readonly string[],
    holds: () => boolean,
    signal: AbortSignal,
    deadline: () => number,
  ): Promise<boolean> {
    for (let unseenSince: number | undefined; ;) {
      const lookAt = now() + DOUBT_WATCH_MS;
      if (await this.recorder.changes.until(holds, signal, () => Math.min(lookAt, deadline()))) return true;
      if (now() >= deadline()) return false;
      if (unseenSince !== undefined) this.recorder.reconnectIfQuietSince('nodes', unseenSince);
      const askedAt = now();
      const read = await Promise.all(
        names.map((name) => this.api.get<Node>(nodePath(name), { signal }).catch(ignoring(404))),
      );
      const behind = read.some(
        (node) => node && node.metadata.resourceVersion !== this.byName.get(node.metadata.name)?.resourceVersion,
      );
      unseenSince = behind ? askedAt : undefined;
    }
  }
}
