import { expect } from 'chai';
import picocolors from 'picocolors';
import { Timeline } from '#lib/model/history/timeline.js';
import { replacementsSettleAt } from '#lib/model/workloads/replacements.js';
import { focusOn } from '#lib/report/focus.js';
import { gridOf } from '#lib/report/grid.js';
import { happeningsOf } from '#lib/report/happenings.js';
import { markdownSummary } from '#lib/report/markdown.js';
import { gridView, NOT_PLAIN } from '#lib/report/page/grid-view.js';
import { explanation, resultLine } from '#lib/report/terminal.js';
import { history } from '../support/history.js';
import { workloadHistory } from '../support/workload-history.js';
import { judged, runOf } from './runs.js';
import { textsOf } from '../support/remarks.js';

const plain = picocolors.createColors(false);
const TAINT = 'pool=gone:NoExecute';
const resultOf = (script) => judged(script.end(9000));
const linesOf = (script) =>
  resultLine(resultOf(script), plain)
    .split('\n')
    .slice(1)
    .map((line) => line.trim());

function strandedWeb() {
  const script = workloadHistory()
    .deployment(0, 'web', 3)
    .taint(1000, TAINT)
    .thrownOff(1030, 'web-0', 'web-1', 'web-2');
  for (const uid of ['a', 'b', 'c']) script.podOf(1040, 'Deployment/web', uid, { node: null });
  return script;
}
const lostAgent = () =>
  workloadHistory().daemonSet(1, 'agent').podOf(5, 'DaemonSet/agent', 'a').taint(1000, TAINT).thrownOff(1030, 'a');

describe('what happened to the workloads', () => {
  it('gives the ready pods, and why the replacements are Pending', () => {
    expect(linesOf(strandedWeb())).to.deep.equal([
      'web: down for 8 s and still down at the end; 3 Pending, as they do not tolerate pool=gone:NoExecute',
    ]);
    expect(resultOf(strandedWeb()).workloads[0]).to.deep.include({
      kind: 'Deployment',
      name: 'web',
      wanted: 3,
      ready: { first: 3, least: 0, last: 0 },
      pending: 3,
      terminating: 0,
    });
  });

  it('does not call a pass plain if a workload is short of pods, however many lines come before it', () => {
    const result = resultOf(strandedWeb());
    const web = { ...result.workloads[0], ready: { first: 0, least: 0, last: 0 } };
    const pods = Array.from({ length: 20 }, (_, index) => ({
      ...result.workloads[0],
      kind: 'Pod',
      name: `p${index}`,
      pendingCauses: [{ pods: 1, message: `cause ${index}` }],
    }));
    const rowsOf = (workloads) => JSON.stringify(gridView(gridOf(runOf([{ ...result, workloads }])), () => undefined));
    expect(rowsOf([...pods, web])).to.include(NOT_PLAIN);
    expect(rowsOf(pods)).not.to.include(NOT_PLAIN);
  });

  it('says that a pass checked only timing, and what to add', () => {
    const result = resultOf(strandedWeb());
    expect(resultLine(result, plain)).to.match(/pass .*3 evicted on time; only eviction timing was checked/);
    expect(textsOf(result.remarks).join()).to.include('- { expect: ready, pod: web }');
    expect(markdownSummary(runOf([result]))).to.include('passed with no expectation. web\\: down for 8 s');
    const expecting = strandedWeb().add(2000, 'assertion', {
      check: 'x',
      passed: true,
      subject: '',
      expected: '',
      observed: '',
    });
    expect(resultOf(expecting).remarks).to.deep.equal([]);
  });

  it('holds a DaemonSet to the node that it was thrown off, but not to one that was always closed to it', () => {
    const script = lostAgent().node('n2').taint(0, 'db:NoSchedule', { node: 'n2', initial: true });
    expect(linesOf(script)).to.deep.equal([
      'agent: down for 8 s and still down at the end; the DaemonSet has no pod, and should have 1',
    ]);
  });

  it('counts a pod that was still starting when the taint came, and not one that was Pending', () => {
    const slow = workloadHistory().deployment(0, 'web', 2, { ready: false }).taint(100, 'a:NoSchedule');
    slow.see(50, 'web-0', { ready: true }).see(900, 'web-1', { ready: true });
    const held = workloadHistory()
      .taint(0, 'a:NoSchedule')
      .deployment(100, 'web', 1, { node: null })
      .taint(500, 'a:NoSchedule-');
    held.see(600, 'web-0', { node: 'n1', phase: 'Running', ready: true });
    expect([linesOf(slow), linesOf(held)]).to.deep.equal([['web: ready 2 → 2 → 2'], ['web: ready 0 → 0 → 1']]);
  });

  it('gives the time below a budget, whatever took the pods, and not the time to start', () => {
    const script = workloadHistory().node('n2').budget(0, 'web', { minAvailable: 1 }).deployment(200, 'web', 1);
    script.taint(1000, TAINT).thrownOff(1030, 'web-0').podOf(1430, 'Deployment/web', 'next', { node: 'n2' });
    expect(linesOf(script)).to.deep.equal([
      'web: down for 0.4 s, then 1 of 1 ready; below its disruption budget for 0.4 s',
    ]);
  });

  it('gives no length for a shortfall that has not ended', () => {
    expect(linesOf(strandedWeb().budget(500, 'web', { minAvailable: 2 }))[0]).to.match(
      /; still below its disruption budget$/,
    );
  });

  it('suggests code to the author of a script', () => {
    const script = workloadHistory({ isScript: true }).deployment(0, 'web', 1).taint(1000, TAINT);
    expect(resultOf(script.thrownOff(1030, 'web-0')).remarks[1].text).to.include(
      '"await expect(workload).to.be.ready()"',
    );
  });

  it('suggests a name that a step can use, where two workloads share one', () => {
    const script = strandedWeb().node('n2').taint(0, 'a:NoSchedule', { node: 'n2' });
    expect(textsOf(resultOf(script.podOf(0, 'Pod/web', 'web', { node: 'n2' })).remarks).join()).to.include(
      'pod: Deployment/web }',
    );
  });

  it("puts a Pending pod's cause in the account, in place of the scheduler's many events", () => {
    const script = strandedWeb()
      .podOf(1040, 'Deployment/web', 'placed', { node: null })
      .see(3000, 'placed', { gone: true });
    for (const at of [1100, 1200, 1300]) {
      for (const pod of ['a', 'placed'])
        script.add(at, 'event', { object: `Pod/${pod}`, reason: 'FailedScheduling', message: `no node for ${pod}` });
    }
    const entries = script.end(9000);
    const lines = happeningsOf(focusOn(judged(entries), entries, 24)).map(({ word, text }) => `${word} ${text}`);
    expect(lines.filter((line) => line.startsWith('event'))).to.deep.equal(['event no node for placed']);
    expect(lines).to.include('pending a (a…), as it does not tolerate pool=gone:NoExecute');
  });

  it('names a pod that is still Terminating', () => {
    const script = workloadHistory().podOf(0, 'Pod/db-0', 'db-0').taint(1000, TAINT).evicted(1030, 'db-0');
    expect(linesOf(script)).to.deep.equal(['db-0: still Terminating; ready 1 → 0 → 0']);
  });

  it('does not call a pod on a deleted node ready', () => {
    const script = workloadHistory().deployment(0, 'web', 1).act(1000, { verb: 'delete-node', node: 'n1' });
    script.add(1020, 'node', { node: 'n1', taints: [], ready: 'True', gone: true });
    expect(linesOf(script)[0]).to.match(/^web: down for 8 s and still down at the end; 1 on a deleted node/);
  });

  it('wants no more pods of a Job than it has work left for', () => {
    const script = workloadHistory().wants(0, 'Job/sum', 2, { completions: 3 });
    for (const uid of ['a', 'b', 'c']) script.podOf(5, 'Job/sum', uid);
    for (const uid of ['a', 'b']) script.see(500, uid, { phase: 'Succeeded', ready: undefined });
    expect(resultOf(script).workloads[0]).to.include({ wanted: 1, succeeded: 2 }).and.not.have.property('missing');
  });

  it('says of an install hook only that it succeeded', () => {
    const script = workloadHistory().wants(0, 'Job/migrate', 1, { completions: 1 });
    script.podOf(5, 'Job/migrate', 'a', { node: null }).see(50, 'a', { node: 'n1', phase: 'Succeeded' });
    expect(linesOf(script)).to.deep.equal(['migrate: 1 Succeeded']);
  });

  it('takes one line for hundreds of bare pods, and keeps the workloads that did worst', () => {
    const script = workloadHistory().node('n2');
    for (let index = 0; index < 30; index += 1) script.deployment(0, `calm${index}`, 1, { node: 'n2' });
    for (let index = 0; index < 300; index += 1)
      script.podOf(10, `Pod/p${index}`, `p${index}`).thrownOff(1030, `p${index}`);
    const lines = linesOf(script.taint(1000, TAINT));
    expect(lines).to.have.length(13).and.include('p0 and 299 other pods, each: ready 1 → 0 → 0; gone');
    expect(lines.at(-1)).to.equal('and 19 more workloads in results.json');
  });

  it('claims nothing about a history that did not record readiness', () => {
    const result = judged(history().pod(0, 'web').taint(1000, TAINT).evicted(1030, 'web').end(2000));
    expect(result).to.deep.include({ verdict: 'pass', remarks: [] }).and.not.have.property('workloads');
  });

  it('tells of a drain, its refusals and the replacement in the account of a failure', () => {
    const script = workloadHistory().node('n2').deployment(0, 'web', 2).budget(50, 'web', { minAvailable: 2 });
    script.act(3000, { verb: 'drain', node: 'n1' }).refuse(3001, 'web-1').refuse(3101, 'web-1').evict(3002, 'web-0');
    const entries = script.podOf(3200, 'Deployment/web', 'next', { node: 'n2' }).end(4000);
    const text = explanation(judged(entries), entries, plain);
    expect(text).to.match(
      /workloads web: ready 2 → 1 → 2[^]*drain +n1[^]*refused .*429 for web-1.*2 times[^]*evict +web-0.*against its disruption budget[^]*ready +next/,
    );
  });
});

describe('a simulated node', () => {
  const evictionOn = (node) =>
    resultOf(
      workloadHistory()
        .node('n2', node)
        .podOf(0, 'Pod/db', 'db', { node: 'n2' })
        .taint(1000, TAINT, { node: 'n2' })
        .evicted(1030, 'db')
        .see(1082, 'db', { gone: true }),
    ).evictions[0];

  it('marks the time in which a pod stopped, and a real node does not', () => {
    expect(evictionOn({})).to.include({ goneAfterMs: 52, simulated: true });
    expect(evictionOn({ simulated: false })).not.to.have.property('simulated');
  });
});

describe('watching on for replacements', () => {
  const until = (script) =>
    replacementsSettleAt(Timeline.of(script.add(1000, 'settling').add(1050, 'cutoff').entries()));
  const replaced = (node) => strandedWeb().node('n2', node);

  it('does not wait for pods that no node will take', () => expect(until(strandedWeb())).to.be.below(1050));

  it('waits, within a bound, for pods that a node will take', () => {
    expect([until(replaced()), until(replaced({ simulated: false }))]).to.deep.equal([13_050, 33_050]);
  });

  it('gives a controller one lag budget to make a missing pod', () => expect(until(lostAgent())).to.equal(3030));

  it('waits for a real kubelet to stop a pod, for as long as its grace period', () => {
    const script = workloadHistory().node('n2', { simulated: false });
    script.podOf(0, 'Pod/db', 'db', { node: 'n2', traits: { gracePeriodSeconds: 5 } });
    expect(until(script.evicted(900, 'db'))).to.equal(9900);
  });

  it('waits for a rollout to begin, and to end', () => {
    const updated = () =>
      workloadHistory().deployment(0, 'web', 2).act(900, { verb: 'update', object: 'Deployment/web' });
    const renewed = (script, at, index) =>
      script
        .podOf(at, 'Deployment/web', `new-${index}`, {
          owner: 'ReplicaSet/web-new',
          traits: { labels: { 'pod-template-hash': 'new' } },
        })
        .see(at + 10, `web-${index}`, { gone: true });
    const halfway = () => renewed(updated(), 920, 0);
    expect([until(updated()), until(halfway())]).to.deep.equal([2900, 2930]);
    expect(until(renewed(halfway(), 950, 1))).to.be.below(1050);
  });

  it('does not wait in a hunt', () => {
    const starting = (mode) => workloadHistory({ mode }).podOf(900, 'Pod/p', 'p', { node: null });
    expect([until(starting('scenario')), until(starting('hunt'))]).to.deep.equal([13_050, -Infinity]);
  });

  it('does not wait for a workload that loops', () => {
    expect(until(replaced().thrownOff(1045, 'a', 'b'))).to.be.below(1050);
  });
});
