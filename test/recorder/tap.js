import { createInterface } from 'node:readline';
import { startProxy } from '../support/api-proxy.js';
import { until } from '../support/cli.js';
import { resourceOf } from './recorded-run.js';

/** The recorder never reads them, and they are half of each object. */
const withoutManagedFields = (key, value) => (key === 'managedFields' ? undefined : value);

/**
 * Stands between a recorder and a real API server, and notes each list and watch as the recorder receives it:
 * `{ resource, url, lines, halfLine, cut }`.
 */
export async function startTap(cluster) {
  const proxy = await startProxy(cluster);
  const open = new Map();
  const tap = { exchanges: [], kubeconfig: proxy.kubeconfig, stop: proxy.stop };
  const [paused, toBreak] = [new Map(), new Set()];

  let frozen = false;

  function cut(resource) {
    const { exchange, response } = open.get(resource);
    exchange.cut = true;
    response.write(exchange.halfLine ?? '', () => response.destroy());
  }

  proxy.pathFor = async ({ url }) => {
    await paused.get(resourceOf(url));
    return url.replace(/timeoutSeconds=\d+/, (asked) =>
      tap.watchSeconds ? `timeoutSeconds=${tap.watchSeconds}` : asked,
    );
  };
  proxy.carry = (reply, response, url) => {
    const resource = resourceOf(url);
    if (!resource) return reply.pipe(response);
    const exchange = { resource, url, status: reply.statusCode, lines: [] };
    tap.exchanges.push(exchange);
    open.set(resource, { exchange, response });
    createInterface({ input: reply })
      .on('error', () => response.destroy())
      .on('close', () => exchange.cut || response.end())
      .on('line', (line) => {
        if (exchange.cut || frozen) return;
        const object = JSON.parse(line, withoutManagedFields);
        const text = JSON.stringify(object);
        if (toBreak.delete(resource)) {
          exchange.halfLine = text.slice(0, text.length / 2);
          return cut(resource);
        }
        exchange.lines.push(object);
        response.write(`${text}\n`);
      });
  };

  return Object.assign(tap, {
    /** The next event of this watch is cut off in the middle. */
    breakNextLine: (resource) => toBreak.add(resource),

    /** Cuts these watches, and lets them connect again only when `work` is done. */
    async whileDisconnected(resources, work) {
      let resume;
      const resumed = new Promise((resolve) => (resume = resolve));
      for (const resource of resources) (paused.set(resource, resumed), cut(resource));
      await work();
      resume();
      await tap.untilWatching();
    },

    /** The latest list or watch of this resource. */
    latest: (resource) => open.get(resource)?.exchange,

    untilWatching: () =>
      until(() =>
        ['nodes', 'pods', 'events']
          .map(tap.latest)
          .every((exchange) => exchange?.url.includes('watch=true') && !exchange.cut),
      ),

    /** Passes nothing more on, so that the recorder can finish reading what has been noted. */
    freeze: () => void (frozen = true),
  });
}
