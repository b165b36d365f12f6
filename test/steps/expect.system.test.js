import { expect } from 'chai';
import { evictest, folderWith, scriptWith } from '../support/cli.js';
import { DIPPING, FAILING, NEEDS_A_KUBELET, PASSING, SCRIPTS } from './expect-cases.js';
import { POD } from './load.js';

const TEXTS = {
  ...PASSING,
  ...Object.fromEntries(Object.entries({ ...FAILING, ...DIPPING }).map(([id, [text]]) => [id, text])),
  'needs-a-kubelet': NEEDS_A_KUBELET,
};

describe('expectations on a real control plane', () => {
  let results;
  const wordsOf = ({ reason, violations }) => [reason, ...violations.map(({ message }) => message)].join('\n');
  before(async () => {
    const files = Object.fromEntries(Object.entries(TEXTS).map(([id, text]) => [`${id}.yaml`, text]));
    const cwd = folderWith({
      ...files,
      'held.yaml': POD.replace('name: web', 'name: web, finalizers: [example.com/hold]'),
    });
    const scripts = Object.entries(SCRIPTS).map(
      ([id, [body]]) => `scenario('${id}', { needs: { nodes: 2 } }, async (t) => { ${body} });`,
    );
    const outcome = await evictest(['run', ...Object.keys(files), scriptWith(scripts.join('\n'))], { cwd });
    expect(outcome.exitCode, outcome.all).to.equal(1);
    ({ results } = outcome);
  });

  for (const [id, text] of Object.entries(PASSING)) {
    it(`${id}: passes, with a check for each expectation`, () => {
      expect(results[id].verdict, wordsOf(results[id])).to.equal('pass');
      expect(results[id].checked.expectation).to.be.at.least(text.match(/expect|keepReady/g)?.length ?? 0);
    });
  }

  for (const [id, [text, words]] of Object.entries({ ...FAILING, ...DIPPING })) {
    it(`${id}: fails, and names the step and the cause`, () => {
      const { verdict, violations } = results[id];
      const line = 1 + text.split('\n').findLastIndex((step) => step.includes(id in DIPPING ? 'keepReady' : 'expect'));
      expect([verdict, violations.length], wordsOf(results[id])).to.eql(['fail', 1]);
      expect(violations[0].message).to.match(words).and.include(`(${id}.yaml:${line}:5)`);
    });
  }

  it('skips a file that times a kubelet, where the nodes are simulated', () => {
    expect(results['needs-a-kubelet'].verdict).to.equal('skipped');
  });

  for (const [id, [, verdict, words]] of Object.entries(SCRIPTS)) {
    it(`${id}: ${verdict}`, () => {
      expect(results[id].verdict, wordsOf(results[id])).to.equal(verdict);
      expect(wordsOf(results[id])).to.match(words);
    });
  }
});
