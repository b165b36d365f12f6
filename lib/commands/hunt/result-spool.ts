import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Result } from '../../history/results.js';
import type { Verdict } from '../../model/verdict.js';

/** The results of a hunt so far. They wait on disk until the reports are written, so that memory stays flat. */
export class ResultSpool {
  readonly counts = new Map<Verdict, number>();
  readonly #path: string;

  constructor(folder: string) {
    this.#path = join(folder, 'results.partial.jsonl');
    writeFileSync(this.#path, '');
  }

  get total(): number {
    return [...this.counts.values()].reduce((sum, count) => sum + count, 0);
  }

  add(result: Result): void {
    appendFileSync(this.#path, `${JSON.stringify(result)}\n`);
    this.counts.set(result.verdict, (this.counts.get(result.verdict) ?? 0) + 1);
  }

  /** In the order of their numbers. */
  close(): Result[] {
    const lines = readFileSync(this.#path, 'utf8').split('\n').slice(0, -1);
    rmSync(this.#path);
    const order = new Intl.Collator('en', { numeric: true });
    return lines.map((line) => JSON.parse(line) as Result).sort((a, b) => order.compare(a.id, b.id));
  }
}
