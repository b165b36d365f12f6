import { setMaxListeners } from 'node:events';
import http, { type Agent, type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { InputError, messageOf } from '../../support/input-error.js';
import { agentFor } from './agent.js';
import { ApiError, hasStatus } from './api-error.js';
import { unlessAborted } from '../../support/clock.js';
import type { Credentials, Identity } from './credentials.js';
import { withoutValues } from './without-values.js';

export interface ApiRequest {
  method: string;
  path: string;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** For the whole exchange, body included. */
  timeoutMs: number;
  /** It stays open, and there may be so many like it that they would take all the shared connections. */
  hasOwnConnection?: boolean;
  /** Called if it has to open a connection first. */
  onConnect?: () => void;
}

const LONGEST_RETRY_AFTER_S = 60;
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_OSSL/;

/**
 * Single tries of raw JSON over one keep-alive agent. client-node's own transport drops fields that it does not
 * know, which would turn a mistyped toleration into a different one, and opens a connection for each request.
 */
export class Transport {
  #identity?: Identity;
  #loggingIn?: Promise<Identity>;
  readonly #closed = new AbortController();
  readonly #agent: Agent;
  readonly #unpooled: Agent;
  readonly #usedSockets = new WeakSet<Socket>();

  constructor(private readonly credentials: Credentials) {
    this.#agent = agentFor(credentials.server, { keepAlive: true, maxSockets: 48 }, credentials.proxy);
    this.#unpooled = agentFor(credentials.server, {}, credentials.proxy);
    setMaxListeners(0, this.closed);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** A firewall or a load balancer may forget an idle connection without closing it. */
  closeIdleConnectionsAfter(limitMs: () => number): void {
    // The agent closes a socket that times out while it is free, and leaves a busy one alone.
    this.#agent.on('free', (socket: Socket) => socket.setTimeout(limitMs()));
    for (const socket of this.#idleSockets()) socket.setTimeout(limitMs());
  }

  #idleSockets(): Socket[] {
    return Object.values(this.#agent.freeSockets).flatMap((sockets) => sockets ?? []);
  }

  /** Resolves at the headers of a successful reply. */
  async open(call: ApiRequest): Promise<IncomingMessage> {
    const used = await this.#identify();
    try {
      return await this.#send(call, used);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      if (this.#identity === used) this.#identity = undefined;
      return this.#send(call, await this.#identify());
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
    this.#agent.destroy();
    this.#unpooled.destroy();
  }

  /** Requests that need a login at the same time share one. Only a login that succeeded is remembered. */
  async #identify(): Promise<Identity> {
    this.closed.throwIfAborted();
    if (this.#identity && this.#identity.expiresAt > Date.now()) return this.#identity;
    this.#loggingIn ??= this.credentials
      .resolve(this.closed)
      .then((identity) => (this.#identity = identity))
      .finally(() => (this.#loggingIn = undefined));
    return unlessAborted(this.#loggingIn, this.closed);
  }

  #unanswered(error: unknown): Error {
    const { origin } = this.credentials.server;
    const { code = '' } = error as NodeJS.ErrnoException;
    if (UNTRUSTED.test(code))
      return new InputError(`Cannot trust ${origin}: ${messageOf(error)}. Check the kubeconfig's certificates.`);
    return new ApiError(`no answer from ${origin}: ${messageOf(error) || code}`, 0);
  }

  async #send(
    { method, path, body, contentType, accept, timeoutMs, onConnect, hasOwnConnection }: ApiRequest,
    { options }: Identity,
  ): Promise<IncomingMessage> {
    this.closed.throwIfAborted();
    const { server } = this.credentials;
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...(options.headers as Record<string, string>),
      Accept: accept ?? 'application/json',
      'User-Agent': 'evictest',
      // Node sends a DELETE's body unframed unless it is told the length.
      ...(payload && { 'Content-Type': contentType ?? 'application/json', 'Content-Length': payload.length }),
    };
    const url = `${server.origin}${server.pathname.replace(/\/$/, '')}${path}`;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = (server.protocol === 'http:' ? http : https).request(
        url,
        { ...options, agent: hasOwnConnection ? this.#unpooled : this.#agent, method, headers },
        resolve,
      );
      const timer = setTimeout(() => {
        const silence = new Error(`nothing in ${timeoutMs / 1000} s`);
        // A request that has no socket yet emits no error when destroyed.
        reject(this.#unanswered(silence));
        request.destroy(silence);
        // If this connection was forgotten, so were those that have been idle for longer.
        for (const socket of this.#idleSockets()) socket.destroy();
      }, timeoutMs).unref();
      request.on('socket', (socket) => {
        if (!this.#usedSockets.has(socket)) onConnect?.();
        this.#usedSockets.add(socket);
      });
      request.on('close', () => clearTimeout(timer));
      request.on('error', (error) => reject(this.#unanswered(error)));
      request.end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const retryAfterMs = 1000 * Math.min(LONGEST_RETRY_AFTER_S, Number(response.headers['retry-after']) || 0);
    throw new ApiError(causeIn(await text(response).catch(() => ''), status), status, retryAfterMs);
  }
}

function causeIn(body: string, status: number): string {
  try {
    return withoutValues((JSON.parse(body) as { message?: string }).message ?? `HTTP ${status}`);
  } catch {
    return `HTTP ${status} ${body.trim().slice(0, 200)}`;
  }
}
