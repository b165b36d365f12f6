import { createWriteStream, mkdirSync, type WriteStream } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { now } from '../../support/clock.js';
import { LONGEST_MASKED, masked } from '../../support/masking.js';

const MOST_LINES_KEPT = 20_000;
const LONGEST_LINE_KEPT = 2000;
/** The file has this much of the start of the output, and as much of its end. */
const FILE_END_BYTES = 4 * 2 ** 20;
/** The same for one line. */
const LINE_END_LENGTH = 32 * 1024;
/** A service account's token, also one that the operator got by itself, and whatever follows "Bearer". */
const TOKENS = /\beyJ[\w-]{8,}(\.[\w-]*){0,2}|(?<=\bBearer )[\w.~+/=-]{16,}/g;

const cleaned = (printed: string) => masked(stripVTControlCharacters(printed)).replaceAll(TOKENS, '[token]');

/** What an operator prints, with its secrets masked: the start and the end in a file, and the latest lines in memory. */
export class OperatorLog {
  /** Told of each line. */
  readonly listeners = new Set<(line: string) => void>();
  readonly #output: WriteStream;
  #recent: { at: number; line: string }[] = [];
  #written = 0;
  /** What came after the start. It is written when the log is closed. */
  readonly #end = { blocks: [] as Buffer[], bytes: 0, leftOut: 0 };

  /** `file` counts from the run's folder. */
  constructor(
    folder: string,
    readonly file: string,
    onError: (error: Error) => void,
  ) {
    const path = join(folder, file);
    mkdirSync(dirname(path), { recursive: true });
    this.#output = createWriteStream(path, { flags: 'wx' }).on('error', onError);
  }

  /** Reads one pipe of the operator until it closes. */
  follow(pipe: Readable): void {
    let [start, rest] = [undefined as string | undefined, ''];
    // A secret that the cut goes through is not recognised, so the text beside the cut is dropped too.
    const endLine = (last: string) => {
      const line = cleaned(rest + last);
      this.#store(start === undefined ? line : `${start} … ${line.slice(LONGEST_MASKED)}`);
      [start, rest] = [undefined, ''];
    };
    pipe.setEncoding('utf8').on('data', (chunk: string) => {
      const [first = '', ...lines] = chunk.split(/\r*\n/);
      const unfinished = lines.pop();
      if (unfinished !== undefined) endLine(first);
      if (lines.length > 0) this.add(lines.join('\n'));
      rest += unfinished ?? first;
      if (rest.length <= 2 * LINE_END_LENGTH) return;
      start ??= cleaned(rest.slice(0, LINE_END_LENGTH)).slice(0, -LONGEST_MASKED);
      rest = rest.slice(-LINE_END_LENGTH);
    });
    pipe.on('error', () => undefined).once('close', () => rest && endLine(''));
  }

  /** Adds whole lines. */
  add(lines: string): void {
    this.#store(cleaned(lines));
  }

  linesSince(clockMs: number, untilClockMs = Infinity): string[] {
    return this.#recent.filter(({ at }) => at >= clockMs && at < untilClockMs).map(({ line }) => line);
  }

  close(): Promise<void> {
    const { blocks, leftOut } = this.#end;
    if (leftOut > 0) this.#write(Buffer.from(`evictest: ${leftOut} bytes of this log are left out here.\n`));
    for (const block of blocks.splice(0)) this.#write(block);
    return new Promise((resolve) => this.#output.end(resolve));
  }

  #store(lines: string): void {
    const [at, block] = [now(), Buffer.from(`${lines}\n`)];
    // A slice of a long line would keep the whole line in memory, so it is copied.
    for (const line of lines.split('\n').slice(-MOST_LINES_KEPT)) {
      const kept = line.length > LONGEST_LINE_KEPT ? startOf(line) : line;
      this.#recent.push({ at, line: kept });
      for (const listener of this.listeners) listener(kept);
    }
    if (this.#recent.length > 2 * MOST_LINES_KEPT) this.#recent = this.#recent.slice(-MOST_LINES_KEPT);

    if (this.#written < FILE_END_BYTES) this.#write(block);
    else this.#keepForTheEnd(block);
  }

  #keepForTheEnd(block: Buffer): void {
    const end = this.#end;
    end.blocks.push(block);
    end.bytes += block.length;
    while (end.bytes > FILE_END_BYTES) {
      const length = end.blocks.shift()?.length ?? 0;
      [end.bytes, end.leftOut] = [end.bytes - length, end.leftOut + length];
    }
  }

  #write(block: Buffer): void {
    this.#written += block.length;
    if (this.#output.writable) this.#output.write(block);
  }
}

function startOf(line: string): string {
  return Buffer.from(line.slice(0, LONGEST_LINE_KEPT)).toString();
}
