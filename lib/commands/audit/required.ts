import { readDocuments } from '../../input/documents.js';
import { listsNamed, valueAt } from '../../input/json.js';
import { checkTolerations, storedToleration } from '../../input/tolerations.js';
import { InputError } from '../../support/input-error.js';
import { formatToleration, type Toleration } from '../../model/kubernetes/toleration.js';

/** Every toleration at any depth of these files, once. Also those under such names as `pluginTolerations`. */
export function readRequired(files: readonly string[]): { required: Toleration[]; warnings: string[] } {
  const required = new Map<string, Toleration>();
  const warnings: string[][] = [];
  for (const file of files) {
    const found = readDocuments(file).flatMap((source) => {
      warnings.push(source.warnings);
      return listsNamed(source.value, (key) => /tolerations$/i.test(key)).flatMap((path) => {
        warnings.push(checkTolerations(source, path).map(({ text }) => text));
        return (valueAt(source.value, path) as object[]).map(storedToleration);
      });
    });
    if (found.length === 0) {
      throw new InputError(`${file}: there is no list of tolerations in it. Name the resource that sets them.`);
    }
    for (const toleration of found) required.set(formatToleration(toleration), toleration);
  }
  return { required: [...required.values()], warnings: warnings.flat() };
}
