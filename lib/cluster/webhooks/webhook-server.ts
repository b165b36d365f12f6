import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import type { V1ObjectMeta } from '@kubernetes/client-node';
import { Api } from '../../kube/client/api.js';
import { selfSignedFor } from './certificate.js';

/** Where the API server can reach this machine. */
export interface HostAddress {
  host: string;
  /** The only addresses that may connect. */
  callers?: string[];
}

/** Where the API server is to send a webhook's requests. `caBundle` is in base64. */
export interface Endpoint {
  url: string;
  caBundle: string;
}

/** As much of an AdmissionReview's request as is read. Nothing of it is kept. */
export interface AdmissionRequest {
  uid: string;
  operation: string;
  kind: { kind: string };
  subResource?: string;
  namespace?: string;
  name?: string;
  object?: { metadata?: V1ObjectMeta } | null;
  oldObject?: { metadata?: { deletionTimestamp?: string } } | null;
}

/** Answers why the webhook cannot be reached for this request. With nothing, or with a JSON patch, it is admitted. */
export type Gate = (request: AdmissionRequest, api: Api) => Promise<string | object[] | undefined>;

interface Running {
  server: Server;
  endpoint: Endpoint;
  /** It has connections of its own. Those of the run may all be taken by writes that wait for this server. */
  api: Api;
}

/**
 * Stands in for the servers of all admission webhooks on one cluster, and starts when the first is needed. It outlives
 * each of them, because the API server goes on calling a webhook for a moment after its removal.
 */
export class WebhookServer {
  readonly #gates = new Map<string, Gate>();
  #running?: Promise<Running>;

  constructor(
    private readonly kubeconfig: string,
    private readonly findAddress: () => Promise<HostAddress>,
  ) {}

  /** The gate is asked until `signal` fires. After that, the endpoint admits everything. */
  async serve(gate: Gate, signal: AbortSignal): Promise<Endpoint> {
    const { endpoint } = await (this.#running ??= this.#start());
    signal.throwIfAborted();
    const path = `/${randomUUID()}`;
    this.#gates.set(path, gate);
    signal.addEventListener('abort', () => this.#gates.delete(path));
    return { ...endpoint, url: `${endpoint.url}${path}` };
  }

  close(): void {
    const close = ({ api, server }: Running) => {
      api.close();
      server.close().closeAllConnections();
    };
    this.#running?.then(close, () => undefined);
  }

  async #start(): Promise<Running> {
    const { host, callers } = await this.findAddress();
    const certificate = selfSignedFor(host);
    // The API server does not try a call again, so only it may close an idle connection.
    const server = createServer({ ...certificate, keepAliveTimeout: 0 });
    server.on('connection', (socket: Socket) => {
      if (callers && !callers.includes(socket.remoteAddress ?? '')) socket.destroy();
    });
    await once(server.listen(0, host).unref(), 'listening');
    const api = await Api.connect({ kubeconfig: this.kubeconfig });
    server.on('request', (request: IncomingMessage, response: ServerResponse) => {
      this.#answer(request, api).then(
        ([status, body]) =>
          response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
        () => response.destroy(),
      );
    });
    const url = `https://${host}:${(server.address() as AddressInfo).port}`;
    return { server, api, endpoint: { url, caBundle: Buffer.from(certificate.cert).toString('base64') } };
  }

  /** To the API server, a 503 is a call that failed, so the webhook's failurePolicy decides. */
  async #answer(message: IncomingMessage, api: Api): Promise<[number, object]> {
    const { apiVersion, request } = (await json(message)) as { apiVersion: string; request: AdmissionRequest };
    const [path = ''] = (message.url ?? '').split('?');
    const answer = await this.#gates.get(path)?.(request, api);
    if (typeof answer === 'string')
      return [503, { apiVersion: 'v1', kind: 'Status', status: 'Failure', code: 503, message: answer }];
    const change = answer && { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(answer)).toString('base64') };
    return [200, { apiVersion, kind: 'AdmissionReview', response: { uid: request.uid, allowed: true, ...change } }];
  }
}
