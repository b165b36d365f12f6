import { createReadStream, readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { reading } from '../../../input/read-text.js';
import { InputError, messageOf } from '../../../support/input-error.js';
import { BrokenArchive, type Bytes, peek } from './bytes.js';
import { compressionOf, decompress } from './compression.js';
import { FREE_EXPANSION, MAX_EXPANSION, MAX_FILE, MAX_LAYERS, MIB } from './limits.js';
import { filesInTar, isTar } from './tar.js';

export interface FileVisitor {
  /** A file that is no archive. Its bytes throw a `BrokenArchive` if an archive around it ends too soon. */
  read(file: string, head: Buffer, bytes: Bytes): Promise<void>;
  /** A file or a folder that could not be read, or not to its end. */
  unreadable(file: string, problem: string): void;
}

const STANDARD_INPUT = 'standard input';

const HEAD = 512;

/** Visits each file in these files and folders once, through every archive. `-` is standard input. */
export async function visitFiles(paths: readonly string[], visitor: FileVisitor, signal?: AbortSignal): Promise<void> {
  const seen = new Set<string>();
  const statsOf = (path: string) => reading(path, () => statSync(path));

  function orReported<T>(path: string, read: () => T): T | undefined {
    try {
      return reading(path, read);
    } catch (error) {
      visitor.unreadable(path, messageOf(error));
      return undefined;
    }
  }

  async function visit(path: string, stats: Stats): Promise<void> {
    const identity = stats.ino ? `${stats.dev}:${stats.ino}` : path;
    if (seen.has(identity)) return;
    seen.add(identity);
    if (!stats.isDirectory()) {
      if (stats.size > MAX_FILE) throw tooLarge(path);
      return unpack(path, createReadStream(path, { highWaterMark: MIB / 4 }), visitor, signal);
    }
    for (const name of orReported(path, () => readdirSync(path).sort()) ?? []) {
      const inner = join(path, name);
      const found = orReported(inner, () => statSync(inner, { throwIfNoEntry: false }));
      if (found?.isFile() || found?.isDirectory()) await visit(inner, found);
    }
  }

  // A mistyped path is refused before the first file is read.
  const all = paths.map((path) => ({ path, stats: path === '-' ? undefined : statsOf(path) }));
  const device = all.find(({ stats }) => stats?.isCharacterDevice() || stats?.isBlockDevice());
  if (device) throw new InputError(`${device.path}: this is a device. Name a file or a folder.`);
  for (const { path, stats } of all)
    await (stats ? visit(path, stats) : unpack(STANDARD_INPUT, process.stdin, visitor, signal));
}

function tooLarge(file: string): InputError {
  const limit = `${MAX_FILE / 1024 / MIB} GiB`;
  return new InputError(`${file}: larger than the limit of ${limit}. Give only the hours around the incident.`);
}

async function unpack(
  path: string,
  stream: Bytes & { destroy(): unknown },
  visitor: FileVisitor,
  signal?: AbortSignal,
): Promise<void> {
  let [packed, unpacked] = [0, 0];

  async function* fromDisk(): Bytes {
    try {
      for await (const chunk of stream) {
        packed += chunk.length;
        yield chunk;
      }
    } catch (error) {
      throw new BrokenArchive(path, `it could not be read (${messageOf(error)}). Check its owner and mode`);
    }
  }

  async function* limited(bytes: Bytes): Bytes {
    for await (const chunk of bytes) {
      signal?.throwIfAborted();
      unpacked += chunk.length;
      if (unpacked > MAX_FILE) throw tooLarge(path);
      if (unpacked > Math.max(FREE_EXPANSION, packed * MAX_EXPANSION)) {
        const cause = `it unpacks to more than the limit of ${MAX_EXPANSION} times its size`;
        throw new InputError(`${path}: ${cause}. If you trust it, unpack it first.`);
      }
      yield chunk;
    }
  }

  async function open(file: string, bytes: Bytes, layers: number): Promise<void> {
    const { head, whole } = await peek(bytes, HEAD);
    const compression = compressionOf(head);
    if (!compression && !isTar(head)) return visitor.read(file, head, whole);
    if (layers === MAX_LAYERS) {
      const cause = `archives are nested deeper than the limit of ${MAX_LAYERS} layers`;
      throw new InputError(`${file}: ${cause}. Unpack the outer ones first.`);
    }
    if (compression) return open(file, limited(decompress(compression, whole, file)), layers + 1);
    for await (const member of filesInTar(whole, file))
      await openOrReport(`${file}/${member.name}`, member.bytes, layers + 1);
  }

  async function openOrReport(file: string, bytes: Bytes, layers: number): Promise<void> {
    try {
      await open(file, bytes, layers);
    } catch (error) {
      if (!(error instanceof BrokenArchive) || error.file !== file) throw error;
      visitor.unreadable(file, `${file}: ${error.message}.`);
    }
  }

  try {
    await openOrReport(path, limited(fromDisk()), 0);
  } finally {
    stream.destroy();
  }
}
