import type { KubeConfig } from '@kubernetes/client-node';
import { readFileSync } from 'node:fs';
import type { Agent } from 'node:http';
import type { AgentOptions, RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import { load } from 'js-yaml';
import { getProxyForUrl } from 'proxy-from-env';
import { InputError, messageOf } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';

export interface KubeconfigChoice {
  kubeconfig: string;
  context?: string;
}

/** What client-node drops when it reads a user. */
interface RawUser {
  tokenFile?: string;
  'as-groups'?: string[];
  'as-uid'?: string;
}

interface Exec {
  apiVersion?: string;
  command?: string;
  env?: { name: string; value: string }[] | null;
  provideClusterInfo?: boolean;
}

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** A kubeconfig's current context, with the places mended where client-node differs from kubectl. */
export class Credentials {
  private constructor(
    private readonly config: KubeConfig,
    private readonly user: RawUser,
    private readonly folder: string,
    readonly server: URL,
  ) {}

  static async load({ kubeconfig: path, context }: KubeconfigChoice): Promise<Credentials> {
    const { KubeConfig } = await import('@kubernetes/client-node');
    const config = new KubeConfig();
    const folder = dirname(resolve(path));
    let users: { name: string; user?: RawUser }[];
    try {
      const text = readFileSync(path, 'utf8');
      config.loadFromString(text, { onInvalidEntry: 'filter' });
      config.makePathsAbsolute(folder);
      users = (load(text, { json: true }) as { users?: typeof users }).users ?? [];
    } catch (error) {
      // Only the first line: a YAML error goes on to quote the file, tokens and all.
      const cause = error instanceof TypeError ? 'it is not a kubeconfig' : messageOf(error).split('\n')[0];
      throw new InputError(`Cannot read the kubeconfig ${path}: ${cause ?? ''}.`);
    }

    if (context) config.setCurrentContext(context);
    const name = config.getCurrentContext();
    const cluster = config.getCurrentCluster();
    if (!cluster || !URL.canParse(cluster.server)) {
      const names = config.getContexts().map((known) => known.name);
      const cause = name ? `no usable context "${name}".${didYouMean(name, names)}` : 'no current context.';
      throw new InputError(`${path} has ${cause} Choose one with --context: ${names.join(', ') || 'it has none'}.`);
    }
    const server = new URL(cluster.server);
    const proxyUrl = cluster.proxyUrl ?? (LOOPBACK.test(server.hostname) ? '' : getProxyForUrl(cluster.server));
    Object.assign(cluster, { proxyUrl }, server.protocol === 'http:' && { skipTLSVerify: true });
    // With no user, client-node would leave out the cluster's CA as well.
    if (!config.getCurrentUser()) config.addUser({ name: config.getContextObject(name)?.user ?? '' });

    const user = users.find((known) => known.name === config.getCurrentUser()?.name)?.user ?? {};
    prepareExec(config, folder);
    keepAlive(config);
    return new Credentials(config, user, folder, server);
  }

  get namespace(): string {
    return this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  /** Runs any exec plugin, and makes a new agent. Call it once, and again when the server refuses the result. */
  async resolve(): Promise<RequestOptions> {
    const headers: Record<string, string | string[]> = {};
    const options: RequestOptions = { headers };
    const { tokenFile, 'as-groups': groups, 'as-uid': uid } = this.user;
    try {
      await this.config.applyToHTTPSOptions(options);
      if (tokenFile) headers.Authorization = `Bearer ${readFileSync(resolve(this.folder, tokenFile), 'utf8').trim()}`;
    } catch (error) {
      // A JSON error would quote the plugin's output, which is the credential.
      const cause =
        error instanceof SyntaxError ? 'the exec plugin did not print an ExecCredential' : messageOf(error).trim();
      throw new InputError(`Cannot get the kubeconfig's credentials: ${cause}. Check that kubectl works with it.`);
    }
    if (groups) headers['Impersonate-Group'] = groups;
    if (uid) headers['Impersonate-Uid'] = uid;
    return options;
  }
}

function prepareExec(config: KubeConfig, folder: string): void {
  const exec = config.getCurrentUser()?.exec as Exec | null | undefined;
  if (!exec) return;
  if (exec.command?.includes('/')) exec.command = resolve(folder, exec.command);
  const { server, caData } = config.getCurrentCluster() ?? {};
  const cluster = exec.provideClusterInfo ? { server, 'certificate-authority-data': caData } : undefined;
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster } };
  exec.env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
}

/** Without this every request pays for a TLS handshake. The method is private, so client-node's version is pinned. */
function keepAlive(config: KubeConfig): void {
  const internals = config as unknown as { createAgent: (cluster: unknown, options: AgentOptions) => Agent };
  const createAgent = internals.createAgent.bind(config);
  internals.createAgent = (cluster, options) => createAgent(cluster, { ...options, keepAlive: true, maxSockets: 48 });
}
