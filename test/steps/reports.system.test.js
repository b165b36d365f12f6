import { expect } from 'chai';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { read } from '../docs/pages.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { REPORTS } from './public-reports.js';

const OLD_VERSION = '1.25.3';
/** The examples whose bug is in Kubernetes. */
const UPSTREAM = { 'lost-eviction': 'kubernetes/kubernetes#107543', 'daemonset-surge': 'kubernetes/kubernetes#118823' };

/** An example has its fix, or its bug, in a comment. */
const example = (id) => (fixed) =>
  read(`examples/${id}.yaml`).replace(fixed ? /^( *)# fix: /gm : /^( *)# bug: /gm, '$1');
const EXAMPLES = {
  'missing-toleration': [
    example('missing-toleration'),
    /provider-\S+ is Pending, as it does not tolerate xyz=true:NoSchedule/,
  ],
  'node-agent': [example('node-agent'), /DaemonSet agent to keep its pods .*was (evicted|deleted)/],
  'default-tolerations': [example('default-tolerations'), /web has no toleration of node.kubernetes.io\/not-ready/],
};
const BOTH_WAYS = Object.entries({ ...EXAMPLES, ...REPORTS });

describe('bug reports as step files', () => {
  const wordsOf = ({ reason, violations }) => [reason, ...violations.map(({ message }) => message)].join('\n');
  const upstream = Object.keys(UPSTREAM).map((id) => join(ROOT, `examples/${id}.yaml`));
  const runNow = lazily(() => {
    const files = Object.fromEntries(
      BOTH_WAYS.flatMap(([id, [write]]) => [
        [`${id}.yaml`, write(false)],
        [`${id}-fixed.yaml`, write(true)],
      ]),
    );
    return evictest(['run', ...upstream, ...Object.keys(files)], { cwd: folderWith(files) });
  });
  const runOld = lazily(() => evictest(['run', ...upstream, '--kubernetes', OLD_VERSION]));

  it('runs every example', () => {
    const ids = [...Object.keys({ ...UPSTREAM, ...EXAMPLES }), 'pasted'];
    // test/operators/example.system.test.js runs the operator's step files, and test/rehearse the chart.
    expect(readdirSync(join(ROOT, 'examples'))).to.have.members([
      ...ids.map((id) => `${id}.yaml`),
      'operator',
      'chart',
    ]);
  });

  it('pasted: passes, with its 120 s shortened to 12 s', async () => {
    const { results, all } = await evictest(['run', join(ROOT, 'examples/pasted.yaml'), '--time-scale', 'auto']);
    expect(results.pasted.verdict, all).to.equal('pass');
    expect(results.pasted.remarks.join()).to.include('--time-scale 0.1.');
  });

  for (const [id, issue] of Object.entries(UPSTREAM)) {
    it(`${id}: is red on ${OLD_VERSION}, where it names the bug, and passes on the default version`, async () => {
      const now = await runNow();
      const old = await runOld();
      expect(old.results[id].verdict, old.all).to.equal('known');
      expect(JSON.stringify(old.results[id])).to.include(issue);
      expect(old.exitCode).to.equal(1);
      expect(now.results[id].verdict, wordsOf(now.results[id])).to.equal('pass');
    });
  }

  for (const [id, [, words]] of BOTH_WAYS) {
    it(`${id}: fails with the bug, and passes with the fix`, async () => {
      const now = await runNow();
      const [broken, fixed] = [now.results[id], now.results[`${id}-fixed`]];
      expect([broken.verdict, fixed.verdict], `${wordsOf(broken)}\n${wordsOf(fixed)}`).to.eql(['fail', 'pass']);
      expect(wordsOf(broken)).to.match(words);
    });
  }
});
