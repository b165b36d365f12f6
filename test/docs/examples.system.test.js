import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { blocks } from './pages.js';

describe('the manual', () => {
  it('has scripts that pass as they stand', async () => {
    const scripts = blocks('ts').filter((text) => text.includes('scenario('));
    const files = Object.fromEntries(scripts.map((text, index) => [`example-${index}.ts`, text]));
    const { run, all } = await evictest(['run', ...Object.keys(files)], { cwd: folderWith(files) });
    expect(scripts).to.have.length.of.at.least(3);
    expect(
      run.results.map(({ verdict }) => verdict),
      all,
    ).to.deep.equal(scripts.map(() => 'pass'));
  });
});
