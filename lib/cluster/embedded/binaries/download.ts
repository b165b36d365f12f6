import { unescape } from 'node:querystring';
import { InputError, messageOf } from '../../../support/input-error.js';

export class DownloadError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

const STALL_SECONDS = 10;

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

/** The body of a GET, piece by piece. Gives up when nothing comes for a while, however long the whole takes. */
export async function* download(
  url: URL,
  signal: AbortSignal,
  onBytes?: (received: number, total: number | undefined) => void,
): AsyncGenerator<Uint8Array> {
  const stall = new AbortController();
  const timer = setTimeout(() => stall.abort(), STALL_SECONDS * 1000);
  try {
    const response = await fetch(shown(url) + url.search, {
      headers: authorizationOf(url),
      signal: AbortSignal.any([signal, stall.signal]),
    });
    if (!response.ok || !response.body) {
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
    if (error instanceof DownloadError) throw error;
    if (stall.signal.aborted) throw new DownloadError(`${shown(url)} sent nothing for ${STALL_SECONDS} s`);
    // fetch says only "fetch failed", and keeps the reason in `cause`.
    const { cause } = error as { cause?: NodeJS.ErrnoException };
    throw new DownloadError(`${shown(url)} failed: ${(cause?.message ?? '') || (cause?.code ?? messageOf(error))}`);
  } finally {
    clearTimeout(timer);
    stall.abort();
  }
}

// fetch refuses a URL with a password in it. It drops this header on a redirect to another host.
function authorizationOf({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}
