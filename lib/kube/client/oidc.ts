import { accessSync, constants, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { dump, load } from 'js-yaml';
import type { RequestInit } from 'node-fetch';
import { agentFor, trusting } from './agent.js';
import type { LogIn } from './login.js';

/** The `config` of a kubeconfig user's `auth-provider`. */
type OidcConfig = Record<string, string | undefined>;

/** The fields that we read from any of an issuer's answers. */
interface Answer {
  token_endpoint?: string;
  id_token?: string;
  refresh_token?: string;
  error?: string;
}

/** The server's clock may be a little ahead of ours. */
const EARLY_MS = 10_000;
const TIMEOUT_MS = 30_000;

/**
 * The `oidc` auth provider. As kubectl does, it saves new tokens in the kubeconfig: many issuers accept a refresh token
 * only once, so keeping the new one to ourselves would log the user out. For the same reason it reads the file each time.
 */
export function oidcLogin(kubeconfig: string, user: string): LogIn {
  return async (signal) => {
    const { config } = open(kubeconfig, user);
    let token = config['id-token'] ?? '';
    if (expiryOf(token) <= Date.now()) {
      if (!config['refresh-token']) throw new Error('the OIDC id-token has expired, and there is no refresh-token');
      accessSync(kubeconfig, constants.W_OK);
      const tokens = await refresh(config, dirname(kubeconfig), signal);
      open(kubeconfig, user).save(tokens);
      token = tokens['id-token'];
    }
    return { token, expiresAt: expiryOf(token) };
  };
}

function open(kubeconfig: string, user: string) {
  const document = load(readFileSync(kubeconfig, 'utf8'), { json: true }) as {
    users: { name: string; user?: { 'auth-provider'?: { config?: OidcConfig } } }[];
  };
  const config = document.users.find(({ name }) => name === user)?.user?.['auth-provider']?.config ?? {};
  const save = (tokens: OidcConfig) => {
    Object.assign(config, tokens);
    writeFileSync(kubeconfig, dump(document, { lineWidth: -1 }));
  };
  return { config, save };
}

function expiryOf(token: string): number {
  try {
    const { exp = 0 } = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) as { exp?: number };
    return exp * 1000 - EARLY_MS;
  } catch {
    return 0;
  }
}

async function refresh(config: OidcConfig, folder: string, signal: AbortSignal) {
  const { default: fetch } = await import('node-fetch');
  const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret = '' } = config;
  const { 'idp-certificate-authority': caFile, 'idp-certificate-authority-data': caData } = config;
  const ca = caData ? Buffer.from(caData, 'base64') : caFile && readFileSync(resolve(folder, caFile));
  const ask = async (url: string, request?: RequestInit): Promise<Answer> => {
    const agent = ({ href }: URL) => agentFor(new URL(href), trusting(ca));
    const response = await fetch(url, { ...request, agent, signal, timeout: TIMEOUT_MS });
    return response.json().catch(() => ({ error: `HTTP ${response.status}` })) as Promise<Answer>;
  };

  const { token_endpoint: endpoint } = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  if (!endpoint) throw new Error(`the OIDC issuer ${issuer} names no token endpoint`);
  const post = (fields: Record<string, string>, headers = {}) => {
    const grant = { grant_type: 'refresh_token', refresh_token: config['refresh-token'] ?? '', ...fields };
    return ask(endpoint, { method: 'POST', headers, body: new URLSearchParams(grant) });
  };
  // Some issuers want the client named in a header, and some in the form. kubectl tries them in this order.
  let answer = await post({}, { Authorization: `Basic ${btoa([id, secret].map(encodeURIComponent).join(':'))}` });
  if (answer.error) answer = await post({ client_id: id, ...(secret && { client_secret: secret }) });
  if (!answer.id_token)
    throw new Error(`the OIDC issuer ${issuer} gave no new id-token${answer.error ? ` (${answer.error})` : ''}`);
  return { 'id-token': answer.id_token, 'refresh-token': answer.refresh_token || config['refresh-token'] };
}
