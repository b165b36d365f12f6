import { constants, copyFile } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../../support/input-error.js';
import { tethered } from '../../tether.js';
import { askVersion, titleOf, type Bundle, type Task } from './programs.js';

export type InstallOutcome = { installed: true } | { installed: false; reason: string };

const TIMEOUT_MINUTES = 10;
const CHANNEL = ['--override-channels', '--channel', 'conda-forge'];

/** The releases of one minor version of Kubernetes. There are none without micromamba, or without the channel. */
export async function versionsOnCondaForge(minor: string, { signal }: Task): Promise<string[]> {
  const { stdout } = await tethered('micromamba', ['search', '--json', ...CHANNEL, `kubernetes-server=${minor}`], {
    env: { MAMBA_REMOTE_MAX_RETRIES: '1' },
    cancelSignal: signal,
    timeout: TIMEOUT_MINUTES * 60_000,
    reject: false,
  });
  signal.throwIfAborted();
  return [...stdout.matchAll(/"version":\s*"([^"]+)"/g)].map(([, version = '']) => version);
}

export async function installFromCondaForge(
  bundle: Bundle,
  { into, scratch }: { into: string; scratch: string },
  { signal, onProgress }: Task,
): Promise<InstallOutcome> {
  // 3.4.10 brought --unsafe-no-fsync.
  const spec = bundle.project === 'etcd' ? 'etcd>=3.4.10' : `kubernetes-server==${bundle.version}`;
  const prefix = path.join(scratch, 'environment');
  const root = path.join(scratch, 'micromamba');
  const from = [...CHANNEL, '--no-deps', spec];

  const started = performance.now();
  const ticker = setInterval(() => {
    const seconds = Math.round((performance.now() - started) / 1000);
    onProgress(`Fetching ${titleOf(bundle)} from conda-forge with micromamba: ${seconds} s`);
  }, 2000);
  // A root of its own leaves nothing in the user's package cache, and shares no lock with another run.
  const result = await tethered('micromamba', ['create', '--yes', '--json', '-r', root, '-p', prefix, ...from], {
    env: {
      CONDA_PKGS_DIRS: path.join(root, 'pkgs'),
      MAMBA_REMOTE_MAX_RETRIES: '1',
    },
    cancelSignal: signal,
    timeout: TIMEOUT_MINUTES * 60_000,
    reject: false,
  });
  clearInterval(ticker);
  signal.throwIfAborted();

  if (result.exitCode === 127) return { installed: false, reason: 'micromamba is not on PATH' };
  if (result.timedOut) return { installed: false, reason: `micromamba took over ${TIMEOUT_MINUTES} minutes` };
  // Its output is not repeated: it names channel URLs, which may hold a token.
  if (result.failed) {
    const reason = result.stdout.includes('solver_problems')
      ? `micromamba finds no installable ${spec}`
      : `micromamba could not install it; to see why, run: micromamba create -p ./trial -c conda-forge '${spec}'`;
    return { installed: false, reason };
  }

  for (const program of bundle.programs) {
    const file = path.join(into, program);
    try {
      // A copy, as micromamba's file is a hard link, whose ctime moves with its other names.
      await copyFile(path.join(prefix, 'bin', program), file, constants.COPYFILE_FICLONE);
      await askVersion(file, signal);
    } catch (error) {
      signal.throwIfAborted();
      return { installed: false, reason: `its ${program} cannot be used (${messageOf(error)})` };
    }
  }
  return { installed: true };
}
