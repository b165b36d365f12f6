import type { Api } from '../kube/client/api.js';
import { schemaOf } from '../kube/client/schemas.js';
import { placeIn } from '../input/documents.js';
import type { Path } from '../input/json.js';
import { titleOf } from '../input/kinds.js';
import type { KubeObject, Manifest } from '../input/objects.js';
import { unknownFieldsIn } from '../input/unknown-fields.js';
import { groupBy } from '../support/group-by.js';
import { asWritten } from '../input/release-namespace.js';
import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';

const MOST_NAMED = 10;
export const OR_SKIP_VALIDATION =
  'To send it all the same, as kubectl does with --validate=false, add that flag to a pasted line, or "validate: false" to a step or a verb.';

const origins = new WeakMap<KubeObject, Manifest>();

/** Their objects. If one of those is refused later, the error gives its file and line. */
export function objectsOf(manifests: readonly Manifest[]): KubeObject[] {
  for (const manifest of manifests) origins.set(asWritten(manifest.object), manifest);
  return manifests.map(({ object }) => object);
}

/** Refuses the misspelt and misplaced tolerations of objects from files. That takes no cluster. */
export function checkTolerationFields(objects: readonly KubeObject[], wayOut?: string): void {
  refuse(
    objects.flatMap((object) => origins.get(asWritten(object))?.refusedFields ?? []),
    wayOut,
  );
}

/**
 * Refuses each field that the cluster's schema lacks, as kubectl does. The API server would drop it, and the scenario
 * would test something else. It only reads. `definitions` may hold CustomResourceDefinitions that are yet to be created.
 */
export async function checkFields(
  api: Api,
  objects: readonly KubeObject[],
  { definitions = objects, wayOut }: { definitions?: readonly KubeObject[]; wayOut?: string } = {},
): Promise<void> {
  const kinds = [...groupBy(objects, ({ apiVersion, kind }) => `${apiVersion} ${kind}`).values()];
  const refusals = kinds.map(async (ofKind) => {
    const schema = await schemaOf(api, ofKind[0], definitions);
    return ofKind.flatMap((object) =>
      (schema ? unknownFieldsIn(object, schema) : []).map(({ path, known }) => {
        const origin = origins.get(asWritten(object));
        const place = origin ? `${placeIn(origin.source, [...origin.path, ...path], 'key')}: ` : '';
        const fix = didYouMean(String(path.at(-1)), known) || ' Check its spelling and its indentation.';
        return `${place}${titleOf(object)} has the field ${formatPath(path)}, which is unknown on Kubernetes ${api.version}.${fix}`;
      }),
    );
  });
  refuse((await Promise.all(refusals)).flat(), wayOut);
}

function refuse(causes: string[], wayOut?: string): void {
  if (causes.length > 0) throw new InputError([...causes.slice(0, MOST_NAMED), wayOut].join('\n').trim());
}

function formatPath(path: Path): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step.slice(0, 80)}`))
    .join('')
    .slice(1);
}
