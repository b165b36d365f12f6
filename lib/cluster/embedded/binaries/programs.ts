import { tethered } from '../../tether.js';

export const KUBERNETES_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
export const PROGRAMS = [...KUBERNETES_PROGRAMS, 'etcd'] as const;
export type Program = (typeof PROGRAMS)[number];

/** Programs that are fetched and cached together. One etcd serves every version of Kubernetes. */
export type Bundle =
  | { project: 'Kubernetes'; version: string; programs: typeof KUBERNETES_PROGRAMS }
  | { project: 'etcd'; programs: readonly ['etcd'] };

export interface Task {
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

export function titleOf(bundle: Bundle): string {
  return bundle.project === 'etcd' ? 'etcd' : `Kubernetes ${bundle.version}`;
}

const VERSION_TIMEOUT_MS = 30_000;

/** What the program prints for `--version`. Throws, with the cause, if it does not run. */
export async function askVersion(file: string, signal: AbortSignal): Promise<string> {
  const result = await tethered(file, ['--version'], {
    cancelSignal: signal,
    timeout: VERSION_TIMEOUT_MS,
    reject: false,
  });
  signal.throwIfAborted();
  if (!result.failed) return result.stdout;
  const complaint = result.stderr.trim().split('\n')[0] || `exit status ${result.exitCode ?? 'unknown'}`;
  const cause = result.timedOut ? `no answer in ${VERSION_TIMEOUT_MS / 1000} s` : complaint;
  throw new Error(`${file} --version failed: ${cause}`);
}
