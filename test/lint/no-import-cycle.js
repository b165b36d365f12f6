import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

/** By the text of a file, so that an editor's ESLint, which lives long, sees each change. */
const scanned = new Map();

/** The files that one imports, each with the place of its import. */
function importsOf(file, text = readFileSync(file, 'utf8')) {
  if (scanned.get(file)?.text !== text) {
    const imports = ts
      .preProcessFile(text)
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName, pos }) => ({ target: resolve(dirname(file), fileName.replace(/\.js$/, '.ts')), pos }))
      .filter(({ target }) => existsSync(target));
    scanned.set(file, { text, imports });
  }
  return scanned.get(file).imports;
}

/** A chain of imports that leads from one file to the other, if there is one. */
function chain(from, to, visited) {
  if (from === to) return [to];
  if (visited.has(from)) return undefined;
  visited.add(from);
  for (const { target } of importsOf(from)) {
    const rest = chain(target, to, visited);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

/** An ESLint rule. Unlike `no-cycle` of eslint-plugin-import, it counts imports of types too. */
export const noImportCycle = {
  meta: { type: 'problem', messages: { cycle: 'This import closes a circle: {{files}}.' } },
  create: ({ filename, sourceCode, report }) => ({
    Program() {
      const visited = new Set();
      for (const { target, pos } of importsOf(filename, sourceCode.text)) {
        const circle = chain(target, filename, visited);
        const files = circle && [filename, ...circle].map((file) => relative(dirname(filename), file)).join(' -> ');
        if (files) report({ loc: sourceCode.getLocFromIndex(pos), messageId: 'cycle', data: { files } });
      }
    },
  }),
};
