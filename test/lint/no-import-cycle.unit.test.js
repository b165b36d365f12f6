import { expect } from 'chai';
import { Linter } from 'eslint';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';
import { noImportCycle } from './no-import-cycle.js';

function lint(files) {
  const cwd = folderWith(files);
  const config = { files: ['*.ts'], plugins: { own: { rules: { noImportCycle } } }, rules: { 'own/noImportCycle': 2 } };
  return new Linter({ cwd }).verify(files['a.ts'], config, join(cwd, 'a.ts')).map(({ message }) => message);
}

describe('the lint rule against import circles', () => {
  const [a, b] = ["import './b.js'; import './c.js';", "export * from './c.js';"];

  for (const c of ["import type { A } from './a.js';", "await import('./a.js');"]) {
    it(`refuses a circle that is closed by ${c}`, () => {
      expect(lint({ 'a.ts': a, 'b.ts': b, 'c.ts': c })).to.deep.equal([
        'This import closes a circle: a.ts -> b.ts -> c.ts -> a.ts.',
      ]);
    });
  }

  it('allows two ways to one file', () => {
    expect(lint({ 'a.ts': a, 'b.ts': b, 'c.ts': '' })).to.deep.equal([]);
  });
});
