import { execa } from 'execa';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { folderWith } from './cli.js';

const PROXY_VARIABLE = /^(npm_config_)?(https?_|all_|no_?)?proxy$/i;

/** Listens on loopback, and never keeps the tests from ending. */
export async function portOf(server) {
  await once(
    server
      .on('connection', (socket) => socket.unref())
      .listen(0, '127.0.0.1')
      .unref(),
    'listening',
  );
  return server.address().port;
}

export function splice(near, far) {
  pipeline(near, far.unref(), near, () => {});
}

/** An HTTP proxy that takes every request to one port of loopback, whichever host it names. */
export async function startForwardProxy(port) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const { method, headers, url } = request;
    const onward = { host: '127.0.0.1', port, method, headers, path: new URL(url).pathname };
    request.pipe(send(onward, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))));
  });
  server.on('connect', (request, socket) => {
    requests.push(request);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket, connect(port, '127.0.0.1'));
  });
  return { requests, address: `127.0.0.1:${await portOf(server)}` };
}

/** The same for SOCKS5. `names` are the hosts that it was asked to look up. */
export async function startSocksProxy(port) {
  const names = [];
  const server = createTcpServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    names.push(request.toString('latin1', 5, 5 + request[4]));
    socket.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
    splice(socket, connect(port, '127.0.0.1'));
  });
  return { names, address: `127.0.0.1:${await portOf(server)}` };
}

/** Runs `work` with these proxy variables, and with none of the machine's own. */
export async function withProxyVariables(variables, work) {
  const own = Object.entries(process.env).filter(([name]) => PROXY_VARIABLE.test(name));
  for (const [name] of own) delete process.env[name];
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, Object.fromEntries(own));
  }
}

/** A new certificate for 127.0.0.1 that can also sign others. It is self-signed unless `signer` is given. */
export async function newCertificate(subject, signer) {
  const [certFile, keyFile] = ['crt', 'key'].map((name) => join(folderWith(), name));
  const fixed =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -addext subjectAltName=IP:127.0.0.1';
  const signing = signer ? ['-CA', signer.certFile, '-CAkey', signer.keyFile] : [];
  await execa('openssl', [...fixed.split(' '), '-subj', subject, '-out', certFile, '-keyout', keyFile, ...signing]);
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}
