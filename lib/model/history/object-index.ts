import type { ObjectEntry } from './object-entries.js';

/** The objects of any kind that a history shows. */
export class ObjectIndex {
  /** Each version of an object, by its UID. */
  readonly #versions = new Map<string, ObjectEntry[]>();
  readonly #uids = new Map<string, string>();

  saw(entry: ObjectEntry): void {
    const versions = this.#versions.get(entry.uid) ?? [];
    const last = versions.at(-1);
    versions.push({ ...entry, fields: entry.fields ?? last?.fields, digests: entry.digests ?? last?.digests });
    this.#versions.set(entry.uid, versions);
    if (!last) this.#uids.set(`${entry.namespace ?? ''}/${entry.kind}/${entry.name}`, entry.uid);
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
