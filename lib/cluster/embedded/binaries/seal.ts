import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { access, constants, readFile, rename, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';

/** For each program, its checksum, and how the file stood when that was last confirmed. */
type Seal = Record<string, { sha256: string; stamp: string } | undefined>;

const SEAL_FILE = 'checksums.json';

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file, { highWaterMark: 1 << 20 }), hash);
  return hash.digest('hex');
}

// A writer can put back the size and the mtime, but not the ctime.
async function stampOf(file: string): Promise<string> {
  const { size, mtimeNs, ctimeNs } = await stat(file, { bigint: true });
  return [size, mtimeNs, ctimeNs].join(' ');
}

async function save(folder: string, seal: Seal): Promise<void> {
  const draft = path.join(folder, `${SEAL_FILE}.${randomUUID()}`);
  await writeFile(draft, JSON.stringify(seal, null, 2));
  await rename(draft, path.join(folder, SEAL_FILE));
}

export async function sealFolder(folder: string, programs: readonly string[]): Promise<void> {
  const seal: Seal = {};
  for (const program of programs) {
    const file = path.join(folder, program);
    seal[program] = { stamp: await stampOf(file), sha256: await sha256Of(file) };
  }
  await save(folder, seal);
}

/** Whether the programs are as they were sealed. Only a file that has been touched since is read. */
export async function isIntact(folder: string, programs: readonly string[]): Promise<boolean> {
  try {
    const seal = JSON.parse(await readFile(path.join(folder, SEAL_FILE), 'utf8')) as Seal;
    let restamped = false;
    for (const program of programs) {
      const file = path.join(folder, program);
      const [sealed, stamp] = [seal[program], await stampOf(file)];
      await access(file, constants.X_OK);
      if (sealed?.stamp === stamp) continue;
      if (sealed?.sha256 !== (await sha256Of(file))) return false;
      sealed.stamp = stamp;
      restamped = true;
    }
    // A read-only cache is still good; it is only hashed again next time.
    if (restamped) await save(folder, seal).catch(() => undefined);
    return true;
  } catch {
    return false;
  }
}
