import { unescape } from 'node:querystring';
import pRetry from 'p-retry';
import { agentFor } from '../../../kube/client/agent.js';
import { InputError, messageOf } from '../../../support/input-error.js';
import type { Task } from './programs.js';

export class DownloadError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

const STALL_SECONDS = 10;
const RETRIES = 3;

export function parseMirror(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The text is not repeated, as it may hold a password. A stray @ means that an unescaped one ended the host early.
  if (!url || !/^https?:$/.test(url.protocol) || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
    throw new InputError(
      'The mirror is not an http or https URL. Write it as https://HOST/PATH or https://USER:PASSWORD@HOST/PATH, ' +
        'with any / ? # or @ in the password or the path percent-encoded.',
    );
  }
  return url;
}

/** The URL without the parts that may hold a credential. */
export function shown(url: URL): string {
  return url.origin + url.pathname;
}

/** Repeats one file's download after trouble that may pass: a busy server, or a connection that is cut or silent. */
export function withRetries<T>({ signal, onProgress }: Task, get: () => Promise<T>): Promise<T> {
  return pRetry(get, {
    retries: RETRIES,
    minTimeout: 500,
    signal,
    shouldRetry: ({ error }) => {
      if (!(error instanceof DownloadError)) return false;
      const passing = error.status === undefined || error.status >= 500 || [408, 429].includes(error.status);
      if (passing) onProgress(`${error.message}. Trying again`);
      return passing;
    },
  });
}

/** The body of a GET, piece by piece. Gives up when nothing comes for a while, however long the whole takes. */
export async function* download(
  url: URL,
  signal: AbortSignal,
  onBytes?: (received: number, total: number | undefined) => void,
): AsyncGenerator<Uint8Array> {
  // Node's own fetch cannot be given a proxy.
  const { default: fetch } = await import('node-fetch');
  const stall = new AbortController();
  const timer = setTimeout(() => stall.abort(), STALL_SECONDS * 1000);
  try {
    const response = await fetch(shown(url) + url.search, {
      headers: authorizationOf(url),
      agent: ({ href }) => agentFor(new URL(href)),
      signal: AbortSignal.any([signal, stall.signal]),
    });
    if (!response.ok) {
      throw new DownloadError(`${shown(url)} answered HTTP ${response.status}`, response.status);
    }
    const total = Number(response.headers.get('content-length')) || undefined;
    let received = 0;
    for await (const piece of response.body as AsyncIterable<Uint8Array>) {
      timer.refresh();
      received += piece.length;
      onBytes?.(received, total);
      yield piece;
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof DownloadError || error instanceof InputError) throw error;
    if (stall.signal.aborted) throw new DownloadError(`${shown(url)} sent nothing for ${STALL_SECONDS} s`);
    // node-fetch quotes the whole URL, whose query may hold a token.
    const cause = messageOf(error).replace(/^request to \S+ failed, reason: |\?\S*/g, '');
    throw new DownloadError(`${shown(url)} failed: ${cause || String((error as NodeJS.ErrnoException).code)}`);
  } finally {
    clearTimeout(timer);
    stall.abort();
  }
}

// node-fetch drops this header on a redirect to another domain.
function authorizationOf({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}
