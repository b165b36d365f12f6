import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';

const MOST_REPLICAS = 9;

/** Refuses a Store with too many replicas. `address` is HOST:PORT or :PORT, and `certs` is a folder. */
export function serveWebhook(address, certs) {
  const [host, port] = address.split(':');
  const tls = { cert: readFileSync(`${certs}/tls.crt`), key: readFileSync(`${certs}/tls.key`), keepAliveTimeout: 0 };
  createServer(tls, async (message, reply) => {
    const { apiVersion, kind, request } = await json(message);
    const allowed = request.object.spec.replicas <= MOST_REPLICAS;
    const status = allowed ? undefined : { message: `a Store has at most ${MOST_REPLICAS} replicas` };
    reply.setHeader('Content-Type', 'application/json');
    reply.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed, status } }));
  }).listen(port, host || undefined);
}
