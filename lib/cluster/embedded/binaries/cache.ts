import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import path from 'node:path';
import { InputError, messageOf } from '../../../support/input-error.js';
import { titleOf, type Bundle, type Task } from './programs.js';
import { isIntact, sealFolder } from './seal.js';
import { DAY_MS } from '../../../support/duration.js';

export function cacheFolder(): string {
  const { EVICTEST_CACHE, XDG_CACHE_HOME } = process.env;
  if (EVICTEST_CACHE) return path.resolve(EVICTEST_CACHE);
  return XDG_CACHE_HOME ? path.resolve(XDG_CACHE_HOME, 'evictest') : path.join(homedir(), '.cache', 'evictest');
}

function shelfFolder(): string {
  return path.join(cacheFolder(), 'binaries', `${process.platform}-${process.arch}`);
}

/** The versions of Kubernetes that the cache has. */
export async function cachedVersions(): Promise<string[]> {
  const names = await readdir(shelfFolder()).catch(() => []);
  return names.flatMap((name) => /^kubernetes-(.+)/.exec(name)?.[1] ?? []);
}

/** Puts a bundle's programs into `into`. `scratch` is on the same file system, and is removed afterwards. */
export type Install = (folders: { into: string; scratch: string }) => Promise<void>;

const PARTIAL = /^partial-(\d+)@(.*)-\w{6}$/;

/** The cache's folder for a bundle, installed first if it is missing or damaged. */
export async function cached(bundle: Bundle, task: Task, install: Install): Promise<string> {
  const shelf = shelfFolder();
  const folder = path.join(shelf, bundle.project === 'etcd' ? 'etcd' : `kubernetes-${bundle.version}`);
  // Litter that cannot be removed is no reason to stop a run.
  await sweep(shelf).catch(() => undefined);
  if (await isIntact(folder, bundle.programs)) return folder;
  if (existsSync(folder)) task.onProgress(`The cached ${titleOf(bundle)} in ${folder} is damaged; fetching it again`);

  let scratch: string | undefined;
  try {
    await mkdir(shelf, { recursive: true });
    scratch = await mkdtemp(path.join(shelf, `partial-${process.pid}@${hostname()}-`));
    const into = path.join(scratch, 'programs');
    await mkdir(into);
    await install({ into, scratch });
    await sealFolder(into, bundle.programs);
    await publish(into, folder, bundle);
    return folder;
  } catch (error) {
    task.signal.throwIfAborted();
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new InputError(
      `Cannot write ${titleOf(bundle)} to the cache: ${messageOf(error)}. ` +
        'Set EVICTEST_CACHE to a folder that you can write to, with 1 GB free.',
    );
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}

// Renaming onto a folder that has files fails, so of two runs the first wins and the second uses its copy.
async function publish(fresh: string, folder: string, bundle: Bundle): Promise<void> {
  try {
    await rename(fresh, folder);
  } catch {
    if (await isIntact(folder, bundle.programs)) return;
    await rename(folder, `${fresh}-damaged`).catch(() => undefined);
    await rename(fresh, folder).catch(async (error: unknown) => {
      if (!(await isIntact(folder, bundle.programs))) throw error;
    });
  }
}

/** Removes what killed runs left. A process on another machine that shares the cache cannot be asked, so it gets a day. */
async function sweep(shelf: string): Promise<void> {
  for (const name of await readdir(shelf)) {
    const [, pid, host] = PARTIAL.exec(name) ?? [];
    if (!pid) continue;
    const folder = path.join(shelf, name);
    const ownerGone = host === hostname() && !existsSync(`/proc/${pid}`);
    if (ownerGone || Date.now() - (await stat(folder)).mtimeMs > DAY_MS) {
      await rm(folder, { recursive: true, force: true });
    }
  }
}
