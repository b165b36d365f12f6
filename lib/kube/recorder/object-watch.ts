import type { KubeObject } from '../../input/objects.js';
import type { Api } from '../client/api.js';
import type { NamedKind } from '../client/discovery.js';
import type { ServedObject } from './object-log.js';
import type { Recording } from './recording.js';
import { Watch } from './watch.js';

export type FoundObject = KubeObject & ServedObject & { metadata: { uid: string; name: string } };

interface Parts {
  api: Api;
  recording: Recording;
  kind: NamedKind;
  name: string;
  /** Without it, every namespace that `isShown` lets through. */
  namespace?: string;
  isShown: (namespace: string) => boolean;
}

const versionOf = ({ metadata }: FoundObject) => Number(metadata.resourceVersion);

/** Shows one recording the objects of one kind and name, with their content. */
export class ObjectWatch {
  /** What there was before the scenario's first write, or else when the watch began. */
  before: FoundObject[] = [];
  /** By UID. */
  readonly #live = new Map<string, FoundObject>();
  readonly #gone = new Set<string>();

  private constructor(private readonly parts: Parts) {}

  /** It resolves once the recording has the objects as they are now. */
  static async start(parts: Parts, signal: AbortSignal): Promise<ObjectWatch> {
    const { api, recording, kind, name, namespace } = parts;
    const started = new ObjectWatch(parts);
    const known = recording.timeline.objects.named(kind, name).flatMap((versions) => versions.at(-1) ?? []);
    const { items, resourceVersion } = await started.read(signal);
    for (const item of items) started.#saw(item, false);
    started.before = items;
    // The answer to a write may have shown an object that has gone unseen since.
    for (const { uid, namespace: within, gone } of known)
      if (!gone && !started.#live.has(uid) && (namespace ?? within) === within)
        recording.sawObject(
          { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { uid, name, namespace: within } },
          { gone: true, metadataOnly: true },
        );

    const follower = {
      isOptional: true as const,
      hasOwnConnection: true,
      onChange: (object: FoundObject, gone: boolean) => started.#saw(object, gone),
      onResumed: () => undefined,
      onExpired: async (from: number) => {
        const fresh = await started.read(signal);
        if (!started.hasShown(fresh)) recording.doubt('gap', from, started.gap);
        return fresh.resourceVersion;
      },
    };
    // If it ends early, the next comparison with a fresh read finds that out.
    new Watch(api, kind.collectionIn(namespace), resourceVersion, follower, started.#selector)
      .run(signal)
      .catch(() => undefined);
    return started;
  }

  get live(): FoundObject[] {
    return [...this.#live.values()];
  }

  /** The reason of a doubt. */
  get gap(): string {
    return `the watch on ${this.parts.kind.kind} ${this.parts.name} did not show a change that the server had made`;
  }

  /** The items of a list have no kind of their own. */
  async read(signal?: AbortSignal): Promise<{ items: FoundObject[]; resourceVersion: string }> {
    const { api, kind, namespace } = this.parts;
    const list = await api.list<FoundObject>(kind.collectionIn(namespace), this.#selector, { signal });
    const items = list.items.filter((item) => this.#isShown(item));
    return { ...list, items: items.map((item) => ({ ...item, apiVersion: kind.apiVersion, kind: kind.kind })) };
  }

  /** Whether the watch has come as far as this fresh read. */
  hasShown({ items, resourceVersion }: Awaited<ReturnType<ObjectWatch['read']>>): boolean {
    const isSeen = (item: FoundObject) => {
      const seen = this.#live.get(item.metadata.uid);
      return seen ? versionOf(seen) >= versionOf(item) : this.#gone.has(item.metadata.uid);
    };
    const wasRead = (seen: FoundObject) =>
      versionOf(seen) > Number(resourceVersion) || items.some(({ metadata }) => metadata.uid === seen.metadata.uid);
    return items.every(isSeen) && this.live.every(wasRead);
  }

  get #selector() {
    return { fieldSelector: `metadata.name=${this.parts.name.replace(/[\\,=]/g, '\\$&')}` };
  }

  #isShown({ metadata: { namespace } }: FoundObject): boolean {
    return namespace === undefined || this.parts.isShown(namespace);
  }

  #saw(object: FoundObject, gone: boolean): void {
    const [{ recording }, { uid }] = [this.parts, object.metadata];
    if (!this.#live.has(uid) && !this.#isShown(object)) return;
    if (gone) this.#gone.add(uid);
    if (gone) this.#live.delete(uid);
    else this.#live.set(uid, object);
    if (recording.timeline.actions === 0) this.before = this.live;
    recording.sawObject(object, { gone });
    // A new version may have made no entry.
    recording.changes.notify();
  }
}
