import { isObject, type JsonObject, objectsIn, valueAt } from '../../input/json.js';
import { defines, groupOf, isBuiltInGroup } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import type { KindSchema } from '../../input/unknown-fields.js';
import { atLeast } from '../../model/kubernetes/version.js';
import { ignoring } from './api-error.js';
import type { Api } from './api.js';
import { findKind } from './discovery.js';

type Typed = Pick<KubeObject, 'apiVersion' | 'kind'>;

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const published = new WeakMap<Api, Map<string, Promise<JsonObject | undefined>>>();

/**
 * The schema that kubectl holds an object of this kind to. Nothing, if it takes any field. `definitions` are
 * CustomResourceDefinitions that the cluster may not have yet.
 */
export async function schemaOf(
  api: Api,
  typed: Typed,
  definitions: readonly KubeObject[],
): Promise<KindSchema | undefined> {
  const definition = definitions.findLast((one) => defines(one, typed)) ?? (await definitionInCluster(api, typed));
  if (!definition) return publishedSchemaOf(api, typed);
  const version = objectsIn(valueAt(definition, ['spec', 'versions'])).find(
    ({ name }) => typed.apiVersion === `${groupOf(typed)}/${String(name)}`,
  );
  const schema = valueAt(version, ['schema', 'openAPIV3Schema']);
  const keepsAll = valueAt(definition, ['spec', 'preserveUnknownFields']) ?? definition.apiVersion.endsWith('v1beta1');
  if (!isObject(schema) || keepsAll === true) return undefined;
  // The server adds these three fields to every custom kind, as every other kind has them.
  const common = await publishedSchemaOf(api, { apiVersion: 'v1', kind: 'ConfigMap' });
  const metadata = valueAt(common?.schema, ['properties', 'metadata']);
  const properties = { ...(schema.properties as object | undefined), apiVersion: ANYTHING, kind: ANYTHING, metadata };
  return {
    schema: isObject(schema.properties) || atLeast(api.version, '1.25.0') ? { ...schema, properties } : schema,
    document: common?.document,
    // The server checks the fields from 1.25. Before that kubectl did, with a schema that says less.
    dialect: atLeast(api.version, '1.25.0') ? 'structural' : 'converted',
  };
}

const ANYTHING = { 'x-kubernetes-preserve-unknown-fields': true };

/** It is there before its schema is published. An account that may not read it has only the published schema. */
async function definitionInCluster(api: Api, typed: Typed): Promise<KubeObject | undefined> {
  const served = isBuiltInGroup(groupOf(typed)) ? undefined : await findKind(api, typed);
  const path = served && `${DEFINITIONS}/${served.plural}.${groupOf(typed)}`;
  return path ? api.get<KubeObject>(path, { untimed: true }).catch(ignoring(403, 404)) : undefined;
}

async function publishedSchemaOf(api: Api, typed: Typed): Promise<KindSchema | undefined> {
  if (!(await findKind(api, typed))) return undefined;
  const [group, version] = [groupOf(typed), typed.apiVersion.split('/').at(-1)];
  // Version 3 has a document for each group. The one document of version 2 can be very large on today's clusters.
  const hasV3 = atLeast(api.version, '1.27.0');
  const document = await read(api, hasV3 ? `/openapi/v3/${group ? 'apis' : 'api'}/${typed.apiVersion}` : '/openapi/v2');
  const schemas = Object.values(valueAt(document, hasV3 ? ['components', 'schemas'] : ['definitions']) ?? {});
  const schema = objectsIn(schemas).find((one) =>
    objectsIn(one['x-kubernetes-group-version-kind']).some(
      (served) => served.group === group && served.version === version && served.kind === typed.kind,
    ),
  );
  return schema && { schema, document, dialect: 'published' };
}

/** Once for each cluster, unless it fails. An aggregated API need not publish one. */
function read(api: Api, path: string): Promise<JsonObject | undefined> {
  const known = published.get(api) ?? new Map<string, Promise<JsonObject | undefined>>();
  const reading =
    known.get(path) ??
    api
      .get<JsonObject>(path, { untimed: true })
      .then(({ components, definitions }) => ({ components, definitions }), ignoring(404))
      .catch((error: unknown) => {
        known.delete(path);
        throw error;
      });
  published.set(api, known.set(path, reading));
  return reading;
}
