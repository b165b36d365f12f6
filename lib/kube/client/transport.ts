import { setMaxListeners } from 'node:events';
import http, { type Agent, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { InputError, messageOf } from '../../support/input-error.js';
import { ApiError, hasStatus } from './api-error.js';
import { unlessAborted } from '../../support/clock.js';
import type { Credentials } from './credentials.js';

export interface ApiRequest {
  method: string;
  path: string;
  body?: unknown;
  contentType?: string;
  /** For the whole exchange, body included. */
  timeoutMs: number;
}

const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_OSSL/;

/**
 * Single tries of raw JSON over one keep-alive agent. client-node's own transport drops fields that it does not
 * know, which would turn a mistyped toleration into a different one, and opens a connection for each request.
 */
export class Transport {
  #options: Promise<RequestOptions>;
  readonly #closed = new AbortController();
  readonly #agents: Agent[] = [];

  constructor(private readonly credentials: Credentials) {
    this.#options = this.#resolve();
    setMaxListeners(0, this.closed);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Resolves at the headers of a successful reply. */
  async open(call: ApiRequest): Promise<IncomingMessage> {
    const used = this.#options;
    try {
      return await this.#send(call, await unlessAborted(used, this.closed));
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      if (this.#options === used) this.#options = this.#resolve();
      return this.#send(call, await unlessAborted(this.#options, this.closed));
    }
  }

  async exchange(call: ApiRequest): Promise<{ body: string; warnings: string[] }> {
    const response = await this.open(call);
    const warnings = (response.headersDistinct.warning ?? []).map((line) =>
      line.replace(/^\d+ \S+ "(.*)"$/, '$1').replaceAll('\\"', '"'),
    );
    try {
      return { body: await text(response), warnings };
    } catch (error) {
      throw this.#unanswered(error);
    }
  }

  close(): void {
    this.#closed.abort(new ApiError(`gave up waiting for ${this.credentials.server.origin}`, 0));
    for (const agent of this.#agents) agent.destroy();
  }

  async #resolve(): Promise<RequestOptions> {
    const options = await this.credentials.resolve();
    this.#agents.push(options.agent as Agent);
    return options;
  }

  #unanswered(error: unknown): Error {
    const { origin } = this.credentials.server;
    const { code = '' } = error as NodeJS.ErrnoException;
    if (UNTRUSTED.test(code))
      return new InputError(`Cannot trust ${origin}: ${messageOf(error)}. Check the kubeconfig's certificates.`);
    return new ApiError(`no answer from ${origin}: ${messageOf(error) || code}`, 0);
  }

  async #send(
    { method, path, body, contentType, timeoutMs }: ApiRequest,
    options: RequestOptions,
  ): Promise<IncomingMessage> {
    this.closed.throwIfAborted();
    const { server } = this.credentials;
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...(options.headers as Record<string, string>),
      Accept: 'application/json',
      'User-Agent': 'evictest',
      // Node sends a DELETE's body unframed unless it is told the length.
      ...(payload && { 'Content-Type': contentType ?? 'application/json', 'Content-Length': payload.length }),
    };
    const url = `${server.origin}${server.pathname.replace(/\/$/, '')}${path}`;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = (server.protocol === 'http:' ? http : https).request(
        url,
        { agent: options.agent, auth: options.auth, method, headers },
        resolve,
      );
      const timer = setTimeout(() => {
        const silence = new Error(`nothing in ${timeoutMs / 1000} s`);
        // A request that has no socket yet emits no error when destroyed.
        reject(this.#unanswered(silence));
        request.destroy(silence);
      }, timeoutMs).unref();
      request.on('close', () => clearTimeout(timer));
      request.on('error', (error) => reject(this.#unanswered(error)));
      request.end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const retryAfterMs = 1000 * (Number(response.headers['retry-after']) || 0);
    throw new ApiError(causeIn(await text(response).catch(() => ''), status), status, retryAfterMs);
  }
}

function causeIn(body: string, status: number): string {
  try {
    return (JSON.parse(body) as { message?: string }).message ?? `HTTP ${status}`;
  } catch {
    return `HTTP ${status} ${body.trim().slice(0, 200)}`;
  }
}
