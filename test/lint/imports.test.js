import { expect } from 'chai';
import { ESLint } from 'eslint';
import { join } from 'node:path';
import tseslint from 'typescript-eslint';
import { folderWith, ROOT } from '../support/cli.js';

/** The project's own rules on imports, for this text in place of a file. */
async function brokenRules(text, filePath, cwd = ROOT) {
  const eslint = new ESLint({
    cwd,
    overrideConfigFile: join(ROOT, 'eslint.config.js'),
    overrideConfig: tseslint.configs.disableTypeChecked,
  });
  const [{ messages }] = await eslint.lintText(text, { filePath });
  return messages.map(({ ruleId }) => ruleId).filter((id) => id.startsWith('import-x/'));
}

describe('the lint rules on imports', () => {
  const a = "import { b } from './b.js'; import { c } from './c.js'; export type A = [typeof b, typeof c];";
  const inFolder = (c) => folderWith({ 'lib/a.ts': a, 'lib/b.ts': "export { c as b } from './c.js';", 'lib/c.ts': c });

  for (const c of ["import type { A } from './a.js'; export let c: A;", "export const c = await import('./a.js');"])
    it(`refuse a circle that is closed by ${c}`, async () => {
      expect(await brokenRules(a, 'lib/a.ts', inFolder(c))).to.include('import-x/no-cycle');
    });

  it('allow two ways to one file', async () => {
    expect(await brokenRules(a, 'lib/a.ts', inFolder('export const c = 1;'))).to.eql([]);
  });

  for (const [file, imported] of [
    ['lib/support/clock.ts', '../model/kubernetes/version.js'],
    ['lib/script/runtime/stopping.ts', '../loading/collection.js'],
  ])
    it(`refuse an import from a later layer in ${file}`, async () => {
      expect(await brokenRules(`import type {} from '${imported}';`, file)).to.include('import-x/no-restricted-paths');
    });
});
