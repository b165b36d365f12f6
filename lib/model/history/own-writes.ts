import type { AckEntry, ActionEntry } from './entry.js';
import type { Span } from './span.js';

interface Write {
  action: ActionEntry;
  ackedAt?: number;
}

/**
 * The harness's writes that the watch has yet to show. They are matched by content, oldest first, and not by
 * resourceVersion, so that a write whose reply was lost is still recognised as ours.
 */
export class OwnWrites {
  readonly #byId = new Map<number, Write>();
  readonly #bySubject = new Map<string, Write[]>();

  /** `travelMs` is the least time from sending a write to seeing anything that it caused. */
  constructor(private readonly travelMs = 0) {}

  sent(subject: string, action: ActionEntry): void {
    const write = { action };
    this.#byId.set(action.id, write);
    this.#bySubject.set(subject, [...(this.#bySubject.get(subject) ?? []), write]);
  }

  answered({ id, at, refused }: AckEntry): void {
    const write = this.#byId.get(id);
    if (!write) return;
    if (refused) this.#byId.delete(id);
    else write.ackedAt = at;
  }

  /** If a change seen at `seenAt` was ours, when it happened. */
  claim(subject: string, seenAt: number, explains: (action: ActionEntry) => boolean): Span | undefined {
    const waiting = this.#bySubject.get(subject);
    if (!waiting) return undefined;
    const matches = waiting.filter(({ action }) => this.#byId.has(action.id) && explains(action));
    const [first] = matches;
    if (!first) return undefined;
    // Tries that got no answer are repeats of the one that did, and any of them may be the one that landed.
    const answered = matches.find((write) => write.ackedAt !== undefined);
    for (const { action } of answered ? matches.slice(0, matches.indexOf(answered) + 1) : matches) {
      this.#byId.delete(action.id);
    }
    const left = waiting.filter(({ action }) => this.#byId.has(action.id));
    if (left.length > 0) this.#bySubject.set(subject, left);
    else this.#bySubject.delete(subject);
    const to = Math.min(seenAt, answered?.ackedAt ?? Infinity);
    return { from: Math.max(first.action.at, Math.min(to, first.action.at + this.travelMs)), to };
  }
}
