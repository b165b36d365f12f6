import type { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';

/** What a request to the API server is about. */
export interface ApiRequest {
  method: string;
  /** Empty for the core group. */
  group: string;
  resource: string;
  namespace?: string;
  name?: string;
  subresource?: string;
  isWatch: boolean;
  query: URLSearchParams;
  /** Equal for a list and for the watches that follow it: both are about the same objects. */
  selection: string;
}

/** A namespace has subresources of its own, which are not resources in it. */
const RESOURCE_PATH =
  /^\/(?:api|apis\/([^/]+))\/[^/]+(\/watch)?(?:\/namespaces\/([^/]+)(?!\/(?:status|finalize)\/?$))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?\/?$/;
const WRITES = ['POST', 'PUT', 'PATCH', 'DELETE'];
/** A POST to these only asks a question. */
const REVIEW_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];
const BINARY_TYPES = /application\/(vnd\.kubernetes\.protobuf|cbor(-seq)?)/g;

/** Nothing for discovery, health checks and the like. */
export function parseRequest({ method = 'GET', url = '/' }: IncomingMessage): ApiRequest | undefined {
  const [pathname = '', ...rest] = url.split('?');
  const [, group = '', oldWatch, namespace, resource, escaped, subresource] = RESOURCE_PATH.exec(pathname) ?? [];
  if (!resource) return undefined;
  const name = escaped && unescape(escaped);
  const query = new URLSearchParams(rest.join('?'));
  const isWatch = method === 'GET' && (oldWatch !== undefined || (!name && isOn(query.get('watch'))));
  const selection = JSON.stringify([
    group,
    resource,
    namespace,
    name,
    query.get('labelSelector') ?? '',
    query.get('fieldSelector') ?? '',
  ]);
  return { method, group, resource, namespace, name, subresource, isWatch, query, selection };
}

/** Whether it can change an object. A request to `proxy` only passes through the API server. */
export function isWrite({ method, group = '', subresource }: { method: string; group?: string; subresource?: string }) {
  return WRITES.includes(method) && subresource !== 'proxy' && !REVIEW_GROUPS.includes(group);
}

/** As the API server reads a flag: Python sends `True`, and a person may type `1`. */
export function isOn(value: string | null): boolean {
  return value !== null && !['0', 'false'].includes(value.toLowerCase());
}

/**
 * The same `Accept` header with JSON for protobuf and CBOR. client-go decodes a reply by its `Content-Type`, whatever
 * it asked for. The parameters stay, because they ask for a table or for metadata only.
 */
export function acceptingJson(accept = 'application/json'): string {
  return accept.replaceAll(BINARY_TYPES, 'application/json');
}
