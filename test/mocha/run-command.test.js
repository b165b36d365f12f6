import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith, scriptWith } from '../support/cli.js';

const file = scriptWith(`console.log('loading');
scenario('one', { title: 'it holds' }, () => { console.log('running'); expect(1).to.equal(1); });
scenario('two', { title: 'it breaks' }, () => { expect(1).to.equal(2); });
scenario('three', { title: 'it is skipped' }, (t) => t.skip('not today'));
scenario('four', { title: 'left out' }, () => { throw new Error('it ran'); });`);

const idsOf = (tests) => tests.map(({ title }) => title.split(':')[0]);

describe("run, with Mocha's flags", () => {
  it("runs only what --grep selects, and leaves standard output to the reporter's JSON", async () => {
    const { stdout, stderr, results, exitCode } = await evictest([
      'run',
      file,
      '--grep',
      ': it ',
      '--reporter',
      'json',
    ]);
    const { passes, failures, pending } = JSON.parse(stdout);
    expect([passes, failures, pending].map(idsOf)).to.deep.equal([['one'], ['two'], ['three']]);
    expect(failures[0].err.message).to.include('expected 1 to equal 2');
    expect(stderr).to.match(/loading[^]*running[^]*Report: /);
    expect([exitCode, Object.keys(results)]).to.deep.equal([1, ['one', 'two', 'three']]);
  });

  it("hands on the reporter's options, and keeps its own exit status for an error", async () => {
    const output = join(folderWith(), 'xunit.xml');
    const env = { EVICTEST_GREP: ': it ', EVICTEST_REPORTER: 'xunit' };
    const { stdout, exitCode } = await evictest(['run', file, '--invert', '--reporter-option', `output=${output}`], {
      env,
    });
    expect(readFileSync(output, 'utf8')).to.match(/tests="1"[^]*four: left out[^]*it ran[^]*<\/testsuite>/);
    expect([exitCode, stdout]).to.deep.equal([2, '']);
  });

  it('plans and shards only what --grep selects', async () => {
    const planned = async (shard) => {
      const { stdout } = await evictest(['run', file, '--dry-run', '--grep', '/^(ONE|three)/i', '--shard', shard]);
      return [...stdout.matchAll(/^ {2}(\w+)/gm)].map(([, id]) => id);
    };
    expect(await Promise.all(['1/2', '2/2'].map(planned))).to.deep.equal([['one'], ['three']]);
  });
});
