import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { now, sleep } from '../../support/clock.js';
import type { HostAddress } from '../webhooks/webhook-server.js';

/** The API server gives up on a TLS handshake after 10 s. */
const PATIENCE_MS = 9000;

export async function connectOnLoopback(port: number): Promise<Socket> {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  return socket;
}

/** Joins each caller of the server to a new connection, until either hangs up. */
export function forward(server: Server, open: (caller: Socket) => Promise<Socket>): void {
  server.on('connection', (caller: Socket) => {
    caller.setNoDelay().on('error', () => undefined);
    open(caller).then(
      (target) => {
        if (caller.destroyed) return void target.destroy();
        target.setNoDelay().on('error', () => undefined);
        target.once('close', () => caller.destroySoon());
        caller.once('close', () => target.destroySoon());
        caller.pipe(target).pipe(caller);
      },
      () => caller.destroy(),
    );
  });
}

/** Listens where the API server can call. While the operator restarts, a caller waits as it would on a slow network. */
export async function listenFor(
  { host, callers }: HostAddress,
  open: () => Promise<Socket>,
  signal: AbortSignal,
): Promise<number> {
  const server = createServer();
  forward(server, async (caller) => {
    if (callers && !callers.includes(caller.remoteAddress ?? '')) throw new Error('it is not the API server');
    for (const deadline = now() + PATIENCE_MS; now() < deadline && !caller.destroyed;) {
      const socket = await open().catch(() => undefined);
      if (socket) return socket;
      await sleep(50, signal);
    }
    throw new Error('the operator does not listen');
  });
  await once(server.listen({ port: 0, host, signal }), 'listening');
  return (server.address() as AddressInfo).port;
}
