import type { JsonObject } from '../../input/json.js';

/** By field number: the name of a string, that of a list of strings, or the name and the fields of a message. */
interface Fields {
  [number: number]: string | [string] | [string, Fields] | undefined;
}

// The numbers are those of Kubernetes' generated.proto files, which never change.
const OBJECT: Fields = { 1: ['metadata', { 1: 'name', 5: 'uid' }] };
const DELETE_OPTIONS: Fields = { 2: ['preconditions', { 1: 'uid' }], 5: ['dryRun'] };
const KINDS = new Map<unknown, Fields>([
  ['DeleteOptions', DELETE_OPTIONS],
  ['Eviction', { 2: ['deleteOptions', DELETE_OPTIONS] }],
  ['Status', { 5: ['details', { 6: 'uid' }] }],
]);

const PREFIX = 'k8s\0';
const [VARINT, WITH_LENGTH] = [0, 2];

/** Those fields of a body in Kubernetes' protobuf that say which object is meant, under their names in JSON. */
export function decodeIdentity(body: Buffer): JsonObject {
  const envelope = fieldsOf(body.subarray(PREFIX.length));
  const type = decode(envelope.get(1), { 2: 'kind' });
  return { ...type, ...decode(envelope.get(2), KINDS.get(type.kind) ?? OBJECT) };
}

function decode(message: Buffer | undefined, fields: Fields): JsonObject {
  const object: JsonObject = {};
  for (const [number, bytes] of message ? fieldsOf(message) : []) {
    const field = fields[number];
    if (typeof field === 'string') object[field] = bytes.toString();
    else if (field) object[field[0]] = field[1] ? decode(bytes, field[1]) : [bytes.toString()];
  }
  return object;
}

/** A message's strings and messages, by number. The messages that are read here have only integers besides. */
function fieldsOf(message: Buffer): Map<number, Buffer> {
  const fields = new Map<number, Buffer>();
  let at = 0;
  const varint = () => {
    for (let [value, factor] = [0, 1]; ; factor *= 128) {
      const byte = message.readUInt8(at++);
      value += (byte % 128) * factor;
      if (byte < 128) return value;
    }
  };
  while (at < message.length) {
    const tag = varint();
    if (tag % 8 !== VARINT && tag % 8 !== WITH_LENGTH) break;
    const value = varint();
    if (tag % 8 === WITH_LENGTH) fields.set(Math.floor(tag / 8), message.subarray(at, (at += value)));
  }
  return fields;
}
