import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { reading } from './read-text.js';

export function isFolder(path: string): boolean {
  return reading(path, () => statSync(path).isDirectory());
}

/** The files that `kubectl -R -f` would read, in its order, but for hidden ones such as .github and ._pod.yaml. */
export function manifestFilesIn(folder: string): string[] {
  return reading(folder, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return manifestFilesIn(path);
      return /\.(ya?ml|json)$/i.test(entry.name) ? [path] : [];
    });
}
