import { basename, relative } from 'node:path';
import { COPIED_KINDS } from '../../../cluster/existing/copied-kinds.js';
import { parseDocuments } from '../../../input/documents.js';
import { isMeantForCluster, type Manifest, manifestsIn } from '../../../input/objects.js';
import { readStream } from '../../../input/read-text.js';
import { checkTolerationFields, objectsOf } from '../../../install/check-fields.js';
import { InputError } from '../../../support/input-error.js';
import { visitFiles } from '../../explain/input/files.js';
import type { Source } from './source.js';

/** Where `oc adm must-gather` puts a resource. It has a file or a folder of its name. */
const IN_A_MUST_GATHER =
  /(?:^|\/)(?:cluster-scoped-resources\/[^/]+|namespaces\/[^/]+\/(?:core|apps|batch|policy|autoscaling|[^/]+\.[^/]+))\/([^/.]+)(?:\.yaml$|\/)/;
const PLURALS = new Set(COPIED_KINDS.map(({ plural }) => plural));

/** Manifests, dumps and must-gathers, in files, folders and archives. `-` is standard input. */
export async function readFiles(paths: readonly string[]): Promise<Source> {
  const found: Manifest[][] = [];
  await visitFiles(paths, {
    async read(file, _, bytes) {
      const within = paths.find((path) => file !== path && !relative(path, file).startsWith('..'));
      const isNamed = paths.includes(file) || !within || (within === '-' && !file.includes('/'));
      if (!isNamed && !mayHoldObjects(relative(within, file))) return;
      const documents = parseDocuments(await readStream(bytes, file), file);
      found.push(
        documents.filter(({ value }) => isNamed || isMeantForCluster(value)).flatMap((one) => manifestsIn(one)),
      );
    },
    unreadable(_, problem) {
      throw new InputError(problem);
    },
  });
  const manifests = found.flat();
  const written = manifests.filter((manifest) => !isStored(manifest));
  checkTolerationFields(objectsOf(written));
  return {
    items: manifests.map((one) => ({
      object: one.object,
      place: { file: one.file, line: one.line },
      isStored: isStored(one),
    })),
    unread: new Map(),
    remarks: written.flatMap(({ warnings }) => warnings),
  };
}

function mayHoldObjects(path: string): boolean {
  if (!/\.(ya?ml|json)$/i.test(basename(path)) || /(^|[\\/])\./.test(path)) return false;
  const resource = IN_A_MUST_GATHER.exec(path)?.[1];
  return resource === undefined || PLURALS.has(resource);
}

function isStored({ object: { metadata } }: Manifest): boolean {
  return !!(metadata?.uid ?? metadata?.resourceVersion ?? metadata?.ownerReferences);
}
