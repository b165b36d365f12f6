import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as send, type Server } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { now } from '../../support/clock.js';
import { HeldWatches, type Subject } from './held-watches.js';

export interface RelaySettings {
  /** The address to listen on. */
  host: string;
  /** The API server's own serving certificate and key, so that the controller trusts the relay as it trusts the server. */
  serving: { cert: string; key: string };
  upstream: { host: string; port: number; ca: string; servername?: string };
  /** The only addresses that may connect. Without it, `host` must be loopback. */
  callers?: string[];
  /** The controller manager's client certificate. It is presented upstream only for a caller that presented it to us. */
  identity?: { cert: string; key: string };
}

/** A request by the controller manager about one pod or node. */
export interface Call extends Subject {
  name: string;
  method: string;
  subresource?: string;
  byTaintController: boolean;
}

/** What is to happen to a call. Each promise holds it up until it resolves. */
export interface Treatment {
  beforeSending?: () => Promise<void>;
  beforeReplying?: () => Promise<void>;
  fail?: boolean;
  /** Told the status as the reply goes to the controller. */
  onReply?: (status: number) => void;
}

export type Interceptor = (call: Call) => Treatment | undefined;

const CONTROLLER_START_MS = 120_000;
const OBJECT_PATH = /^\/api\/v1\/(?:namespaces\/([^/]+)\/)?(pods|nodes)(?:\/([^/]+))?(?:\/([^/]+))?$/;
/** The taint controller shares the node controller's account, also where it is a controller of its own. */
const TAINT_CONTROLLER = /(node|taint-eviction)-controller$/;
const UNAVAILABLE = JSON.stringify({
  kind: 'Status',
  apiVersion: 'v1',
  status: 'Failure',
  reason: 'ServiceUnavailable',
  code: 503,
  message: 'failed by evictest',
});

/** Sits between the controller manager and the API server, and does only what a slow network or a busy server could. */
export class Relay {
  readonly watches = { pods: new HeldWatches('pods'), nodes: new HeldWatches('nodes') };
  readonly #interceptors = new Set<Interceptor>();
  readonly #server: Server;
  readonly #anonymous: Agent;
  readonly #lender?: { agent: Agent; fingerprint: string };

  private constructor(private readonly settings: RelaySettings) {
    const {
      serving,
      upstream: { ca, servername },
      identity,
      callers,
    } = settings;
    this.#anonymous = new Agent({ keepAlive: true, ca, servername });
    this.#lender = identity && {
      agent: new Agent({ keepAlive: true, ca, servername, ...identity }),
      fingerprint: new X509Certificate(identity.cert).fingerprint256,
    };
    // Each controller has a token and no certificate, so a certificate is asked for but not demanded.
    const tls = { ...serving, ...(identity && { ca, requestCert: true, rejectUnauthorized: false }) };
    this.#server = createServer({ ...tls, keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
      this.#relay(request, response).catch(() => response.destroy());
    });
    this.#server.prependListener('connection', (socket: Socket) => {
      if (callers && !callers.includes(socket.remoteAddress ?? '')) socket.destroy();
    });
  }

  static async start(settings: RelaySettings): Promise<Relay> {
    const relay = new Relay(settings);
    await once(relay.#server.listen(0, settings.host), 'listening');
    return relay;
  }

  get url(): string {
    return `https://${this.settings.host}:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Shows every call about a pod or a node to the interceptor, until what it returns is called. */
  intercept(interceptor: Interceptor): () => void {
    this.#interceptors.add(interceptor);
    return () => this.#interceptors.delete(interceptor);
  }

  /** What it returns resolves once the controller has opened both watches anew, which is the last thing that it does on starting. */
  expectNewWatches(): (signal: AbortSignal) => Promise<void> {
    const before = Object.values(this.watches).map((watches) => ({ watches, opened: watches.opened }));
    return async (signal) => {
      const deadline = now() + CONTROLLER_START_MS;
      for (const { watches, opened } of before) {
        if (
          await watches.changes.until(
            () => watches.opened > opened,
            signal,
            () => deadline,
          )
        )
          continue;
        throw new Error(`the controller manager opened no watch in ${CONTROLLER_START_MS / 1000} s`);
      }
    };
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
    this.#anonymous.destroy();
    this.#lender?.agent.destroy();
  }

  #agentFor(request: IncomingMessage): Agent {
    if (!this.#lender || request.headers.authorization) return this.#anonymous;
    const presented = request.socket instanceof TLSSocket && request.socket.getPeerX509Certificate()?.fingerprint256;
    return presented === this.#lender.fingerprint ? this.#lender.agent : this.#anonymous;
  }

  async #relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url: path = '/', headers } = request;
    const [pathname = '', query] = path.split('?');
    const [, namespace, found, name, subresource] = OBJECT_PATH.exec(pathname) ?? [];
    const resource = found as Subject['resource'] | undefined;
    const byTaintController = TAINT_CONTROLLER.test(headers['user-agent'] ?? '');
    const call = resource && name ? { resource, namespace, name, subresource, method, byTaintController } : undefined;
    const treatments = call ? [...this.#interceptors].flatMap((interceptor) => interceptor(call) ?? []) : [];

    const selection = new URLSearchParams(query);
    const whole =
      resource &&
      !name &&
      !namespace &&
      method === 'GET' &&
      !selection.has('fieldSelector') &&
      !selection.has('labelSelector');
    const watching = selection.get('watch') === 'true';
    if (whole && (!watching || selection.has('sendInitialEvents'))) this.watches[resource].forget();

    for (const { beforeSending } of treatments) await beforeSending?.();
    if (treatments.some(({ fail }) => fail)) {
      request.resume();
      for (const { onReply } of treatments) onReply?.(503);
      response.writeHead(503, { 'Content-Type': 'application/json' }).end(UNAVAILABLE);
      return;
    }

    const { host, port } = this.settings.upstream;
    const readable = whole && watching ? { 'accept-encoding': 'identity' } : {};
    const outgoing = send({
      host,
      port,
      method,
      path,
      headers: { ...headers, ...readable },
      agent: this.#agentFor(request),
    });
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    request.pipe(outgoing);
    const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
    reply.on('error', () => response.destroy());

    for (const { beforeReplying } of treatments) await beforeReplying?.();
    const status = reply.statusCode ?? 502;
    for (const { onReply } of treatments) onReply?.(status);
    response.writeHead(status, reply.headers);
    if (whole && watching && reply.statusCode === 200 && reply.headers['content-type']?.includes('json')) {
      this.watches[resource].carry(reply, response);
    } else {
      if (watching) response.flushHeaders();
      reply.pipe(response);
    }
  }
}
