import { MAX_DEPTH } from '../../../input/limits.js';
import type { Damage } from './json-splitter.js';
import { MAX_RECORD, MIB } from './limits.js';
import { shortPath } from './short-path.js';

const MESSAGES = {
  cut: 'an entry is cut short or damaged here, and was left out. If you have a whole copy of the file, give that',
  malformed:
    'an entry here lacks a field or has one of the wrong type, and was left out. Give the file as it was written',
  'too-large': `an entry here is larger than the limit of ${MAX_RECORD / MIB} MiB, and was left out`,
  'too-deep': `an entry here is nested deeper than the limit of ${MAX_DEPTH} levels, and was left out`,
  nul: 'there are NUL bytes here, as a crash or the rotation of a log leaves them. The text around them was read',
  'more-pages':
    'the export ends with a token for its next page, so more entries remain. Export it again without a limit on its size',
  'more-rows':
    'the query matched more entries than it returned. Logs Insights gives at most 10,000, so export several shorter times',
  unfinished: 'the query did not finish, so any entry may be missing. Export it again',
  'old-format':
    'this is the audit format of 2017 (Kubernetes 1.8 or older), which cannot be read. Give a log with stageTimestamp in its entries',
  'unknown-form':
    'this has audit entries in a form that cannot be read, such as a table, only some fields, or times in a local format. Export them as JSON, with all their fields',
} satisfies Record<Damage, string> & Record<string, string>;

export type Cause = keyof typeof MESSAGES;

/** What is wrong with one file: one sentence for each cause. It never quotes the file, which may hold secrets. */
export class FileProblems {
  readonly #found = new Map<Cause, { first: number; last: number; count: number }>();

  constructor(private readonly file: string) {}

  add(cause: Cause, line: number): void {
    const found = this.#found.get(cause);
    if (!found) this.#found.set(cause, { first: line, last: line, count: 1 });
    else if (line > found.last) Object.assign(found, { last: line, count: found.count + 1 });
  }

  sentences(only: (cause: Cause) => boolean): string[] {
    return [...this.#found]
      .filter(([cause]) => only(cause))
      .map(([cause, { first, last, count }]) => {
        const more = count > 1 ? ` This is true of ${count} lines, up to line ${last}.` : '';
        return `${shortPath(this.file)}:${first}: ${MESSAGES[cause]}.${more}`;
      });
  }
}
