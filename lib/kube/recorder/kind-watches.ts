import { groupOf, isBuiltInGroup } from '../../input/kinds.js';
import { isPassive } from '../../model/history/modes.js';
import { InputError } from '../../support/input-error.js';
import { ApiError } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { findKind } from '../client/discovery.js';
import type { ServedObject } from './object-log.js';
import type { ObjectReference, Recording } from './recording.js';
import type { Scopes } from './scopes.js';
import { Watch } from './watch.js';

/** Each watch keeps one of the client's connections, and the requests of the scenarios need the rest. */
const MOST_KINDS = 16;
/** The recorder watches these from its start. */
const WATCHED = ['/Pod', '/Node', 'apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet', 'batch/Job'];

/** The watches of the kinds that recordings ask for as they go. A kind that may not be watched is asked for only once. */
export class KindWatches {
  /** By `group/Kind`. For each cluster-wide object of the kind, by UID, it has what shows that object to a recording. */
  readonly #kinds = new Map<string, Map<string, (recording: Recording) => void>>();

  /** With a namespace, it watches only that one. */
  constructor(
    private readonly api: Api,
    private readonly scopes: Scopes,
    private readonly stop: AbortController,
    private readonly namespace?: string,
  ) {}

  /** From now on, shows each recording the objects of this kind that are in its namespaces, or that it has asked for. */
  follow(recording: Recording, { apiVersion, kind, uid }: ObjectReference): void {
    const key = `${groupOf({ apiVersion })}/${kind}`;
    if (WATCHED.includes(key)) return;
    this.#kinds.get(key)?.get(uid)?.(recording);
    if (this.#kinds.has(key) || this.#kinds.size >= MOST_KINDS) return;
    this.#kinds.set(key, new Map());
    // Of Kubernetes' own kinds, and of other people's objects, a history needs only the owners.
    const metadataOnly = isPassive(recording.timeline.start) || isBuiltInGroup(groupOf({ apiVersion }));
    this.#watch(key, { apiVersion, kind }, metadataOnly).then(
      // Its CustomResourceDefinition may be created again.
      (isForbidden) => isForbidden || this.#kinds.delete(key),
      (error: unknown) => {
        if (error instanceof ApiError || error instanceof InputError) this.#kinds.delete(key);
        else this.stop.abort(error);
      },
    );
  }

  /** Ends when the kind is not served, and answers whether the watch was forbidden. */
  async #watch(key: string, type: Omit<ObjectReference, 'uid'>, metadataOnly: boolean): Promise<boolean> {
    const served = await findKind(this.api, type);
    if (!served) return false;
    const onChange = (seen: ServedObject, gone: boolean) => {
      const { namespace, uid = '' } = seen.metadata ?? {};
      const show = (recording?: Recording) => recording?.sawObject({ ...seen, ...type }, { gone, metadataOnly });
      if (namespace) {
        show(this.scopes.ofNamespace(namespace));
        return;
      }
      if (gone) this.#kinds.get(key)?.delete(uid);
      else this.#kinds.get(key)?.set(uid, show);
      for (const recording of this.scopes.all.keys()) if (recording.followed.has(uid)) show(recording);
    };
    // A watch from version 0 begins with the objects that are there.
    const watch = new Watch(this.api, served.collectionIn(this.namespace), '0', {
      isOptional: true,
      metadataOnly,
      onChange,
      onResumed: () => undefined,
      onExpired: () => Promise.resolve('0'),
    });
    await watch.run(this.stop.signal);
    return watch.isForbidden;
  }
}
