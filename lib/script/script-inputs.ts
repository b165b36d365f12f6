import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isFolder, manifestFilesIn } from '../input/files.js';

export const SCRIPT = /\.[cm]?[jt]s$/i;

const IMPORTED = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]*)['"]/g;
const CREATED = /\.create\(\s*['"`]([^'"`\n]+)['"`]|['"`]([^'"`\s]+\.(?:ya?ml|json))['"`]/g;
const ENDINGS = ['', '.ts', '.js', '.mjs', '/index.ts', '/index.js'];

/** A path counts from the script's folder, or else from the working folder. */
export function pathInScript(file: string | undefined, written: string): string {
  const [beside, here] = [resolve(dirname(file ?? '.'), written), resolve(written)];
  return [beside, here].find((path) => existsSync(path)) ?? beside;
}

/** The modules and manifests that a script names in quotes, and those that they name. A computed path is not found. */
export function inputsOfScript(script: string): string[] {
  const found = new Set([resolve(script)]);
  for (const file of found) {
    if (!SCRIPT.test(file)) continue;
    const source = readFileSync(file, 'utf8');
    for (const [, name = ''] of source.matchAll(IMPORTED)) {
      // TypeScript imports x.ts as x.js.
      const names = [...ENDINGS.map((ending) => name + ending), name.replace(/js$/, 'ts')];
      const module = names.map((one) => resolve(dirname(file), one)).find(isFile);
      if (module) found.add(module);
    }
    for (const [, created, quoted] of source.matchAll(CREATED)) {
      const paths = [dirname(script), '.'].map((folder) => resolve(folder, created ?? quoted ?? ''));
      for (const path of paths.filter((one) => existsSync(one)))
        for (const one of isFolder(path) ? manifestFilesIn(path) : [path]) found.add(one);
    }
  }
  return [...found].slice(1);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
