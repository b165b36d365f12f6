import { undoRecordOf } from '#lib/kube/undo/undo-record.js';
import { InputError } from '#lib/support/input-error.js';
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withFieldsOf } from '../corpus/corpus.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';

// What users have stored. Never rewrite these files: a release that cannot read them breaks a promise.
const STORED = join(ROOT, 'test/fixtures/format-2');

describe('a history of format 2', () => {
  it('gets the verdict and the workloads that were stored with it', async () => {
    const { results } = JSON.parse(readFileSync(join(STORED, 'results.json'), 'utf8'));
    const essence = ({ id, verdict, checked, evictions, workloads }) => ({
      id,
      verdict,
      checked,
      evictions,
      workloads,
    });
    const { run } = await evictest(['judge', ...results.map(({ history }) => join(STORED, history))]);
    const stored = results.map(essence);
    expect(withFieldsOf(stored, run.results)).to.eql(stored).and.have.length(2);
  });
});

describe('the schemas of the stored formats', () => {
  it('give no counts to a merged result that was stored with none', async () => {
    const results = [{ id: 'a', cluster: 'embedded', kubernetes: '1.34.3', verdict: 'pass' }];
    const { run } = await evictest(['report', folderWith({ 'results.json': JSON.stringify({ format: 1, results }) })]);
    expect(run.results[0]).to.include({ id: 'a' }).and.not.have.any.keys('checks', 'checked', 'isUncounted');
  });

  it('refuse an undo record whose taint has no key', () => {
    const record = JSON.stringify({ format: 1, run: 'r', taints: [{ effect: 'NoExecute' }], labels: [] });
    const node = { metadata: { name: 'n', annotations: { 'evictest/undo': record } } };
    expect(() => undoRecordOf(node)).to.throw(InputError, 'restore the node by hand');
  });

  for (const command of ['--help', 'list'])
    it(`are not loaded by ${command}`, async () => {
      const { stderr } = await evictest([command], { env: { NODE_DEBUG: 'esm' } });
      expect([/node_modules\/commander\//.test(stderr), /node_modules\/zod\//.test(stderr)]).to.eql([true, false]);
    });
});
