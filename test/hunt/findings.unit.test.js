import { mergedFindings } from '#lib/commands/hunt/merged-findings.js';
import { Findings } from '#lib/commands/hunt/findings.js';
import { shrink } from '#lib/commands/hunt/shrink.js';
import { loadSteps } from '#lib/steps/load-steps.js';
import { expect } from 'chai';
import { upgradeHunt } from '#lib/history/upgrade.js';
import { join } from 'node:path';
import { TIMING } from '../steps/load.js';
import { folderWith } from '../support/cli.js';
import { controllerSteps } from './controller-steps.js';

const LOST = 'kubernetes/kubernetes#107543';
const LONG = [
  { run: 'p1', tolerates: ['a:NoExecute for 1s', 'b'], gracePeriodSeconds: 0, node: 2 },
  { run: 'p2' },
  { taint: ['a:NoExecute', 'b:NoExecute'], node: 2 },
  { holdReply: 'DELETE', pod: 'p1', for: '1s' },
  { wait: 'released' },
  { delete: 'p2' },
  { untaint: 'b', node: 2 },
  { recreate: 'p1' },
];
const has = (steps, ...verbs) => verbs.every((verb) => steps.some((step) => verb in step));

async function shrunk(examples, shows) {
  let best;
  const minimal = await shrink(
    examples,
    async (steps) => shows(steps),
    (steps) => (best = steps),
  );
  return { best, minimal };
}

describe('shrinking', () => {
  it('leaves only the steps and fields that matter', async () => {
    const shows = (steps) => has(steps, 'holdReply', 'recreate') && JSON.stringify(steps).includes('"a:NoExecute"');
    expect(await shrunk([LONG], shows)).to.eql({
      best: [{ run: 'p1' }, { taint: 'a:NoExecute' }, LONG[3], { recreate: 'p1' }],
      minimal: true,
    });
  });

  it('keeps one of two steps when either would do', async () => {
    const { best } = await shrunk([LONG], (steps) => has(steps, 'delete') || has(steps, 'recreate'));
    expect(best).to.have.length(2);
  });

  it('does not trade a sure cause for a lucky one', async () => {
    const tried = new Set();
    const firstTime = (steps) => !tried.has(JSON.stringify(steps)) && !!tried.add(JSON.stringify(steps));
    const { best } = await shrunk([[{ run: 'p1' }], LONG], (steps) => has(steps, 'holdReply') || firstTime(steps));
    expect(best).to.eql([{ run: 'p1' }, LONG[3]]);
  });

  it('says so when its time ran out', async () => {
    expect(await shrunk([LONG], () => undefined)).to.eql({ best: LONG, minimal: false });
  });
});

describe('findings', () => {
  const resultWith = (...violations) => ({ id: 'hunt-1-1', kubernetes: '1.32.3', cluster: 'embedded', violations });
  const known = { kind: 'never', knownIssue: LOST };

  it('do not let a frequent known bug hide another cause, even in the same history', () => {
    const findings = new Findings(folderWith());
    for (let count = 0; count < 500; count += 1) findings.add(resultWith(known), LONG);
    findings.add(resultWith(known, { kind: 'never' }), LONG);
    expect(findings.all.map(({ cause, count, examples }) => [cause, count, examples.length])).to.eql([
      ['unexplained-never', 1, 1],
      [LOST, 501, 3],
    ]);
  });

  it('are saved as step files that load', () => {
    const folder = folderWith();
    for (let number = 1; number <= 150; number += 1) {
      const steps = controllerSteps(3, number, { nodes: 3 });
      const [{ file }] = new Findings(folder).add(resultWith(known), steps);
      expect(loadSteps(join(folder, file), TIMING)).to.deep.include({ title: 'lost eviction', provokes: [LOST] });
    }
  });
});

describe('the findings of merged hunts', () => {
  it('are one line for each cause, also for a hunt that was stored with no list of findings', () => {
    const struck = (number, steps, ...violations) => ({ id: `hunt-1-${number}`, mode: 'hunt', steps, violations });
    const [known, unexplained] = [{ kind: 'never', knownIssue: 'evictest/orphaned-timer' }, { kind: 'late' }];
    const results = [
      struck(1, 'one/late.yaml', known, unexplained),
      struck(2, 'two/orphan.yaml', known),
      struck(3, null),
    ];
    expect(mergedFindings({ results, ...upgradeHunt({ results }) }, 'out')).to.eql([
      'unexplained-late: in 1 history; its steps are in out/one/late.yaml',
      'evictest/orphaned-timer: in 2 histories; its steps are in out/two/orphan.yaml',
    ]);
  });
});
