import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';
import { FIXTURES, readLines, resourceOf } from './recorded-run.js';

/**
 * Serves what a real API server once sent, in the same order for each resource, and only to the same requests.
 *
 * `finished` resolves when the recorder has read all of it, which it shows by asking for more. It rejects on a request
 * that the real run did not make. `before(request)` may return a promise, to hold a request up.
 */
export async function startReplay(name) {
  const exchanges = readLines(join(FIXTURES, `${name}.streams.jsonl`));
  const [left, drained] = [[...exchanges], new Set()];
  let finish, fail;
  const finished = new Promise((...settlers) => ([finish, fail] = settlers));
  const replay = { exchanges, finished, before() {} };

  const server = createServer(async (request, response) => {
    const [{ url }, resource] = [request, resourceOf(request.url)];
    await replay.before(request);
    if (url === '/version') return response.end(JSON.stringify({ gitVersion: 'v1.34.3' }));
    // The monitor asks for a node that is not there.
    if (!resource) return response.writeHead(404).end();

    const index = left.findIndex((exchange) => exchange.resource === resource);
    if (index < 0) {
      response.flushHeaders();
      return drained.add(resource).size === 3 && finish();
    }
    const [{ url: recorded, status, lines, halfLine = '', cut }] = left.splice(index, 1);
    if (url !== recorded) fail(new Error(`The recorder asked for ${url}, but the real run asked for ${recorded}`));
    const body = lines.map((line) => `${JSON.stringify(line)}\n`).join('') + halfLine;
    response.writeHead(status).flushHeaders();
    response.write(body, () => (cut ? response.destroy() : response.end()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const kubeconfig = JSON.stringify({
    clusters: [{ name: 'replay', cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
    contexts: [{ name: 'replay', context: { cluster: 'replay', user: 'nobody' } }],
    'current-context': 'replay',
  });
  return Object.assign(replay, {
    kubeconfig: join(folderWith({ kubeconfig }), 'kubeconfig'),
    stop: () => server.close().closeAllConnections(),
  });
}
