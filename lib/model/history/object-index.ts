import type { ObjectEntry } from './object-entries.js';

/** The objects of any kind that a history shows. */
export class ObjectIndex {
  /** Each version of an object, by its UID. */
  readonly #versions = new Map<string, ObjectEntry[]>();
  readonly #namesakes = new Map<string, ObjectEntry[][]>();
  readonly #uids = new Map<string, string>();

  saw(entry: ObjectEntry): void {
    const versions = this.#versions.get(entry.uid) ?? [];
    const last = versions.at(-1);
    const { fields = last?.fields, digests = last?.digests, differences = last?.differences } = entry;
    versions.push({ ...entry, fields, digests, differences });
    this.#versions.set(entry.uid, versions);
    if (last) return;
    this.#uids.set(`${entry.namespace ?? ''}/${entry.kind}/${entry.name}`, entry.uid);
    this.#namesakes.set(`${entry.group}/${entry.kind}/${entry.name}`, [...this.named(entry, entry.name), versions]);
  }

  /** The versions of each object that has had this kind and name, in any namespace. */
  named({ group, kind }: Pick<ObjectEntry, 'group' | 'kind'>, name: string): readonly ObjectEntry[][] {
    return this.#namesakes.get(`${group}/${kind}/${name}`) ?? [];
  }

  /** What an object was at a time, or else at the end. Nothing, if it had not been seen by then. */
  at(uid: string, at = Infinity): ObjectEntry | undefined {
    return this.#versions.get(uid)?.findLast((version) => version.at <= at);
  }

  /** The UID of the latest object that is called `Kind/name`. */
  uidOf(object: string, namespace = ''): string | undefined {
    return this.#uids.get(`${namespace}/${object}`);
  }
}
