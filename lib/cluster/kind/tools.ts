import { InputError } from '../../support/input-error.js';
import { now, sleep } from '../../support/clock.js';
import { tethered } from '../tether.js';

/** How long the engine must show no container of a half-made cluster. */
const QUIET_MS = 3000;
const DELETION_MS = 120_000;
const WAY_OUT = 'or use --cluster embedded, which needs neither kind nor a container engine.';

export class MissingToolError extends InputError {
  constructor(name: string) {
    const where = name === 'kind' ? ' (https://kind.sigs.k8s.io)' : '';
    super(`${name} is not on the PATH. Install it${where}, ${WAY_OUT}`);
  }
}

interface ToolSettings {
  signal?: AbortSignal;
  seconds?: number;
  env?: Record<string, string | undefined>;
}

/** Runs kind or a container engine and answers with its output. A failure is an error that quotes the tool's last words. */
export async function tool(
  name: string,
  args: string[],
  { signal, seconds = 60, env }: ToolSettings = {},
): Promise<string> {
  const result = await tethered(name, args, { cancelSignal: signal, timeout: seconds * 1000, reject: false, env });
  signal?.throwIfAborted();
  if (!result.failed) return result.stdout;
  // Each shell has its own words for a missing program. After `exec`, the status is that of a program in the container.
  if (result.exitCode === 127 && args[0] !== 'exec') throw new MissingToolError(name);
  const lines = result.stderr.split('\n').filter((line) => line.trim() !== '');
  const first = lines.findIndex((line) => line.startsWith('ERROR'));
  const words = (first < 0 ? lines.slice(-3) : lines.slice(first, first + 4))
    .map((line) => line.slice(0, 500))
    .join('\n  ');
  const cause = result.timedOut ? `did not finish in ${seconds} s` : `failed:\n  ${words}`;
  throw new InputError(`"${name} ${args.slice(0, name === 'kind' ? 2 : 1).join(' ')}" ${cause}`);
}

/** With a kubeconfig of its own, or kind would edit the user's. With another engine, kind would find nothing and succeed. */
export async function deleteKindCluster(name: string, kubeconfig: string, engine?: string): Promise<void> {
  const env = engine ? { KIND_EXPERIMENTAL_PROVIDER: engine } : {};
  await tool('kind', ['delete', 'cluster', '--name', name, '--kubeconfig', kubeconfig], { seconds: 120, env });
}

/** The engine goes on creating the containers that a killed `kind create` asked for, and may list them only later. */
export async function deleteHalfMadeCluster(name: string, kubeconfig: string, engine: string): Promise<void> {
  const list = ['ps', '--all', '--quiet', '--filter', `label=io.x-k8s.kind.cluster=${name}`];
  const deadline = now() + DELETION_MS;
  let quietSince = now();
  while (now() - quietSince < QUIET_MS) {
    await sleep(200);
    if ((await tool(engine, list)).trim() === '') continue;
    if (now() > deadline)
      throw new InputError(`The kind cluster ${name} could not be deleted. Run "evictest cleanup".`);
    // A container that is still being created cannot be removed yet.
    await deleteKindCluster(name, kubeconfig, engine).catch(() => undefined);
    quietSince = now();
  }
}
