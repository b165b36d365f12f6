import { CLUSTER_OPTIONS, type ClusterOptions } from '../../cluster/flags/options.js';
import type { Operator } from '../../cluster/operators/operator.js';
import { placeIn, readDocuments, type Source } from '../../input/documents.js';
import { describeType, isObject, type JsonObject, type Path } from '../../input/json.js';
import { Budget, SETTINGS_FILE_LIMITS } from '../../input/limits.js';
import type { VendorClaims } from '../../model/claims.js';
import { checkClusterOptions, withPathsFrom } from '../../cluster/flags/check-options.js';
import { parseFields } from '../../input/parse-fields.js';
import { at, FieldError } from '../../input/field-error.js';
import { checkPool, type NodePool } from '../../script/node-pools.js';
import { headOf } from '../../steps/head.js';
import { InputError, messageOf } from '../../support/input-error.js';
import type { OptionName } from '../options.js';
import type { ValueType } from '../values.js';
import { operatorsOf } from './operators.js';
import { KEYS, SETTINGS } from './schema.js';
import { claimsOf } from './vendor-claims.js';

export interface SettingsFile {
  /** As the user would type it. */
  path: string;
  /** As if they had been typed in the working folder. A switch that is off is left out. */
  flags: Partial<Record<OptionName, string[]>>;
  clusterOptions: ClusterOptions;
  images: string[];
  operators: Operator[];
  /** For a rehearsal whose input has no nodes. */
  nodes?: NodePool[];
  /** Not yet held against today's date. */
  claims: VendorClaims;
}

/** An empty one of these is a claim too: it takes the place of a stored list. */
const CLAIMS = ['accept', 'backported'];

/** Reads and checks the whole file, also the keys that this command has no use for. */
export function readSettingsFile(path: string): SettingsFile {
  const [source, second] = readDocuments(path, new Budget(SETTINGS_FILE_LIMITS));
  if (!source) return { path, flags: {}, clusterOptions: {}, images: [], operators: [], claims: {} };
  if (second) throw new InputError(`${placeIn(second, [])}: a settings file is one document. Remove the "---".`);
  try {
    const written = parseFields(SETTINGS, mappingOf(source), 'the settings file');
    const options: ClusterOptions = Object.fromEntries(CLUSTER_OPTIONS.map((name) => [name, written[name]]));
    const flags: SettingsFile['flags'] = {};
    for (const [key, { value }] of KEYS) {
      const items = [written[key] ?? []].flat();
      if (items.length === 0 || items[0] === false) continue;
      flags[key] = items.map((item, index) => at([key, index], () => asTyped(key, value, String(item), path)));
    }
    return {
      path,
      flags,
      clusterOptions: withPathsFrom(path, checkClusterOptions(options)),
      images: [...new Set(written.images)],
      operators: operatorsOf(path, written.operators),
      nodes: poolsOf(written.nodes),
      claims: claimsOf(written),
    };
  } catch (error) {
    throw error instanceof FieldError
      ? new InputError(`${placeIn(source, error.path, error.part)}: ${error.message}`)
      : error;
  }
}

function poolsOf(nodes: Parameters<typeof headOf>[0]['nodes']): NodePool[] | undefined {
  const { pools, nodes: count } = headOf({ nodes });
  pools?.forEach((pool, index) => at(['nodes', index], () => checkPool(pool)));
  return pools ?? (count ? [{ count }] : undefined);
}

function mappingOf(source: Source): JsonObject {
  const { value } = source;
  if (!isObject(value))
    throw new FieldError([], `settings are a mapping, but this is ${describeType(value)}. Write "cluster: kind".`);
  if ('steps' in value)
    throw new FieldError(['steps'], 'this is a step file, where settings should be. Give it another name.', 'key');
  // YAML lets the last of two equal keys win, and a forgotten dash would then drop an acceptance.
  const repeated = keysIn(value).find((path) => source.isRepeated(path));
  if (repeated) throw new FieldError(repeated, `this has "${repeated.at(-1) ?? ''}" twice. Keep one.`, 'key');
  // A list whose items are all commented out is read as null.
  const entries = Object.entries(value).map(([key, one]) => [key, one ?? (CLAIMS.includes(key) ? [] : undefined)]);
  return Object.fromEntries(entries) as JsonObject;
}

function keysIn(value: unknown, path: Path = []): Path[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => keysIn(item, [...path, index]));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[...path, key], ...keysIn(inner, [...path, key])]);
}

function asTyped(key: OptionName, { read, fromFile }: ValueType, written: string, file: string): string {
  const text = fromFile?.(written, file) ?? written;
  try {
    read([text]);
    return text;
  } catch (error) {
    throw new InputError(`${key}: ${messageOf(error)}`);
  }
}
