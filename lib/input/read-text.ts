import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf } from '../support/input-error.js';
import { Budget } from './limits.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder. Check the path',
  EACCES: 'permission to read it was denied. Check its owner and mode',
  EISDIR: 'this is a folder. Name a file',
};

/** Runs `read`, and puts a failure of the file system in the user's terms. */
export function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path}: ${CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}.`);
  }
}

function checkSize(label: string, bytes: number, budget: Budget): void {
  if (bytes > budget.bytes) throw new InputError(`${label}: ${budget.exceeded('bytes')}.`);
}

export function readText(path: string, budget = new Budget()): string {
  return reading(path, () => {
    const descriptor = openSync(path, 'r');
    try {
      const stats = fstatSync(descriptor);
      checkSize(path, stats.size, budget);
      // A pipe such as <(helm template .) does not tell its size. The part of a buffer that is not used costs nothing.
      const buffer = Buffer.allocUnsafe(stats.isFile() ? stats.size : budget.bytes + 1);
      let total = 0;
      for (let count; (count = readSync(descriptor, buffer, total, buffer.length - total, null)) > 0;) total += count;
      checkSize(path, total, budget);
      budget.bytes -= total;
      return legacyHookDecode(buffer.subarray(0, total));
    } finally {
      closeSync(descriptor);
    }
  });
}

export async function readStream(stream: AsyncIterable<Uint8Array>, label: string): Promise<string> {
  const [budget, chunks] = [new Budget(), [] as Uint8Array[]];
  let total = 0;
  for await (const chunk of stream) {
    checkSize(label, (total += chunk.length), budget);
    chunks.push(chunk);
  }
  return legacyHookDecode(Buffer.concat(chunks));
}
