import { createHmac, randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { load } from 'js-yaml';
import { objectsIn, type Path, valueAt } from '../../input/json.js';
import { decodeIdentity } from './protobuf.js';
import type { ApiRequest } from './request.js';

// All that is taken from the body of a write and of its reply. No other part of a body leaves this file.

export interface Message {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface WriteDetails {
  /** Of the object that is created, whose name is not in the URL. */
  name?: string;
  /** The API server must refuse the write unless the object has this UID. */
  uid?: string;
  digest?: string;
  isDryRun: boolean;
}

/** With a plain hash, a reader of a history could try out guesses of a password. This key is never stored. */
const DIGEST_KEY = randomBytes(32);
const DIGEST_LENGTH = 16;

export function detailsOfWrite({ method, subresource, query }: ApiRequest, message: Message): WriteDetails {
  if (message.body.length === 0) return { isDryRun: query.has('dryRun') };
  const digest = createHmac('sha256', DIGEST_KEY).update(message.body).digest('hex').slice(0, DIGEST_LENGTH);
  const object = parse(message);
  if (method === 'DELETE' || subresource === 'eviction') {
    const options = method === 'DELETE' ? object : valueAt(object, ['deleteOptions']);
    // The server ignores the query of a DELETE that has a body.
    const isDryRun = !!nameAt(options, 'dryRun', 0) || (method !== 'DELETE' && query.has('dryRun'));
    return { digest, uid: nameAt(options, 'preconditions', 'uid'), isDryRun };
  }
  const isDryRun = query.has('dryRun');
  if (method === 'POST' && !subresource) return { digest, name: nameAt(object, 'metadata', 'name'), isDryRun };
  const test = objectsIn(object).find(({ op, path }) => op === 'test' && path === '/metadata/uid');
  return { digest, uid: nameAt(test, 'value') ?? nameAt(object, 'metadata', 'uid'), isDryRun };
}

/** The object that a write has acted on, by its reply. The reply to an eviction names none. */
export function objectInReply(message: Message): { name?: string; uid?: string } {
  const object = parse(message);
  return {
    name: nameAt(object, 'metadata', 'name'),
    uid: nameAt(object, 'metadata', 'uid') ?? nameAt(object, 'details', 'uid'),
  };
}

/** Nothing for a body that cannot be read. It is passed on all the same, and the API server says what is wrong. */
function parse({ headers, body }: Message): unknown {
  const type = headers['content-type'] ?? '';
  try {
    const plain = headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body;
    if (type.includes('protobuf')) return decodeIdentity(plain);
    return type.includes('yaml') ? load(plain.toString()) : JSON.parse(plain.toString());
  } catch {
    return undefined;
  }
}

/** Protobuf has an empty string for a field that is not set. */
function nameAt(object: unknown, ...path: Path): string | undefined {
  const value = valueAt(object, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
