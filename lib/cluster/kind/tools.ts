import { InputError } from '../../support/input-error.js';
import { tethered } from '../tether.js';

const INSTALL = {
  kind: 'Install it (https://kind.sigs.k8s.io), or use --cluster embedded, which needs neither kind nor Docker.',
  docker: 'Install Docker, or use --cluster embedded, which needs neither kind nor Docker.',
};

interface ToolSettings {
  signal?: AbortSignal;
  seconds?: number;
  /** Interleave standard error with the output. */
  all?: boolean;
}

/** Runs kind or docker and answers with its output. A failure is an error that quotes the tool's last words. */
export async function tool(
  name: keyof typeof INSTALL,
  args: string[],
  { signal, seconds = 60, all }: ToolSettings = {},
): Promise<string> {
  const result = await tethered(name, args, {
    cancelSignal: signal,
    timeout: seconds * 1000,
    reject: false,
    all: true,
  });
  signal?.throwIfAborted();
  if (!result.failed) return all ? result.all : result.stdout;
  if (result.exitCode === 127 && result.stderr.includes(`${name}: not found`))
    throw new InputError(`${name} is not on the PATH. ${INSTALL[name]}`);
  const lines = result.stderr.split('\n').filter((line) => line.trim() !== '');
  const first = lines.findIndex((line) => line.startsWith('ERROR'));
  const words = (first < 0 ? lines.slice(-3) : lines.slice(first, first + 4))
    .map((line) => line.slice(0, 500))
    .join('\n  ');
  const cause = result.timedOut ? `did not finish in ${seconds} s` : `failed:\n  ${words}`;
  throw new InputError(`"${name} ${args.slice(0, name === 'kind' ? 2 : 1).join(' ')}" ${cause}`);
}

/** Checks all that kind needs before anything is created. */
export async function checkTools(image: string, signal: AbortSignal, say: (message: string) => void): Promise<void> {
  const explain = (advice: string) => (error: unknown) => {
    if (!(error instanceof InputError) || error.message.includes('not on the PATH')) throw error;
    throw new InputError(`${error.message}\n${advice}`);
  };
  await tool('kind', ['version'], { signal });
  await tool('docker', ['version', '--format', '{{.Server.Version}}'], { signal, seconds: 20 }).catch(
    explain('No Docker engine answers. Start Docker, or use --cluster embedded, which does not need it.'),
  );
  if (await tool('docker', ['image', 'inspect', '--', image], { signal }).catch(() => '')) return;
  say(`Pulling ${image}`);
  await tool('docker', ['pull', '--', image], { signal, seconds: 900 }).catch(
    explain(
      `The node image ${image} cannot be pulled. kind publishes images for some versions only: pick one from its release notes with --kubernetes, or name another with --node-image.`,
    ),
  );
}

/** With a kubeconfig of its own, or kind would edit the user's. */
export async function deleteKindCluster(name: string, kubeconfig: string): Promise<void> {
  await tool('kind', ['delete', 'cluster', '--name', name, '--kubeconfig', kubeconfig], { seconds: 120 });
}
