import { parseDocuments, placeIn } from '../manifest/documents.js';
import { listsNamed } from '../manifest/json.js';
import { manifestsIn, readManifests, type Manifest } from '../manifest/objects.js';
import { podSpecOf } from '../manifest/pod-spec.js';
import { readStream } from '../manifest/read-text.js';

export const STDIN = '(standard input)';

/** `-` is standard input. */
export async function readInputs(paths: readonly string[]): Promise<{ manifests: Manifest[]; warnings: string[] }> {
  const skipped: string[] = [];
  const each: Manifest[][] = [];
  for (const path of new Set(paths)) {
    each.push(
      path === '-'
        ? parseDocuments(await readStream(process.stdin, STDIN), STDIN).flatMap((source) => manifestsIn(source))
        : readManifests(path, {
            skipped: (source) => skipped.push(`${placeIn(source, [])}: skipped, as it is not a manifest.`),
          }),
    );
  }
  const manifests = each.flat();
  return { manifests, warnings: [...skipped, ...manifests.flatMap((one) => [...one.warnings, ...unaudited(one)])] };
}

/** Pods in a shape that only their operator knows must not pass in silence. */
function unaudited({ object, source, path }: Manifest): string[] {
  if (object.kind === 'ControllerRevision') return [];
  if (podSpecOf(object) || listsNamed(object, (key) => key === 'containers').length === 0) return [];
  const fix = object.kind === 'Template' ? 'Pipe in the output of "oc process"' : 'Audit the workloads made from it';
  return [`${placeIn(source, path)}: this ${object.kind} has containers, but is not a known kind of workload. ${fix}.`];
}
