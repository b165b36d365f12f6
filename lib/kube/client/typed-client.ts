import type * as ClientNode from '@kubernetes/client-node';
import { createRequire } from 'node:module';
import { hasStatus } from './api-error.js';
import type { Api } from './api.js';

export type ClientClass<Client> = new (configuration: ClientNode.Configuration) => Client;

/** Loading it takes most of a second, which a command that only lists scenarios is spared. */
export function clientNode(): typeof ClientNode {
  return createRequire(import.meta.url)('@kubernetes/client-node') as typeof ClientNode;
}

/** Stands for each of client-node's typed clients, and loads the real one when it is used. */
export const CLIENT_CLASSES = new Proxy({} as typeof ClientNode, {
  get: (_, name: 'CoreV1Api') =>
    function (configuration: ClientNode.Configuration) {
      return new (clientNode()[name])(configuration);
    },
});

/** Makes client-node's typed clients, on the harness's connection. They can only read, as nothing would undo a write. */
export async function typedClients(api: Api, signal: AbortSignal) {
  const library = await import('@kubernetes/client-node');
  const httpApi = library.wrapHttpLibrary({
    async send(request) {
      const { pathname, search } = new URL(request.getUrl());
      if (request.getHttpMethod() !== library.HttpMethod.GET) {
        throw new Error(
          `The typed client only reads. Use a verb of the scenario to change ${pathname}, so that it is recorded and undone.`,
        );
      }
      const [status, body] = await api.get(pathname + search, { signal }).then(
        (object) => [200, object] as const,
        (error: unknown) => {
          if (!hasStatus(error, 403, 404)) throw error;
          return [error.status, { code: error.status, message: error.message }] as const;
        },
      );
      const text = JSON.stringify(body);
      const content = { text: () => Promise.resolve(text), binary: () => Promise.resolve(Buffer.from(text)) };
      return new library.ResponseContext(status, { 'content-type': 'application/json' }, content);
    },
  });
  const configuration = library.createConfiguration({
    baseServer: new library.ServerConfiguration(api.server, {}),
    httpApi,
  });
  const make = <Client>(Class: ClientClass<Client>): Client => new Class(configuration);
  return { make, core: make(library.CoreV1Api) };
}
