import { expect } from 'chai';
import picocolors from 'picocolors';
import { junitFiles } from '#lib/report/junit.js';
import { markdownSummary } from '#lib/report/markdown.js';
import { pageOf } from '#lib/report/page/page.js';
import { explanation } from '#lib/report/terminal.js';
import { lostEviction } from './histories.js';
import { storeRun } from './runs.js';

/** Some words of each section, and the reports that show it. */
const SHOWN = {
  'the-reason': 'terminal junit page markdown',
  'the-observation': 'terminal junit page markdown',
  '1 violated': 'terminal junit page',
  'the-workload': 'terminal junit page markdown',
  'Cancelling deletion of Pod': 'terminal junit page',
  'the-operators-line': 'terminal junit page',
  'the-controllers-line': 'page',
  'the-remark': 'terminal junit page',
  'fixed in 1.33.0': 'terminal junit page markdown',
  'the-steps.yaml': 'terminal junit page',
  'the-replay': 'terminal junit page markdown',
  'the-attempt': 'page',
  'the-dump.json': 'page',
};

describe("a result's sections", () => {
  let reports;

  before(() => {
    const entries = lostEviction({ provokes: [] });
    const { folder, run } = storeRun([entries]);
    const [result] = run.results;
    Object.assign(result.violations[0], { observed: 'the-observation' });
    Object.assign(result, {
      reason: 'the-reason',
      workloads: [{ kind: 'Deployment', name: 'the-workload', wanted: 1, ready: { first: 1, least: 1, last: 1 } }],
      operatorLogs: [{ name: 'store', file: 'logs/store.log', lines: ['the-operators-line'] }],
      controllerLog: ['the-controllers-line'],
      remarks: [{ text: 'the-remark' }],
      steps: 'the-steps.yaml',
      replay: 'the-replay',
      attempts: [{ verdict: 'inconclusive', reason: 'the-attempt', seconds: 1, history: result.history }],
      dump: 'the-dump.json',
    });
    reports = {
      terminal: explanation(result, entries, picocolors.createColors(false)),
      junit: /<failure .*?>(.*)<\/failure>/s.exec(junitFiles(folder, run).get('junit_races.xml'))[1],
      page: /<article.*<\/article>/s.exec(pageOf(folder, run))[0],
      markdown: /^###.*?(?=\*\*Known)/ms.exec(markdownSummary(run))[0],
    };
  });

  for (const [words, names] of Object.entries(SHOWN))
    it(`have "${words}" in: ${names}`, () => {
      expect(Object.keys(reports).filter((name) => reports[name].includes(words))).to.deep.equal(names.split(' '));
    });
});
