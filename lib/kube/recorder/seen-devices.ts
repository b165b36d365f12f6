import type { DeviceResource } from '../../model/history/device-entries.js';
import { maySelect } from '../../model/kubernetes/device.js';
import { Changes } from '../../support/changes.js';
import { now } from '../../support/clock.js';
import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import type { DeviceApi } from '../device-api.js';
import { type DeviceObject, stateOfClaim, stateOfRule, stateOfSlice } from './device-states.js';
import type { NewEntry, Recording } from './recording.js';
import type { Scope, Scopes } from './scopes.js';
import type { Follower } from './watch.js';

/** How long a watch may take to show what a list has shown. */
const SOON_MS = 3000;

interface Collection {
  resource: DeviceResource;
  path: string;
  /** By UID. */
  objects: Map<string, DeviceObject>;
  /** The latest version that the watch has shown. */
  version: bigint;
}

interface Host {
  stopped: AbortSignal;
  watch: (path: string, resourceVersion: string, follower: Follower<DeviceObject>) => void;
  onResumed: (from: number) => void;
}

/** Watches slices, rules, claims and classes, and shows each to the recordings that it concerns. */
export class SeenDevices {
  /** Those that the cluster serves, and that we may not list and watch. */
  readonly unread: DeviceResource[] = [];
  readonly #collections: Collection[] = [];
  readonly #changes = new Changes();

  constructor(
    private readonly api: Api,
    private readonly scopes: Scopes,
    private readonly host: Host,
  ) {}

  async start({ slices, rules, claims, classes }: DeviceApi, namespace?: string): Promise<void> {
    const within = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
    const served = { resourceslices: slices, devicetaintrules: rules, resourceclaims: claims, deviceclasses: classes };
    const lists = Object.entries(served).map(async ([name, apiVersion]) => {
      const resource = name as DeviceResource;
      const path = `/apis/${apiVersion ?? ''}${resource === 'resourceclaims' ? within : ''}/${resource}`;
      return apiVersion ? [{ resource, path, list: await this.#listIfWatchable(path) }] : [];
    });
    for (const { resource, path, list } of (await Promise.all(lists)).flat()) {
      if (!list) {
        this.unread.push(resource);
        continue;
      }
      const objects = new Map(list.items.map((object) => [object.metadata.uid, object]));
      const collection = { resource, path, objects, version: BigInt(list.resourceVersion) };
      this.#collections.push(collection);
      this.host.watch(path, list.resourceVersion, {
        onResumed: this.host.onResumed,
        onChange: (object, gone) => this.#saw(collection, object, gone),
        onExpired: (from) => this.#listAgain(collection, from),
      });
    }
    for (const [recording, scope] of this.scopes.all) this.showAll(recording, scope);
  }

  /** Shows a recording the objects that are there already. */
  showAll(recording: Recording, scope: Scope): void {
    const resources = this.unread.filter((resource) => resource !== 'deviceclasses');
    if (resources.length > 0) recording.record({ type: 'devices-unread', resources });
    for (const { resource, objects } of this.#collections.filter((one) => one.resource !== 'deviceclasses')) {
      for (const object of objects.values()) {
        const entry = entryFor(recording, scope, resource, object);
        if (entry) recording.record({ ...entry, initial: true });
      }
    }
  }

  /** Whether the watch of this resource has shown the write that was answered with this version. */
  hasShown(resource: DeviceResource, resourceVersion: string): boolean {
    const collection = this.#collections.find((one) => one.resource === resource);
    return collection !== undefined && collection.version >= BigInt(resourceVersion);
  }

  /** Whether the watches show all that fresh lists do: a link may forget a quiet watch without closing it. */
  async agreeWithLists(): Promise<boolean> {
    const agreements = this.#collections.map(async (collection) => {
      const list = await this.#list(collection.path);
      const by = now() + SOON_MS + this.api.link.travelMs(true);
      return this.#changes.until(
        () => collection.version >= BigInt(list.resourceVersion) || holdsJust(collection, list.items),
        this.host.stopped,
        () => by,
      );
    });
    return (await Promise.all(agreements)).every(Boolean);
  }

  #list(path: string) {
    return this.api.list<DeviceObject>(path, {}, { signal: this.host.stopped, untimed: true });
  }

  /** A role can allow the list and not the watch. */
  async #listIfWatchable(path: string) {
    const list = await this.#list(path).catch(ignoring(403));
    if (!list) return undefined;
    const trial = {
      method: 'GET',
      path: `${path}?watch=true&resourceVersion=${list.resourceVersion}`,
      timeoutMs: 30_000,
    };
    const response = await this.api.transport.open(trial).catch(ignoring(403));
    response?.destroy();
    return response && list;
  }

  #saw(collection: Collection, object: DeviceObject, gone: boolean): void {
    const { uid, resourceVersion } = object.metadata;
    if (gone) collection.objects.delete(uid);
    else collection.objects.set(uid, object);
    collection.version = BigInt(resourceVersion);
    for (const [recording, scope] of this.scopes.all) {
      const entry = entryFor(recording, scope, collection.resource, object);
      if (entry && (gone || !repeatsClaim(entry, recording))) recording.record({ ...entry, ...(gone && { gone }) });
      else recording.changes.notify();
    }
    this.#changes.notify();
  }

  async #listAgain(collection: Collection, gapFrom: number): Promise<string> {
    const { items, resourceVersion } = await this.#list(collection.path);
    if (!holdsJust(collection, items)) {
      const reason = `the watch of ${collection.resource} had a gap that could not be closed, and they changed in it`;
      for (const recording of this.scopes.all.keys()) recording.doubt('gap', gapFrom, reason);
    }
    collection.objects = new Map(items.map((object) => [object.metadata.uid, object]));
    collection.version = BigInt(resourceVersion);
    return resourceVersion;
  }
}

function holdsJust({ objects }: Collection, items: readonly DeviceObject[]): boolean {
  const isHeld = ({ metadata }: DeviceObject) =>
    objects.get(metadata.uid)?.metadata.resourceVersion === metadata.resourceVersion;
  return items.length === objects.size && items.every(isHeld);
}

type DeviceObjectEntry = Extract<NewEntry, { type: 'slice' | 'taint-rule' | 'claim' | 'device-class' }>;

/** Nothing, if the object does not concern the recording. */
function entryFor(
  recording: Recording,
  { namespaces, nodes }: Scope,
  resource: DeviceResource,
  object: DeviceObject,
): DeviceObjectEntry | undefined {
  const { devices, start } = recording.timeline;
  const { name } = object.metadata;
  const isInScope = (node?: string) => node === undefined || (nodes?.includes(node) ?? true);
  const clock = (epochMs: number) =>
    start.cluster === 'embedded' ? recording.timeOf(now() + epochMs - Date.now()) : undefined;

  if (resource === 'deviceclasses') return devices.slices.size > 0 ? { type: 'device-class', name } : undefined;
  if (resource === 'resourceclaims')
    return (namespaces?.includes(object.metadata.namespace ?? '') ?? true) ? stateOfClaim(object) : undefined;
  if (resource === 'resourceslices') {
    const slice = stateOfSlice(object, clock);
    return isInScope(slice.node) ? slice : undefined;
  }
  const rule = stateOfRule(object, clock);
  // A driver of local devices names each pool after its node.
  const mayReach =
    isInScope(rule.selector?.pool) || [...devices.all.values()].some((id) => maySelect(rule.selector, id));
  return mayReach || devices.rules.has(name) ? rule : undefined;
}

function repeatsClaim(entry: DeviceObjectEntry, { timeline }: Recording): boolean {
  if (entry.type !== 'claim') return false;
  const last = timeline.devices.claims.get(`${entry.namespace}/${entry.name}`);
  const gistOf = (claim?: typeof entry) =>
    JSON.stringify([claim?.devices, claim?.reservedFor, claim?.reservedForGroups]);
  return gistOf(last) === gistOf(entry);
}
