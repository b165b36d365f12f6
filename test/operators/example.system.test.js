import { operatorTarget } from '#lib/commands/hunt/operator/target.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { readSettings } from '#lib/settings/settings.js';
import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { evictest } from '../support/cli.js';
import { EXAMPLE, operatorWith, TIMER_BUGS } from '../support/planted-operator.js';

/** test/operator-pods runs tolerations.yaml, also with its bug. */
const FILES = readdirSync(join(EXAMPLE, 'steps')).filter((name) => name !== 'tolerations.yaml');
const verbsOf = (steps) => steps.map((step) => Object.keys(step)[0]).join();

/** The first history of seed 1 with these steps. */
function historyOf(verbs) {
  const target = operatorTarget('store', readSettings({}, readSettingsFile(join(EXAMPLE, 'evictest.yaml'))));
  const relay = { watches: { of: () => [{}] } };
  const source = target.on({ cluster: {}, operators: new Map([['store', { relay }]]) });
  for (let number = 1; ; number += 1) if (verbsOf(source.generate(1, number)) === verbs) return number;
}

describe('the example operator', () => {
  it('passes its step files, and evicts one pod on time in each', async () => {
    const correct = await evictest(['run', ...FILES.map((name) => `steps/${name}`)], { cwd: EXAMPLE });
    expect(correct.exitCode, correct.all).to.equal(0);
    expect(correct.run.results.map(({ evictions }) => evictions.map(({ operator }) => operator))).to.eql(
      FILES.map(() => ['store']),
    );
  });

  it('is caught by a hunt if an untaint does not cancel its timer, and the steps are shrunk', async () => {
    const hunt = ['hunt', '--operator', 'store', '--seed', '1', '--history', `${historyOf('run,taint,wait,untaint')}`];
    const hunted = await evictest(hunt, { cwd: operatorWith(TIMER_BUGS['untaint-ignored']) });
    expect(hunted.exitCode, hunted.all).to.equal(1);
    const [{ violations, steps, operatorLogs }] = hunted.run.results;
    expect(violations[0]).to.include({ kind: 'spurious', operator: 'store' });
    expect(operatorLogs[0].lines.join()).to.include('Deleted pod');
    const finding = load(readFileSync(join(hunted.out, steps), 'utf8'));
    expect(finding.needs).to.eql({ operators: ['store'] });
    expect(verbsOf(finding.steps)).to.match(/^run,taint,(wait,)?untaint$/);
    expect(hunted.stdout).to.include('shrunk to');
  });

  it('is not hunted in if its simplest history fails, and has no findings then', async () => {
    const cwd = operatorWith({ 'failover.mjs': [['AFTER_MS = 3000', 'AFTER_MS = 100']] });
    const hunted = await evictest(['hunt', '--operator', 'store'], { cwd });
    expect(hunted.exitCode, hunted.all).to.equal(2);
    expect(hunted.stderr).to.match(/description of operator store is wrong.*before its deadline/);
    expect(hunted.stdout).to.include('Deleted pod');
    expect([hunted.run.results, hunted.run.findings ?? []]).to.eql([[], []]);
    expect(readdirSync(hunted.out)).to.not.include('findings');
  });
});
