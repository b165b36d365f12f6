export type JsonObject = Record<string, unknown>;

/** Keys and indexes, from the root of a document. */
export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as JsonObject)[step];
  }
  return value;
}

/** The path of every list that is the value of a key that `matches`, at any depth. */
export function listsNamed(root: unknown, matches: (key: string) => boolean): Path[] {
  const found: Path[] = [];
  const path: (string | number)[] = [];
  (function visit(parent: unknown) {
    if (typeof parent !== 'object' || parent === null) return;
    for (const [key, value] of Array.isArray(parent) ? parent.entries() : Object.entries(parent)) {
      path.push(key);
      if (Array.isArray(value) && typeof key === 'string' && matches(key)) found.push([...path]);
      else visit(value);
      path.pop();
    }
  })(root);
  return found;
}

/** What a value is, for a message. It never quotes text, which may be a secret. */
export function describeType(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'a mapping';
  if (typeof value === 'number' || typeof value === 'boolean') return `the ${typeof value} ${String(value)}`;
  return typeof value === 'string' ? 'text' : 'empty';
}

/** The mappings in what should be a list of them. */
export function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** Takes fields out of a mapping, and answers with the names of those that were there. */
export function removeFields(object: unknown, ...fields: string[]): string[] {
  if (!isObject(object)) return [];
  const present = fields.filter((field) => object[field] !== undefined && object[field] !== null);
  for (const field of present) Reflect.deleteProperty(object, field);
  return present;
}
