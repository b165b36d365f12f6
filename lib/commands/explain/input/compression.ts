import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { execa } from 'execa';
import { BrokenArchive, type Bytes } from './bytes.js';
import { MIB } from './limits.js';

const MAGIC = { gzip: '1f8b08', xz: 'fd377a585a00', zstd: '28b52ffd', zip: '504b0304' };

export type Compression = keyof typeof MAGIC;

export function compressionOf(head: Buffer): Compression | undefined {
  const start = head.toString('hex', 0, 8);
  return (Object.keys(MAGIC) as Compression[]).find((name) => start.startsWith(MAGIC[name]));
}

/** Gives all that can be unpacked, and then throws a `BrokenArchive` if that is not the whole. */
export async function* decompress(compression: Compression, bytes: Bytes, file: string): AsyncGenerator<Buffer> {
  if (compression === 'zip') throw new BrokenArchive(file, 'a zip archive cannot be read as a stream. Unpack it first');
  let inputError: Error | undefined;
  // An error that reached the decompressor would make it drop what it holds.
  async function* input() {
    try {
      yield* bytes;
    } catch (error) {
      inputError = error as Error;
    }
  }
  try {
    yield* compression === 'gzip' ? gunzip(input(), file) : throughProgram(compression, input(), file);
  } catch (error) {
    throw inputError ?? error;
  }
  if (inputError) throw inputError;
}

async function* gunzip(bytes: Bytes, file: string): AsyncGenerator<Buffer> {
  const output = pipeline(bytes, createGunzip({ chunkSize: MIB / 4 }), () => undefined);
  try {
    yield* output as Bytes;
  } catch {
    const rest = output.read() as Buffer | null;
    if (rest) yield rest;
    throw new BrokenArchive(file);
  }
}

/** Node.js has gzip only. */
async function* throughProgram(program: 'xz' | 'zstd', bytes: Bytes, file: string): AsyncGenerator<Buffer> {
  const child = execa(program, ['-dc'], {
    input: Readable.from(bytes),
    buffer: false,
    reject: false,
    stderr: 'ignore',
  });
  try {
    yield* child.stdout as Bytes;
  } catch {
    // The result says why.
  } finally {
    if (!child.stdout.readableEnded) child.kill();
  }
  const { failed, code } = await child;
  if (code === 'ENOENT')
    throw new BrokenArchive(
      file,
      `the program ${program} is needed to unpack it. Install it, or unpack the file first`,
    );
  if (failed) throw new BrokenArchive(file);
}
