import type { Configuration } from '@kubernetes/client-node';
import { hasStatus } from './api-error.js';
import type { Api } from './api.js';

export type ClientClass<Client> = new (configuration: Configuration) => Client;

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
