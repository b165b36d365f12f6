import { mkdir, rename, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import type { Api } from '../../kube/client/api.js';
import { InputError } from '../../support/input-error.js';
import type { OperatorHost } from '../cluster.js';
import { isFree } from '../free-port.js';
import type { HostAddress } from '../webhooks/webhook-server.js';
import { ACCOUNT_FOLDER, type Container, type Files } from './container.js';
import { completeCommand } from './environment.js';
import { createIdentity, kubeconfigOf, type Login } from './identity.js';
import type { OperatorLog } from './log.js';
import { onHost } from './on-host.js';
import type { Command } from './operator.js';
import { connectOnLoopback, forward, listenFor } from './ports.js';
import { type Launcher, type OperatorProcess, type Program, startProcess } from './process.js';
import { Sandbox, whyNoSandbox } from './sandbox.js';

interface Parts {
  name: string;
  run: Command;
  container?: Container;
  login: Login;
  /** A private folder that does not exist yet. */
  folder: string;
  /** Fires when the operator is stopped for good. */
  signal: AbortSignal;
  say: (message: string) => void;
}

/** Gives an operator's `run` an identity. `container` is the one that it stands in for. */
export async function localLauncher(
  { name, run, container }: Pick<Parts, 'name' | 'run' | 'container'>,
  { api, host, say, signal: starting }: { api: Api; host: OperatorHost } & Pick<Parts, 'say' | 'signal'>,
): Promise<Launcher> {
  const [{ account, token }, relaySettings] = await Promise.all([
    createIdentity(api, name, container?.account, starting),
    host.relaySettings(),
  ]);
  const folder = join(host.folder.path, `operator-${name}`);
  const programFor = (server: string, signal: AbortSignal) => {
    const login = { server, ca: relaySettings.upstream.ca, token, namespace: account.namespace };
    return new LocalProgram({ name, run, container, login, folder, signal, say });
  };
  return { account, relaySettings, programFor };
}

/** An operator's `run` on this machine, with as much of its pod around it as the system allows. */
class LocalProgram implements Program {
  readonly #root: string;
  readonly #kubeconfig: string;
  readonly #written = new Map<string, Buffer>();
  #sandbox?: Sandbox;
  #ports?: Map<number, number>;
  #fromPod: Pick<Container, 'args' | 'env'> = { args: [], env: {} };

  constructor(private readonly parts: Parts) {
    this.#root = `${parts.folder}.root`;
    // A program that ignores KUBECONFIG looks in its home, and must not find the user's own cluster there.
    this.#kubeconfig = join(parts.folder, '.kube/config');
  }

  async prepare(): Promise<void> {
    const { name, run, container, login } = this.parts;
    await replaceFile(this.#kubeconfig, kubeconfigOf(name, login, container?.account.namespace));
    if (container) await mkdir(join(this.#root, 'tmp'), { recursive: true });
    await this.#mount();
    if (run.isolate && !whyNoSandbox()) await this.#isolate();
    else await this.#stayOnHost();
    await container?.connectWebhooks((port, address) => this.#expose(port, address));
  }

  async launch(log: OperatorLog): Promise<OperatorProcess> {
    const { name, run, folder, signal } = this.parts;
    await this.#mount();
    signal.throwIfAborted();
    const command = completeCommand(name, run, { HOME: folder, KUBECONFIG: this.#kubeconfig }, this.#fromPod);
    return startProcess({ ...command, ...this.#sandbox?.around([command.program, ...command.args]) }, log);
  }

  /** An operator may write its own certificate into a Secret, and wait for the kubelet to mount it. */
  async whyNotReady(): Promise<string | undefined> {
    await this.#mount();
    return this.parts.container?.whyNotServing((port) => this.#connect(port));
  }

  adviceOn(exitCode: number): string | undefined {
    const { program, folder } = this.parts.run;
    if (exitCode === 127) return `Check that ${program} exists. It is started in ${folder}.`;
    if (exitCode === 126) return `Make ${program} executable, or put its interpreter before it in "run".`;
    return exitCode === 0 ? 'An operator must keep running, in the foreground.' : undefined;
  }

  close(): void {
    this.#sandbox?.close();
  }

  async #isolate(): Promise<void> {
    const { run, container, login } = this.parts;
    const { args = [], env = {} } = container ?? {};
    const { hostname, port } = new URL(login.server);
    const files = { token: login.token, 'ca.crt': login.ca, namespace: login.namespace };
    await this.#write(new Map(Object.entries(files).map(([file, content]) => [join(ACCOUNT_FOLDER, file), content])));
    this.#sandbox = await Sandbox.start(this.#root, run.folder, Number(port));
    forward(this.#sandbox.server, () => connectOnLoopback(Number(port)));
    const inCluster = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
    this.#fromPod = { args, env: { ...env, ...inCluster, ...(container && { TMPDIR: '/tmp' }) } };
  }

  async #stayOnHost(): Promise<void> {
    const { name, run, container, say } = this.parts;
    const changed = container && (await onHost(container, this.#root));
    this.#ports = changed?.ports;
    if (changed) this.#fromPod = { args: changed.args, env: { ...changed.env, TMPDIR: join(this.#root, 'tmp') } };
    if (run.isolate)
      say(
        `The operator ${name} runs on this machine's network, because the system cannot give it one of its own (${whyNoSandbox() ?? ''}). The addresses in its Deployment are changed to 127.0.0.1, but a port that its code opens on every address can be reached from other machines.`,
      );
    if (changed?.isElectionOff)
      say(`Leader election is turned off for the operator ${name}, because it is not in a pod.`);
  }

  #connect(port: number): Promise<Socket> {
    return this.#sandbox?.connect(port) ?? connectOnLoopback(this.#ports?.get(port) ?? port);
  }

  async #expose(port: number, address: HostAddress): Promise<number> {
    const { name, signal } = this.parts;
    if (!this.#sandbox && !(await isFree(this.#ports?.get(port) ?? port)))
      throw new InputError(
        `The webhooks of the operator ${name} need port ${port}, and another program on this machine has it. Stop that program.`,
      );
    return listenFor(address, () => this.#connect(port), signal);
  }

  async #mount(): Promise<void> {
    if (this.parts.container) await this.#write(await this.parts.container.readFiles());
  }

  async #write(files: Files): Promise<void> {
    for (const [path, given] of files) {
      const content = Buffer.from(given);
      if (this.#written.get(path)?.equals(content)) continue;
      await replaceFile(join(this.#root, join('/', path)), content);
      this.#written.set(path, content);
    }
  }
}

/** A program that watches the file never reads half of it. */
async function replaceFile(path: string, content: string | Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.evictest`, content, { mode: 0o600 });
  await rename(`${path}.evictest`, path);
}
