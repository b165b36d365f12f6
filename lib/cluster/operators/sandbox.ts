import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readdir, realpath, symlink } from 'node:fs/promises';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../support/input-error.js';

const NAMESPACES = ['--map-root-user', '--net', '--mount'];
const BRIDGE = fileURLToPath(new URL('sandbox-bridge.js', import.meta.url));
/** Where the machine's own root folder is, inside a sandbox. */
const HOST = '/.host';
const PROBE =
  'ip link set lo up; mount --rbind /dev /dev; unshare --root=/ true; command -v nsenter; command -v unshare';
const SET_UP = `
root=$1 node=$2 bridge=$3 port=$4
shift 4
ip link set lo up
mount --rbind / "$root${HOST}"
for folder; do mount --rbind "$folder" "$root$folder"; done
exec "$node" "$bridge" "$port"`;

const toolsEnv = () => ({ PATH: `${process.env.PATH ?? '/usr/bin:/bin'}:/usr/sbin:/sbin` });
let probed: { whyNot?: string; nsenter: string; unshare: string } | undefined;

function probe(): NonNullable<typeof probed> {
  if (probed) return probed;
  const { error, status, stdout, stderr } = spawnSync('unshare', [...NAMESPACES, '/bin/sh', '-ec', PROBE], {
    env: toolsEnv(),
    encoding: 'utf8',
  });
  const [nsenter = '', unshare = ''] = error ? [] : stdout.split('\n');
  const cause = error ? 'it has no "unshare"' : stderr.trim().split('\n')[0] || 'it has no "nsenter"';
  return (probed = { nsenter, unshare, ...(status !== 0 && { whyNot: cause }) });
}

/** Why this system cannot give a program a network and mounts of its own, if it cannot. */
export function whyNoSandbox(): string | undefined {
  return probe().whyNot;
}

/**
 * Linux namespaces for one operator. Their network has only a loopback address. Their root folder has the operator's
 * own files, and the machine's files wherever those leave room. It is no defence against a hostile program.
 */
export class Sandbox {
  readonly #asked = new Map<number, (socket?: Socket) => void>();
  #requests = 0;

  private constructor(
    private readonly bridge: ChildProcess,
    private readonly root: string,
    private readonly folder: string,
    /** It listens inside. */
    readonly server: Server,
  ) {
    bridge.on('message', ({ id }: { id: number }, socket?: Socket) => this.#asked.get(id)?.(socket));
    bridge.on('error', () => undefined).once('exit', () => this.#asked.forEach((answer) => answer()));
  }

  /** `root` has the operator's own files already. It will be started in `folder`. */
  static async start(root: string, workFolder: string, port: number): Promise<Sandbox> {
    const folder = await realpath(workFolder);
    const mounts = await fillFromHost(root, '/', folder);
    await mkdir(join(root, HOST));
    const args = [root, process.execPath, BRIDGE, String(port), ...mounts];
    const bridge = spawn('unshare', [...NAMESPACES, '/bin/sh', '-ec', SET_UP, 'sh', ...args], {
      env: toolsEnv(),
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    const complaint = bridge.stderr ? text(bridge.stderr) : Promise.resolve('');
    const [, server] = (await Promise.race([once(bridge, 'message'), complaint.then(() => [])])) as [unknown?, Server?];
    if (server) return new Sandbox(bridge, root, folder, server);
    throw new InputError(
      `Cannot give an operator a network of its own: ${(await complaint).trim()}\nTo run it on this machine's network, add "isolate: false" to it in the settings.`,
    );
  }

  /** The command that runs these words inside. */
  around(words: readonly string[]): { program: string; args: string[] } {
    const { nsenter, unshare } = probe();
    const entering = [`--target=${String(this.bridge.pid)}`, '--user', '--net', '--mount', '--preserve-credentials'];
    return { program: nsenter, args: [...entering, unshare, `--root=${this.root}`, `--wd=${this.folder}`, ...words] };
  }

  /** To a port inside. */
  async connect(port: number): Promise<Socket> {
    const id = (this.#requests += 1);
    const socket = await new Promise<Socket | undefined>((resolve) => {
      this.#asked.set(id, resolve);
      this.bridge.send({ id, port }, (error) => error && resolve(undefined));
    });
    this.#asked.delete(id);
    if (!socket) throw new Error(`nothing listens on port ${port}`);
    return socket;
  }

  close(): void {
    this.server.close();
    this.bridge.kill('SIGKILL');
  }
}

/**
 * Adds what the machine has in a folder, and `root` lacks. Answers with the folders to mount. A mount costs a process,
 * and /tmp may have thousands of entries, so all but the top folders and the way to `kept` are links.
 */
async function fillFromHost(root: string, folder: string, kept: string): Promise<string[]> {
  const own = await readdir(join(root, folder), { withFileTypes: true });
  const mounts: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    if (path === HOST || own.some(({ name }) => name === entry.name)) continue;
    if (entry.isDirectory() && (folder === '/' || `${kept}/`.startsWith(`${path}/`))) {
      await mkdir(join(root, path));
      mounts.push(path);
    } else await symlink(join(HOST, path), join(root, path));
  }
  for (const entry of own)
    if (entry.isDirectory()) mounts.push(...(await fillFromHost(root, join(folder, entry.name), kept)));
  return mounts;
}
