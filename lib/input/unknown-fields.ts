import { isObject, type JsonObject, objectsIn, type Path, valueAt } from './json.js';

/** The OpenAPI schema of one kind. */
export interface KindSchema {
  schema: JsonObject;
  /** What a `$ref` points into. */
  document?: JsonObject;
  /**
   * `published` is what the API server serves, and `structural` is a CustomResourceDefinition's own. `converted` is the
   * same, as kubectl saw it in OpenAPI 2: without the fields of whatever is nullable or keeps unknown fields.
   */
  dialect: 'published' | 'structural' | 'converted';
}

export interface UnknownField {
  path: Path;
  /** The fields that may stand in its place. */
  known: string[];
}

const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const OF_EVERY_OBJECT = ['apiVersion', 'kind', 'metadata'];

/** The fields that the schema lacks. As for `kubectl apply`, one that is null does not count: it says nothing. */
export function unknownFieldsIn(object: object, { schema: root, document, dialect }: KindSchema): UnknownField[] {
  function* visit(value: unknown, given: unknown, path: Path, inKeepingList = false): Iterable<UnknownField> {
    const schema = resolve(given, document);
    if (!schema) return;
    const keepsUnknown = inKeepingList || schema[KEEPS_UNKNOWN] === true;
    if (dialect === 'converted' && (keepsUnknown || schema.nullable)) return;
    if (Array.isArray(value))
      for (const [index, item] of value.entries()) yield* visit(item, schema.items, [...path, index], keepsUnknown);
    if (!isObject(value)) return;

    const { properties, additionalProperties, type } = schema;
    // With no properties, a built-in type takes anything, and a custom one takes nothing.
    const isCustom = dialect === 'structural' && path[0] !== 'metadata';
    const isClosed = isObject(properties) || (isCustom && type === 'object');
    for (const [field, inner] of Object.entries(value)) {
      if (inner === null || inner === undefined) continue;
      if (schema['x-kubernetes-embedded-resource'] && OF_EVERY_OBJECT.includes(field)) continue;
      const own = valueAt(properties, [field]) ?? additionalProperties;
      if (own) yield* visit(inner, own, [...path, field]);
      else if (isClosed && !keepsUnknown) yield { path: [...path, field], known: Object.keys(properties ?? {}) };
    }
  }
  return [...visit(object, root, [])];
}

/** OpenAPI 3 puts a reference into `allOf`, so that it can have a description beside it. */
function resolve(schema: unknown, document?: JsonObject): JsonObject | undefined {
  if (!isObject(schema)) return undefined;
  const reference = schema.$ref ?? objectsIn(schema.allOf)[0]?.$ref;
  const found = typeof reference === 'string' ? valueAt(document, reference.split('/').slice(1)) : schema;
  return isObject(found) ? found : undefined;
}
