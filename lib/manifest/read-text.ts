import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf } from '../support/input-error.js';
import { inMib, MAX_BYTES } from './limits.js';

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

function checkSize(label: string, bytes: number): void {
  if (bytes > MAX_BYTES) throw new InputError(`${label}: larger than the limit of ${inMib(MAX_BYTES)}. Split it.`);
}

export function readText(path: string): string {
  return reading(path, () => {
    const descriptor = openSync(path, 'r');
    try {
      checkSize(path, fstatSync(descriptor).size);
      // In pieces, since a pipe such as <(helm template .) does not tell its size.
      const [chunks, buffer] = [[] as Buffer[], Buffer.allocUnsafe(1 << 16)];
      for (let total = 0, count; (count = readSync(descriptor, buffer)) > 0;) {
        checkSize(path, (total += count));
        chunks.push(Buffer.from(buffer.subarray(0, count)));
      }
      return legacyHookDecode(Buffer.concat(chunks));
    } finally {
      closeSync(descriptor);
    }
  });
}

export async function readStream(stream: AsyncIterable<Uint8Array>, label: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let total = 0;
  for await (const chunk of stream) {
    checkSize(label, (total += chunk.length));
    chunks.push(chunk);
  }
  return legacyHookDecode(Buffer.concat(chunks));
}
