import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { reading } from './read-text.js';

export function isFolder(path: string): boolean {
  return reading(path, () => statSync(path).isDirectory());
}

/** The files that `kubectl -R -f` would read, in its order, but for hidden ones such as .github and ._pod.yaml. */
export function manifestFilesIn(folder: string): string[] {
  return filesIn(folder, /\.(ya?ml|json)$/i, ({ name }) => !name.startsWith('.'));
}

/** Exactly the files that `kubectl -f` reads, with or without `-R`. */
export function kubectlFilesIn(folder: string, recursive: boolean): string[] {
  return filesIn(folder, /\.(ya?ml|json)$/, (entry) => recursive || !entry.isDirectory());
}

function filesIn(folder: string, extension: RegExp, counts: (entry: Dirent) => boolean): string[] {
  return reading(folder, () => readdirSync(folder, { withFileTypes: true }))
    .filter(counts)
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesIn(path, extension, counts);
      return extension.test(entry.name) ? [path] : [];
    });
}
