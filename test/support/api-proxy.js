import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request as send } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { folderWith } from './cli.js';

/** A copy of a cluster's kubeconfig in a folder of its own, after `edit(cluster, user, folder)`. */
export function kubeconfigFrom({ kubeconfig }, edit, files = {}) {
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  edit(config.clusters[0].cluster, config.users[0].user);
  return join(folderWith({ ...files, kubeconfig: JSON.stringify(config) }), 'kubeconfig');
}

/**
 * An unreliable network between the harness and a real API server. `meddle(request, response)` may answer a request
 * itself and return 'answered', or return 'lose-reply' to let it take effect unanswered. `pathFor(request)` may delay a
 * request or change its path, and `carry(reply, response, url)` passes the body of a reply on.
 */
export async function startProxy(cluster) {
  const certificate = cluster.kubeconfig.replace('admin.kubeconfig', 'apiserver.crt');
  const tls = { cert: readFileSync(certificate), key: readFileSync(certificate.replace(/crt$/, 'key')) };
  const agent = new Agent({ keepAlive: true, ca: tls.cert });
  const watches = new Map();
  const proxy = {
    meddle: () => undefined,
    pathFor: ({ url }) => url,
    carry: (reply, response) => reply.pipe(response),
    requests: [],
  };

  const server = createServer({ ...tls, keepAliveTimeout: 0 }, async (request, response) => {
    const { method, url, headers } = request;
    proxy.requests.push({ method, url });
    const fate = proxy.meddle(request, response);
    if (fate === 'answered') return request.resume();
    const outgoing = send(cluster.api.server + (await proxy.pathFor(request)), { method, headers, agent }, (reply) => {
      reply.on('error', () => response.destroy());
      if (fate === 'lose-reply') return (reply.resume(), response.destroy());
      // `carry` may change the length.
      delete reply.headers['content-length'];
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      proxy.carry(reply, response, url);
      if (url.includes('watch=true')) watches.set(response, reply);
    });
    response.on('close', () => (watches.delete(response), outgoing.destroy()));
    request.pipe(outgoing.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return Object.assign(proxy, {
    kubeconfig: kubeconfigFrom(cluster, (entry) => (entry.server = `https://127.0.0.1:${server.address().port}`)),
    cutWatches: () => watches.forEach((_, response) => response.destroy()),
    /** They stay open, and say nothing more. */
    silenceWatches: () => watches.forEach((reply) => reply.unpipe()),
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  });
}

/**
 * A network beneath TLS. Each packet takes `oneWayMs`, so handshakes take their round trips too. `forget()` drops the
 * connections that are idle, as a firewall does: they stay open, and carry nothing more.
 */
export async function startLink(cluster, { oneWayMs = 0 } = {}) {
  const connections = new Set();
  const server = createTcpServer({ noDelay: true }, (near) => {
    const far = connect({ port: new URL(cluster.api.server).port, host: '127.0.0.1', noDelay: true });
    const connection = { near, far, usedAt: performance.now(), forgotten: false };
    connections.add(connection);
    const carry = (from, to) => {
      const later = (deliver) => setTimeout(() => connection.forgotten || deliver(), oneWayMs);
      from.on('data', (data) => {
        connection.usedAt = performance.now();
        later(() => to.write(data));
      });
      from.on('error', () => undefined).on('close', () => later(() => to.destroy()));
    };
    // TCP's own handshake.
    near.on('error', () => undefined);
    setTimeout(() => (carry(near, far), carry(far, near)), 2 * oneWayMs);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    kubeconfig: kubeconfigFrom(cluster, (entry) => (entry.server = `https://127.0.0.1:${server.address().port}`)),
    comeNear: () => void (oneWayMs = 0),
    forget(idleMs = 1000) {
      for (const one of connections) one.forgotten ||= performance.now() - one.usedAt >= idleMs;
    },
    stop() {
      server.close();
      for (const { near, far } of connections) for (const socket of [near, far]) socket.destroy();
    },
  };
}

export function answer(response, code, message) {
  response
    .writeHead(code, { 'content-type': 'application/json' })
    .end(JSON.stringify({ kind: 'Status', code, message }));
  return 'answered';
}
