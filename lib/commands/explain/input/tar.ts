import { setImmediate } from 'node:timers/promises';
import { extract } from 'tar-stream';
import { BrokenArchive, type Bytes, leftOpen } from './bytes.js';

const BLOCK = 512;

export function isTar(head: Buffer): boolean {
  return head.toString('latin1', 257, 262) === 'ustar' && head.subarray(0, 257).includes(0);
}

/** Each file in turn. If the archive is cut or damaged, a `BrokenArchive` follows all that comes before the damage. */
export async function* filesInTar(archive: Bytes, file: string): AsyncGenerator<{ name: string; bytes: Bytes }> {
  const [input, tar] = [archive[Symbol.asyncIterator](), extract()];
  let [fed, needed] = [0, Infinity];

  // When tar-stream fails, it drops what it has not handed over yet. So it gets more only when it has nothing left.
  async function feedUntil<T>(promise: Promise<IteratorResult<T>>): Promise<T | undefined> {
    const result = promise.catch(() => Promise.reject(new BrokenArchive(file)));
    for (;;) {
      const next = await Promise.race([result, setImmediate()]);
      if (next) return next.done ? undefined : next.value;
      const chunk = await input.next();
      if (chunk.done) {
        if (fed < needed) throw new BrokenArchive(file);
        return undefined;
      }
      fed += chunk.value.length;
      tar.write(chunk.value);
    }
  }

  async function* contentOf(entry: AsyncIterable<unknown>): AsyncGenerator<Buffer> {
    const chunks = entry[Symbol.asyncIterator]();
    for (let chunk; (chunk = await feedUntil(chunks.next()));) yield chunk as Buffer;
  }

  const entries = tar[Symbol.asyncIterator]();
  for (let entry; (entry = await feedUntil(entries.next()));) {
    const { name, type, size } = entry.header;
    // Its header, its content, and the two empty blocks that end an archive.
    needed = entry.offset + (Math.ceil(size / BLOCK) + 3) * BLOCK;
    const content = contentOf(entry);
    if (type === 'file') yield { name: name.replace(/^\.\//, ''), bytes: leftOpen(content) };
    while (!(await content.next()).done);
  }
}
