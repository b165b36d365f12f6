import { stripVTControlCharacters } from 'node:util';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import type { Bytes } from './bytes.js';
import { MAX_RECORD } from './limits.js';

export interface LineReader {
  /** Without its line end, colours and NUL bytes. */
  line(text: string, number: number): void;
  /** A line that is longer than a record may be comes in parts, and its last part goes to `line`. */
  part(text: string, number: number): void;
  /** The line that comes next had NUL bytes in it or before it. */
  nul(number: number): void;
}

/** V8 makes and collects strings of this size much faster than larger ones. */
const PIECE = 32 * 1024;

/** Text has no such control characters. NUL does not count, since real logs hold it. */
export function isBinary(head: Buffer): boolean {
  return !getBOMEncoding(head) && head.subarray(0, 512).filter((byte) => byte > 0 && byte < 7).length > 4;
}

/** If the bytes end with an error, the reader first gets all that came before it. */
export async function readLines(head: Buffer, bytes: Bytes, reader: LineReader): Promise<void> {
  const decoder = new TextDecoder(getBOMEncoding(head) ?? 'utf-8');
  let [pending, number, endedWithReturn] = ['', 1, false];

  function cleaned(text: string): string {
    if (text.includes('\0')) {
      reader.nul(number);
      return cleaned(text.replaceAll('\0', ''));
    }
    // Files joined with cat keep their byte-order marks.
    if (text.startsWith('\uFEFF')) return cleaned(text.slice(1));
    return text.includes('\x1b') ? stripVTControlCharacters(text) : text;
  }

  function read(piece: Buffer): void {
    let text = decoder.decode(piece, { stream: true });
    let from = endedWithReturn && text.startsWith('\n') ? 1 : 0;
    endedWithReturn = text.endsWith('\r');
    if (text.includes('\r')) text = text.replace(/\r+\n?/g, '\n');
    if (text.includes('\0')) text = text.replace(/\0+/g, '\0');
    for (let end; (end = text.indexOf('\n', from)) >= 0; from = end + 1) {
      reader.line(cleaned(pending + text.slice(from, end)), number);
      pending = '';
      number++;
    }
    pending += text.slice(from);
    if (pending.length > MAX_RECORD) {
      reader.part(cleaned(pending), number);
      pending = '';
    }
  }

  try {
    for await (const chunk of bytes)
      for (let at = 0; at < chunk.length; at += PIECE) read(chunk.subarray(at, at + PIECE));
  } finally {
    reader.line(cleaned(pending), number);
  }
}
