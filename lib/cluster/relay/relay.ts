import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Agent, createServer, request as send, type Server } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createSecureContext, TLSSocket } from 'node:tls';
import type { CallEntry, ReplyEntry } from '../../model/history/call-entries.js';
import { type Caller, idOfOperator } from '../../model/history/callers.js';
import { isAboutPodsOrNodes } from '../../model/history/deleting-calls.js';
import { CONTROLLERS } from '../../model/rules/deadlines/evictors.js';
import { detailsOfWrite, objectInReply, type WriteDetails } from './bodies.js';
import { HeldWatches, isOfKind, RESOURCES } from './held-watches.js';
import { acceptingJson, type ApiRequest, isWrite, parseRequest } from './request.js';
import { onSlowConnection } from './slow-connections.js';
import { tunnel } from './tunnel.js';

export interface RelaySettings {
  /** The address to listen on. */
  host: string;
  /** The API server's own serving certificate and key, so that a client trusts the relay as it trusts the server. */
  serving: { cert: string; key: string };
  upstream: { host: string; port: number; ca: string; servername?: string };
  /** The only addresses that may connect. Without it, `host` must be loopback. */
  callers?: string[];
  /** The controller manager's client certificate. It is presented upstream only for a caller that presented it to us. */
  identity?: { cert: string; key: string };
  /** Its client is the operator of this name, whatever that calls itself. Only an operator's bodies are read. */
  operator?: string;
}

/** An operator's request, or the controller manager's about pods, nodes or devices. A watch is not one. */
export type Call = Omit<CallEntry, 'type' | 'at' | 'id'>;

export type Reply = Omit<ReplyEntry, 'type' | 'at' | 'id'>;

/** What is to happen to a call. Each promise holds it up until it resolves. */
export interface Treatment {
  beforeSending?: () => Promise<void>;
  beforeReplying?: () => Promise<void>;
  /** It is answered with this status, and never reaches the API server. */
  failWith?: keyof typeof REFUSALS;
  /** The connection breaks in place of the reply. */
  loseReply?: boolean;
  /** Told as the reply goes to the caller. */
  onReply?: (reply: Reply) => void;
  /** Told when the call is over, also if it got no reply. */
  onClose?: () => void;
}

export type Interceptor = (call: Call) => Treatment | undefined;

/** `controller` is the name in the caller's user agent. */
type AnswerListener = (request: ApiRequest | undefined, status: number, controller: string) => void;

/** Neither has a Retry-After, so the program decides whether to try again, and not its client library. */
const REFUSALS = { 429: 'TooManyRequests', 503: 'ServiceUnavailable' };

/**
 * Sits between the API server and one program: the controller manager or an operator. It does only what a slow
 * network or a busy server could.
 */
export class Relay {
  readonly watches = new HeldWatches();
  /** While it is set, every request waits for it, as if the network were down. */
  outage?: Promise<unknown>;
  /** Told of each request as its answer begins. */
  readonly onAnswered = new Set<AnswerListener>();
  /** Told since when its client may have waited to be connected, if that was long. */
  onHeldUp?: (fromClockMs: number) => void;
  readonly #tunnels = new Set<Duplex>();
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
    // Each watch has a connection of its own, and would otherwise parse the certificates again.
    const agentWith = (own?: RelaySettings['identity']) =>
      new Agent({ keepAlive: true, servername, secureContext: createSecureContext({ ca, ...own }) });
    this.#anonymous = agentWith();
    this.#lender = identity && {
      agent: agentWith(identity),
      fingerprint: new X509Certificate(identity.cert).fingerprint256,
    };
    // Each controller has a token and no certificate, so a certificate is asked for but not demanded.
    const tls = { ...serving, ...(identity && { ca, requestCert: true, rejectUnauthorized: false }) };
    this.#server = createServer({ ...tls, keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
      this.#relay(request, response).catch(() => response.destroy());
    });
    this.#server.on('upgrade', (request, socket, head) => this.#upgrade(request, socket, head));
    onSlowConnection(this.#server, (from) => this.onHeldUp?.(from));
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

  /** Shows every call to the interceptor, until what it returns is called. */
  intercept(interceptor: Interceptor): () => void {
    this.#interceptors.add(interceptor);
    return () => this.#interceptors.delete(interceptor);
  }

  hangUp(): void {
    this.#server.closeAllConnections();
    for (const socket of this.#tunnels) socket.destroy();
  }

  close(): void {
    this.#server.close();
    this.hangUp();
    this.#anonymous.destroy();
    this.#lender?.agent.destroy();
  }

  #agentFor(request: IncomingMessage): Agent {
    if (!this.#lender || request.headers.authorization) return this.#anonymous;
    const presented = request.socket instanceof TLSSocket && request.socket.getPeerX509Certificate()?.fingerprint256;
    return presented === this.#lender.fingerprint ? this.#lender.agent : this.#anonymous;
  }

  #follows(request: ApiRequest): boolean {
    return this.settings.operator !== undefined || RESOURCES.some((kind) => isOfKind(kind, request));
  }

  #callOf(request: ApiRequest, { headers }: IncomingMessage, body?: Buffer): Call | undefined {
    const { method, group, resource, subresource, namespace, query } = request;
    const details: WriteDetails = body ? detailsOfWrite(request, { headers, body }) : { isDryRun: query.has('dryRun') };
    const { uid, digest, isDryRun } = details;
    const name = request.name ?? details.name ?? '';
    const { operator } = this.settings;
    const isOfOne = isAboutPodsOrNodes(request) && (name !== '' || method === 'DELETE');
    const isRead = method === 'GET' && this.#follows(request);
    if (isDryRun || request.isWatch || !(body ?? (isOfOne || isRead))) return undefined;
    const by = operator === undefined ? controllerBehind(headers['user-agent']) : idOfOperator(operator);
    return { by, method, group: group || undefined, resource, subresource, namespace, name, uid, digest };
  }

  #forward(incoming: IncomingMessage, path = incoming.url, headers: OutgoingHttpHeaders = {}): ClientRequest {
    const { host, port } = this.settings.upstream;
    const [{ method }, agent] = [incoming, this.#agentFor(incoming)];
    return send({ host, port, method, path, headers: { ...incoming.headers, ...headers }, agent });
  }

  /** Asks for the events in plain JSON, so that they can be told apart. */
  #forwardWatch(incoming: IncomingMessage, request: ApiRequest): ClientRequest {
    const { url = '', headers } = incoming;
    const version = this.watches.versionFor(request, headers.accept ?? '');
    if (version) request.query.set('resourceVersion', version);
    const path = version ? `${url.split('?')[0] ?? ''}?${request.query.toString()}` : url;
    return this.#forward(incoming, path, { accept: acceptingJson(headers.accept), 'accept-encoding': 'identity' });
  }

  async #relay(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = parseRequest(incoming);
    const readsBody = request && this.settings.operator !== undefined && isWrite(request);
    const body = readsBody ? await buffer(incoming.iterator({ destroyOnReturn: false })) : undefined;
    const call = request && this.#callOf(request, incoming, body);
    const watch = request?.isWatch && this.#follows(request) ? request : undefined;
    const treatments = call ? [...this.#interceptors].flatMap((interceptor) => interceptor(call) ?? []) : [];
    if (request?.method === 'GET' && !request.isWatch) this.watches.sawList(request);

    for (const { onClose } of treatments) if (onClose) response.once('close', onClose);
    for (const { beforeSending } of treatments) await beforeSending?.();
    if (this.outage) await this.outage;
    // A caller that has died or given up takes its request with it.
    if (incoming.socket.destroyed) return;
    const code = treatments.find(({ failWith }) => failWith)?.failWith;
    if (code) {
      incoming.resume();
      for (const { onReply } of treatments) onReply?.({ status: code });
      const failure = { status: 'Failure', reason: REFUSALS[code], code, message: 'failed by evictest' };
      response
        .writeHead(code, { 'Content-Type': 'application/json' })
        .end(JSON.stringify({ kind: 'Status', apiVersion: 'v1', ...failure }));
      return;
    }

    const outgoing = watch ? this.#forwardWatch(incoming, watch) : this.#forward(incoming);
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    if (body) outgoing.end(body);
    else incoming.pipe(outgoing);
    const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
    reply.on('error', () => response.destroy());

    const status = reply.statusCode ?? 502;
    // The reply to a DELETE of a collection is a list, and may be long.
    const namesObject = body && status < 300 && (call?.name !== '' || call.method === 'POST');
    const replyBody = namesObject && treatments.some(({ onReply }) => onReply) ? await buffer(reply) : undefined;
    const told = replyTo(call, reply, replyBody);

    for (const { beforeReplying } of treatments) await beforeReplying?.();
    const isLost = treatments.some(({ loseReply }) => loseReply);
    for (const { onReply } of treatments) onReply?.(isLost ? { ...told, lost: true } : told);
    if (isLost) return void response.destroy();
    response.writeHead(status, reply.headers);
    if (watch && status === 200 && reply.headers['content-type']?.includes('json')) {
      this.watches.carry(watch, incoming.headers.accept ?? '', reply, response);
    } else if (replyBody) response.end(replyBody);
    else {
      if (request?.isWatch) response.flushHeaders();
      reply.pipe(response);
    }
    this.#answered(incoming, request, status);
  }

  #answered({ headers }: IncomingMessage, request: ApiRequest | undefined, status: number): void {
    for (const listener of this.onAnswered) listener(request, status, nameIn(headers['user-agent']));
  }

  /** `kubectl exec`, port forwarding, and the watches of Java clients. */
  #upgrade(incoming: IncomingMessage, socket: Duplex, head: Buffer): void {
    const request = parseRequest(incoming);
    this.#tunnels.add(socket.on('close', () => this.#tunnels.delete(socket)));
    tunnel(this.#forward(incoming), socket, head, (status) => {
      if (request?.isWatch && status === 101) this.watches.carryUnread(request, socket);
      this.#answered(incoming, request, status);
    });
  }
}

/** A controller's user agent ends in its name, or in that of its account. */
function nameIn(userAgent = ''): string {
  return userAgent.split(/[/:]/).at(-1) ?? '';
}

function controllerBehind(userAgent?: string): Caller {
  const name = nameIn(userAgent);
  return CONTROLLERS.find(({ userAgents }) => userAgents.includes(name))?.id ?? 'controller-manager';
}

function replyTo(call: Call | undefined, { statusCode: status = 502, headers }: IncomingMessage, body?: Buffer): Reply {
  if (!body) return { status };
  const { name, uid } = objectInReply({ headers, body });
  return { status, uid, ...(call?.name === '' && { name }) };
}
