import type { Cluster } from '@kubernetes/client-node';
import { execa } from 'execa';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { LogIn } from './login.js';

/** A kubeconfig user's `exec`. */
export interface ExecPlugin {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
}

interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** client-node's own runner keeps a token that the server has refused, and hides what the plugin tells the user. */
export function execLogin(plugin: ExecPlugin, cluster: Cluster, folder: string): LogIn {
  const { apiVersion, command = '', installHint = '' } = plugin;
  return async (signal) => {
    const spec = { interactive: false, cluster: plugin.provideClusterInfo ? describe(cluster) : undefined };
    const env = {
      ...Object.fromEntries(plugin.env?.map(({ name, value }) => [name, value]) ?? []),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    };
    const { stdout, failed, exitCode, code } = await execa(
      command.includes('/') ? resolve(folder, command) : command,
      plugin.args ?? [],
      { env, stdin: 'ignore', stderr: 'inherit', cancelSignal: signal, reject: false },
    );
    // execa's own message quotes the arguments and the output.
    if (code === 'ENOENT') throw new Error(`the exec plugin ${command} is not installed. ${installHint}`);
    if (failed)
      throw new Error(`the exec plugin ${command} failed (${code ?? `exit status ${exitCode ?? 'unknown'}`})`);
    const status = statusIn(stdout);
    if (!status?.token && !status?.clientCertificateData)
      throw new Error(`the exec plugin ${command} did not print an ExecCredential`);
    return {
      token: status.token,
      cert: status.clientCertificateData,
      key: status.clientKeyData,
      expiresAt: Date.parse(status.expirationTimestamp ?? '') || undefined,
    };
  };
}

function describe({ server, caData, caFile, tlsServerName, skipTLSVerify, proxyUrl }: Cluster): object {
  return {
    server,
    'certificate-authority-data': caData ?? (caFile && readFileSync(caFile, 'base64')),
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': skipTLSVerify || undefined,
    'proxy-url': proxyUrl,
  };
}

/** A JSON error would quote the output, which is the credential. */
function statusIn(output: string): ExecStatus | undefined {
  try {
    return (JSON.parse(output) as { status?: ExecStatus }).status;
  } catch {
    return undefined;
  }
}
