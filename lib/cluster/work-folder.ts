import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Whose a temporary folder is, so that `cleanup` can tell a dead run's from a live one's. */
export interface Owner {
  pid: number;
  host: string;
  /** Written before the cluster is created. */
  kindCluster?: string;
  /** The container engine that holds that cluster. */
  engine?: string;
  /** The user asked for it with --keep. */
  kept?: boolean;
}

const OWNER_FILE = 'owner.json';

/** A private temporary folder: it holds keys and a kubeconfig. */
export class WorkFolder {
  private constructor(
    readonly path: string,
    readonly owner: Owner,
  ) {}

  static async create(run: string, kind?: Pick<Owner, 'kindCluster' | 'engine'>): Promise<WorkFolder> {
    const folder = new WorkFolder(join(tmpdir(), `evictest-${run}`), {
      pid: process.pid,
      host: hostname(),
      ...kind,
    });
    await mkdir(folder.path, { mode: 0o700 });
    await folder.write(OWNER_FILE, JSON.stringify(folder.owner));
    return folder;
  }

  /** The folders of this user's runs that ended without removing them. */
  static async abandoned(): Promise<WorkFolder[]> {
    const names = (await readdir(tmpdir())).filter((name) => /^evictest-[0-9a-f]{8}$/.test(name));
    const folders = await Promise.all(
      names.map(async (name) => {
        const path = join(tmpdir(), name);
        const owner = await readFile(join(path, OWNER_FILE), 'utf8')
          .then((text) => JSON.parse(text) as Owner)
          .catch(() => undefined);
        return owner?.host === hostname() && !isRunning(owner.pid) ? [new WorkFolder(path, owner)] : [];
      }),
    );
    return folders.flat();
  }

  async write(name: string, content: string): Promise<string> {
    const path = join(this.path, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content, { mode: 0o600 });
    return path;
  }

  async keep(): Promise<void> {
    await this.write(OWNER_FILE, JSON.stringify({ ...this.owner, kept: true }));
  }

  remove(): Promise<void> {
    return rm(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
