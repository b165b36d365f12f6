import type { V1ObjectMeta } from '@kubernetes/client-node';
import { createHmac, randomBytes } from 'node:crypto';
import { type JsonObject, valueAt } from '../../input/json.js';
import { groupOf, isKubernetesOwn } from '../../input/kinds.js';
import { fits, shownPartOf, wantedFieldsOf } from '../../input/matching.js';
import type { ObjectEntry } from '../../model/history/object-entries.js';

/** Any object as the server has it. */
export interface ServedObject {
  apiVersion?: string;
  kind?: string;
  metadata?: Pick<
    V1ObjectMeta,
    'name' | 'namespace' | 'uid' | 'generation' | 'resourceVersion' | 'ownerReferences' | 'deletionTimestamp'
  >;
}

/** How an object was seen. */
export interface Observation {
  gone?: boolean;
  /** Only its metadata was read, or is wanted. */
  metadataOnly?: boolean;
  /** It comes from a watch of workloads or of disruption budgets. */
  isWorkload?: boolean;
  /** A field that a step names, such as `status.ready`. It is recorded from now on. */
  field?: string;
}

/** What an expectation asks of the objects of one kind and name. */
export interface Asked extends Pick<ObjectEntry, 'group' | 'kind' | 'name'> {
  matching?: JsonObject;
}

/** It is never stored, so that nobody can try passwords against a digest. */
const DIGEST_KEY = randomBytes(32);

export function digestOf(value: unknown): string {
  return createHmac('sha256', DIGEST_KEY).update(JSON.stringify(value)).digest('hex').slice(0, 16);
}

/** Makes the `object` entries of one history: one whenever an object has changed. */
export class ObjectLog {
  /** By UID. The texts are the parts of its last entries. */
  readonly #last = new Map<string, { version: number; paths: Set<string>; identity?: string; content?: string }>();
  /** By their ids. */
  readonly asked = new Map<string, Asked>();

  entryFor(object: ServedObject, { gone, metadataOnly, field }: Observation): Omit<ObjectEntry, 'at'> | undefined {
    const { apiVersion = '', kind = '', metadata = {}, ...body } = object;
    const { uid, namespace, name = '', ownerReferences, resourceVersion, deletionTimestamp } = metadata;
    if (!uid) return undefined;
    const last = this.#last.get(uid) ?? { version: 0, paths: new Set<string>() };
    this.#last.set(uid, last);
    if (field) last.paths.add(field);
    // The answer to a request and the watch are not ordered with each other.
    if (Number(resourceVersion) < last.version) return undefined;
    last.version = gone ? Infinity : Number(resourceVersion);

    const group = groupOf({ apiVersion });
    const identity = {
      uid,
      group,
      kind,
      namespace,
      name,
      owners: ownerReferences?.map(({ uid, kind, name, controller }) => {
        return { uid, kind, name, controller: controller === true || undefined };
      }),
      deleting: deletionTimestamp ? (true as const) : undefined,
      gone: gone === true || undefined,
    };
    const asked = [...this.asked].flatMap(([id, { matching, ...about }]) =>
      matching && about.group === group && about.kind === kind && about.name === name
        ? { id, wanted: wantedFieldsOf(matching) }
        : [],
    );
    const omitsZero = isKubernetesOwn({ apiVersion, kind });
    const differences = asked.map(({ id, wanted }) => {
      const differing = wanted.filter(({ path, value }) => !fits(valueAt(object, path), value, omitsZero));
      return [id, differing.map((one) => one.name)] as const;
    });
    const fields = [
      ...[...last.paths].map((path) => [path, valueAt(body, path.split('.'))] as const),
      ...asked
        .flatMap(({ wanted }) => wanted)
        .map(({ name, path, value }) => [name, shownPartOf(valueAt(object, path), value)] as const),
    ];
    const isSecret = group === '' && kind === 'Secret';
    const content = !metadataOnly && {
      ...(!isSecret && {
        fields: fields.length > 0 ? Object.fromEntries(fields) : undefined,
        digests: Object.fromEntries(Object.entries(body).map(([part, value]) => [part, digestOf(value)])),
      }),
      ...(asked.length > 0 && { differences: Object.fromEntries(differences) }),
    };
    const texts = { identity: JSON.stringify(identity), content: content ? JSON.stringify(content) : last.content };
    const isEdited = texts.content !== last.content;
    if (!isEdited && texts.identity === last.identity) return undefined;
    Object.assign(last, texts);
    return { type: 'object', ...identity, ...(isEdited && content) };
  }
}
