import type { KubeConfig } from '@kubernetes/client-node';
import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import { load } from 'js-yaml';
import { InputError, messageOf } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { trusting } from './agent.js';
import { LoginError } from './api-error.js';
import { parseProxy } from './choose-proxy.js';
import { execLogin, type ExecPlugin } from './exec-plugin.js';
import type { LogIn } from './login.js';
import { oidcLogin } from './oidc.js';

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

/** What a request needs to be trusted, and to trust the server. */
export interface Identity {
  options: RequestOptions;
  /** By the wall clock, in milliseconds. */
  expiresAt: number;
}

/** A kubeconfig's current context, with the places mended where client-node differs from kubectl. */
export class Credentials {
  private constructor(
    private readonly config: KubeConfig,
    private readonly user: RawUser,
    private readonly folder: string,
    private readonly logIn: LogIn | undefined,
    readonly server: URL,
    /** The kubeconfig's own `proxy-url`. */
    readonly proxy: URL | undefined,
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
    const proxy = cluster.proxyUrl ? parseProxy(cluster.proxyUrl, `The proxy-url in ${path}`) : undefined;
    // With no user, client-node would leave out the cluster's CA as well.
    if (!config.getCurrentUser()) config.addUser({ name: config.getContextObject(name)?.user ?? '' });

    const user = users.find((known) => known.name === config.getCurrentUser()?.name)?.user ?? {};
    const logIn = takeLogin(config, user, resolve(path));
    // client-node makes an agent that we do not use, and these would make it throw.
    Object.assign(cluster, { proxyUrl: undefined }, server.protocol === 'http:' && { skipTLSVerify: true });
    return new Credentials(config, user, folder, logIn, server, proxy);
  }

  get namespace(): string {
    return this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  /** Logs in, if the user must. Call it once, and again when the result expires or the server refuses it. */
  async resolve(signal: AbortSignal): Promise<Identity> {
    const headers: Record<string, string | string[]> = {};
    const options: RequestOptions = { headers };
    const { tokenFile, 'as-groups': groups, 'as-uid': uid } = this.user;
    try {
      await this.config.applyToHTTPSOptions(options);
      const { token, cert, key, expiresAt = Infinity } = (await this.logIn?.(signal)) ?? {};
      if (cert) Object.assign(options, { cert, key });
      if (token) headers.Authorization = `Bearer ${token}`;
      if (tokenFile) headers.Authorization = `Bearer ${readFileSync(resolve(this.folder, tokenFile), 'utf8').trim()}`;
      if (groups) headers['Impersonate-Group'] = groups;
      if (uid) headers['Impersonate-Uid'] = uid;
      const [invalid] = Object.entries(headers).find(([, value]) => /[^\t -~\x80-\xff]/.test(String(value))) ?? [];
      if (invalid) {
        const what = invalid === 'Authorization' ? 'the token' : `the value for ${invalid}`;
        throw new Error(`${what} holds a line break or another character that HTTP does not allow`);
      }
      return { options: { ...options, ...trusting(options.ca) }, expiresAt };
    } catch (error) {
      throw new LoginError(messageOf(error));
    }
  }
}

/** Takes the exec plugin and OIDC away from client-node. As for kubectl, a fixed credential comes before them. */
function takeLogin(config: KubeConfig, { tokenFile }: RawUser, path: string): LogIn | undefined {
  const [user, cluster] = [config.getCurrentUser(), config.getCurrentCluster()];
  if (!user || !cluster) return undefined;
  const exec = user.exec as ExecPlugin | null | undefined;
  const oidc = (user.authProvider as { name?: string } | null | undefined)?.name === 'oidc';
  Object.assign(user, { exec: undefined }, oidc && { authProvider: undefined });
  if (user.token || tokenFile || user.username) return undefined;
  if (oidc) return oidcLogin(path, user.name);
  return exec && !user.certData && !user.certFile ? execLogin(exec, { ...cluster }, dirname(path)) : undefined;
}
