import { parseDocuments, placeIn } from '../../input/documents.js';
import { manifestsIn, readManifests, type Manifest } from '../../input/objects.js';
import { readStream } from '../../input/read-text.js';
import { checkTolerations } from '../../input/tolerations.js';
import { tolerationListsOf } from './custom-resources.js';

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
  return { manifests, warnings: [...skipped, ...manifests.flatMap((one) => [...one.warnings, ...checkLists(one)])] };
}

function checkLists({ object, source, path }: Manifest): string[] {
  return tolerationListsOf(object).flatMap((list) =>
    checkTolerations(source, [...path, ...list]).map(({ text }) => text),
  );
}
