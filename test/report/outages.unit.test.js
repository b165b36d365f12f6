import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import picocolors from 'picocolors';
import { resultsFileOf } from '#lib/history/results.js';
import { junitFiles } from '#lib/report/junit.js';
import { markdownSummary } from '#lib/report/markdown.js';
import { mergeRuns } from '#lib/report/merge/merge-runs.js';
import { pageOf } from '#lib/report/page/page.js';
import { explanation, resultLine, summary } from '#lib/report/terminal.js';
import { workloadHistory } from '../support/workload-history.js';
import { judged, runOf, scratch, storeRun } from './runs.js';

const plain = picocolors.createColors(false);
const TAINT = 'a:NoExecute';
const SIMULATED = 'Only real containers show';
const MET = { check: 'ready', passed: true, subject: '', expected: '', observed: '' };
const apply = (script, object) => script.act(0, { verb: 'apply', object });
const chart = (traits, start) =>
  apply(workloadHistory(start), 'Deployment/web')
    .node('n2')
    .deployment(0, 'web', 1, { traits })
    .add(900, 'assertion', MET);
const moved = (script) =>
  script.taint(1000, TAINT).thrownOff(1030, 'web-0').podOf(13_030, 'Deployment/web', 'next', { node: 'n2' });
const linesOf = (script) => resultLine(judged(script.end(20_000)), plain).split('\n');
const remarksOf = (script) => judged(script.end(20_000)).remarks.map(({ text }) => text);
const headingOf = (folder, run) => /<h1 class="(\w+)">(.*?)<\/h1>/s.exec(pageOf(folder, run)).slice(1);

describe('an outage in a pass', () => {
  const stored = () => storeRun([moved(chart()).end(20_000)]);

  it("is on the result's own line, and on the workload's", () => {
    const [own, workload] = linesOf(moved(chart()));
    expect(own).to.match(/pass .* web was down for 12 s\.$/);
    expect(workload.trim()).to.equal('web: down for 12 s, then 1 of 1 ready');
  });

  it("is in the page's heading, the summary, JUnit and Markdown", () => {
    const { folder, run } = stored();
    expect(headingOf(folder, run)).to.eql(['outage', 'Green: 1 scenario, but web was down for 12 s']);
    for (const text of [summary(run, plain), [...junitFiles(folder, run).values()].join(), markdownSummary(run)])
      expect(text).to.include('web was down for 12 s');
  });

  it('is found in any repeat, and names the worst workloads first', () => {
    const [calm, result] = [chart(), moved(chart())].map((script) => judged(script.end(20_000)));
    const named = (name, fields) => ({ ...result.workloads[0], name, ...fields });
    const workloads = [...'abcd'].map((name, index) => named(name, { downSeconds: index + 1 }));
    workloads.push(named('stuck', { downSeconds: 0.5, stillDown: true }));
    expect(headingOf(scratch(), runOf([calm, { ...result, repetition: 2, workloads }]))[1]).to.match(
      /but stuck was down for 0.5 s and was still down at the end; d was down for 4 s; c .*; 2 more workloads were down$/,
    );
  });

  it('survives a merge, and a result from before it was measured claims nothing', () => {
    const [today, old] = [stored(), stored()];
    const file = join(old.folder, 'results.json');
    writeFileSync(file, readFileSync(file, 'utf8').replace(/"downSeconds": [\d.]+,/g, ''));
    const merge = (folder) => mergeRuns([folder], { out: scratch() });
    expect(headingOf(scratch(), merge(today.folder))[1]).to.include('web was down for 12 s');
    expect(resultsFileOf(merge(old.folder))).not.to.include('downSeconds');
    expect(resultLine(merge(old.folder).results[0], plain)).to.include('web: ready 1 → 0 → 1');
  });

  it('is not what the eviction of a bare pod is', () => {
    const { folder, run } = storeRun([
      workloadHistory().podOf(0, 'Pod/p', 'p').taint(1000, TAINT).thrownOff(1030, 'p').end(2000),
    ]);
    expect(headingOf(folder, run)).to.eql(['pass', 'Green: 1 scenario']);
  });
});

describe('what only real containers could show', () => {
  it('is said once for a run, and never for a healthy chart', () => {
    const traits = { probe: true, preStop: true, gracePeriodSeconds: 30 };
    const { folder, run } = storeRun(['a', 'b'].map((id) => moved(chart(traits, { id, suite: 'custom' })).end(20_000)));
    expect(run.results.flatMap(({ remarks }) => remarks)).to.eql([]);
    for (const text of [summary(run, plain), pageOf(folder, run)]) expect(text.split(SIMULATED)).to.have.length(2);
  });

  it('is not said of real nodes', () => {
    const traits = { unknownPreStop: true, gracePeriodSeconds: 30, needs: ['Secret/nope'] };
    const real = workloadHistory().node('n2', { simulated: false }).deployment(0, 'web', 1, { node: 'n2', traits });
    const run = runOf([judged(apply(real, 'Deployment/web').add(900, 'assertion', MET).end(2000))]);
    expect(run.results[0].remarks).to.eql([]);
    expect(summary(run, plain)).not.to.include(SIMULATED);
  });

  it("names a Secret that nobody created on the result's line, and none that a later step created", () => {
    const script = chart({ needs: ['Secret/nope', 'ConfigMap/late'] });
    script.add(5000, 'object', { uid: 'u', group: '', kind: 'ConfigMap', namespace: 'test', name: 'late' });
    expect(linesOf(script)[0]).to.match(/web: the Secret "nope" was taken to exist, [^"]*$/);
  });

  it('speaks of a preStop hook of unknown length only if a pod was stopped', () => {
    const traits = { preStop: true, unknownPreStop: true, gracePeriodSeconds: 45 };
    expect(remarksOf(chart(traits))).to.eql([]);
    expect(remarksOf(moved(chart(traits))).join()).to.match(/^web: .*preStop.*45 s/);
  });
});

describe('a disruption budget that selects no pod', () => {
  const withBudget = (fields) =>
    apply(chart(), 'PodDisruptionBudget/web').budget(0, 'web', { minAvailable: 1, ...fields });

  it('is named with its selector', () => {
    expect(linesOf(withBudget({ selector: { matchLabels: { app: 'wbe' } } }))[0]).to.include(
      'The disruption budget web selects no pod: there is none with app=wbe.',
    );
    expect(remarksOf(withBudget({ selector: undefined })).join()).to.include('it has no selector');
    expect(remarksOf(withBudget({ namespace: 'other' })).join()).to.include('in another namespace');
  });

  it('is not one whose pods have gone, or were given other labels', () => {
    expect(remarksOf(withBudget().thrownOff(1000, 'web-0'))).to.eql([]);
    expect(remarksOf(withBudget().see(1000, 'web-0', { traits: { labels: { app: 'debug' } } }))).to.eql([]);
  });
});

describe('a drain that gave up', () => {
  const accountOf = (answer, about) => {
    const script = chart().act(3000, { verb: 'drain', node: 'n1' }, answer);
    const entries = script.failedAssertion(8000, 'drain', 'to finish', { subject: 'Deployment web', about }).end(9000);
    return explanation(judged(entries), entries, plain);
  };

  it('is not done, whether a pod stayed or a workload did not come back', () => {
    expect(accountOf({ refused: true }))
      .to.include('n1, given up after 10 ms')
      .and.not.include('done');
    expect(accountOf({}, { node: 'n1' }))
      .to.include('n1, given up after 5.00 s, as Deployment web was not ready again')
      .and.not.include('done');
  });

  it('leaves the nodes before it done', () => expect(accountOf({}, { node: 'n2' })).to.include('n1, done in 10 ms'));
});
