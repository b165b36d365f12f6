import { expect } from 'chai';
import fc from 'fast-check';
import { RealTime } from '#lib/model/history/real-time.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { workloadHistory } from '../support/workload-history.js';

const UNREACHABLE = 'node.kubernetes.io/unreachable';
const WEB = 'Deployment/web';
const summaryOf = (script, name = 'web', end = 20_000) =>
  judge(script.end(end)).workloads.find((one) => one.name === name);
const downOf = (...options) => {
  const { downSeconds, stillDown = false } = summaryOf(...options);
  return [downSeconds, stillDown];
};
const web = (replicas = 1, options) => workloadHistory().node('n2').deployment(0, 'web', replicas, options);
const lost = () => web().thrownOff(1000, 'web-0');

/** It gets its node at `at`, and its kubelet takes `ms` where a real one takes `realMs`. */
const replaced = (script, at, uid, ms, realMs, object = WEB) =>
  script
    .podOf(at, object, uid, { node: 'n2', ready: false })
    .add(at, 'kubelet', { uid, work: 'start', ms, realMs })
    .see(at + ms, uid, { ready: true });

/** Node n1 falls silent at 1 s, and is found at 5 s. Its pod tolerates that for 3 s, and is replaced at 9 s. */
const onDeadNode = (start) =>
  workloadHistory(start)
    .node('n2')
    .deployment(0, 'web', 1, { tolerates: [`${UNREACHABLE}:NoExecute for 3s`] })
    .act(1000, { verb: 'set-health', node: 'n1', health: 'silent' })
    .taint(5000, `${UNREACHABLE}:NoExecute`, { foreign: true, ready: 'Unknown' })
    .evicted(8000, 'web-0', { disruption: 'DeletionByTaintManager' })
    .podOf(9000, WEB, 'next', { node: 'n2' });

describe('how long a workload was down', () => {
  const CASES = {
    'one of two pods was lost': [web(2).thrownOff(1000, 'web-0'), [0, false]],
    'its only pod was replaced': [lost().podOf(3500, WEB, 'next'), [2.5, false]],
    'it was down twice': [lost().podOf(2000, WEB, 'a').thrownOff(5000, 'a').podOf(7000, WEB, 'b'), [3, false]],
    'it was down for a moment': [lost().podOf(1001, WEB, 'next'), [0.01, false]],
    'nothing replaced its pod': [lost(), [19, true]],
    'its pod is still Terminating': [web().evicted(1000, 'web-0'), [19, true]],
    'its pod was unready for a time': [
      web().see(1000, 'web-0', { ready: undefined }).see(4000, 'web-0', { ready: true }),
      [3, false],
    ],
    'it was slow to start': [web(1, { ready: false }).see(8000, 'web-0', { ready: true }), [0, false]],
    'it never started': [web(1, { node: null }), [20, true]],
    'it never wanted a pod': [web(0), [0, false]],
    'it was scaled to 0': [web().wants(1000, WEB, 0).see(1020, 'web-0', { gone: true }), [0, false]],
    'its pod went just before it was seen to be scaled to 0': [
      web().see(1000, 'web-0', { gone: true }).wants(1020, WEB, 0),
      [0, false],
    ],
    'it was scaled to 0 and up again': [
      web().wants(1000, WEB, 0).see(1020, 'web-0', { gone: true }).wants(5000, WEB, 1).podOf(9000, WEB, 'next'),
      [0, false],
    ],
    'it was down until it was scaled to 0': [lost().wants(6000, WEB, 0), [5, false]],
    'it was deleted': [web().act(1000, { verb: 'remove', object: WEB }).see(1020, 'web-0', { gone: true }), [0, false]],
    'its node was silent for too short a time to be noticed': [
      web()
        .act(1000, { verb: 'set-health', node: 'n1', health: 'silent' })
        .act(3000, { verb: 'set-health', node: 'n1', health: 'healthy' }),
      [2, false],
    ],
  };
  for (const [title, [script, down]] of Object.entries(CASES))
    it(`${title}: ${down[0]} s`, () => expect(downOf(script)).to.eql(down));

  it('counts the time in which a Job had lost its pod, and none after a pod had done its work', () => {
    const job = () => workloadHistory().wants(0, 'Job/sum', 1, { completions: 2 }).podOf(5, 'Job/sum', 'a');
    const done = { phase: 'Succeeded', ready: undefined };
    expect(downOf(job().see(1000, 'a', done).podOf(4000, 'Job/sum', 'b').see(6000, 'b', done), 'sum')).to.eql([
      0,
      false,
    ]);
    expect(downOf(job().thrownOff(1000, 'a').podOf(11_000, 'Job/sum', 'b'), 'sum')).to.eql([10, false]);
  });

  it('calls a DaemonSet down only when no node has its pod, and one should', () => {
    const agent = () => workloadHistory().daemonSet(1, 'agent').podOf(5, 'DaemonSet/agent', 'a').thrownOff(1000, 'a');
    const deleted = agent().add(900, 'node', { node: 'n1', taints: [], ready: 'True', gone: true });
    const twice = agent().node('n2').podOf(5, 'DaemonSet/agent', 'b', { node: 'n2' });
    expect([agent(), twice, deleted].map((script) => downOf(script, 'agent')[0])).to.eql([19, 0, 0]);
  });
});

describe('times as on a real cluster', () => {
  const scaled = { key: UNREACHABLE, seconds: 3, realSeconds: 300 };

  it("counts from a node's failure, and gives the cluster its usual time to notice", () => {
    expect(downOf(onDeadNode())).to.eql([54, false]);
    expect(downOf(onDeadNode({ kubernetes: '1.31.4' }))).to.eql([44, false]);
  });

  it("keeps the user's own time to notice", () => expect(downOf(onDeadNode({ nodeGraceMs: 4000 }))).to.eql([8, false]));

  it('gives a shortened toleration its length back, in the outage and in the time below a budget', () => {
    const script = onDeadNode().add(0, 'scaled-toleration', scaled).budget(0, 'web', { minAvailable: 1 });
    expect(summaryOf(script)).to.include({ downSeconds: 351, belowBudgetMs: 301_000 });
  });

  it("takes a pod's own toleration, and not the default that was shortened to the same seconds", () => {
    const script = onDeadNode().add(0, 'scaled-toleration', scaled);
    expect(downOf(script.add(1, 'scaled-toleration', { ...scaled, realSeconds: 20 }))[0]).to.equal(71);
  });

  it('does not count a toleration during which the pod still served', () => {
    const script = web(1, { tolerates: ['a:NoExecute for 3s'] }).taint(1000, 'a:NoExecute');
    script.add(0, 'scaled-toleration', { key: 'a', seconds: 3, realSeconds: 300 }).thrownOff(4030, 'web-0');
    expect(downOf(script.podOf(5030, WEB, 'next', { node: 'n2' }))[0]).to.equal(1);
  });

  it('counts probes that ran side by side once', () => {
    const script = web(2).thrownOff(1000, 'web-0', 'web-1').budget(0, 'web', { minAvailable: 2 });
    replaced(replaced(script, 1100, 'a', 3000, 30_000), 1200, 'b', 3000, 30_000);
    expect(summaryOf(script)).to.include({ downSeconds: 30.1, belowBudgetMs: 30_200 });
  });

  it("counts a StatefulSet's preStop hook and its probe, one after the other", () => {
    const script = workloadHistory().node('n2').wants(0, 'StatefulSet/db', 1).podOf(1, 'StatefulSet/db', 'old');
    script.evicted(1000, 'old').add(1000, 'kubelet', { uid: 'old', work: 'stop', ms: 2000, realMs: 20_000 });
    replaced(script.see(3000, 'old', { gone: true }), 3000, 'new', 1000, 10_000, 'StatefulSet/db');
    expect(downOf(script, 'db')[0]).to.equal(30);
  });

  it("counts the six minutes for which a failed node held a pod's volume, and not those of another claim", () => {
    const waited = (claim) =>
      lost()
        .podOf(1000, WEB, 'next', { node: 'n2', ready: false, traits: { claims: ['data'] } })
        .add(5000, 'volume-freed', { namespace: 'test', claim, from: 1000, realMs: 360_000 })
        .see(6000, 'next', { ready: true });
    expect([downOf(waited('data'))[0], downOf(waited('other'))[0]]).to.eql([361, 5]);
  });

  it("does not count another workload's probe, or a wait of the steps, that ends while its pod is starting", () => {
    const script = replaced(lost(), 1000, 'next', 4000, 4000).wants(0, 'Deployment/slow', 1);
    replaced(script, 1000, 'slow', 2000, 200_000, 'Deployment/slow');
    script.add(3500, 'shortened', { from: 500, realMs: 300_000 }).act(3501, { verb: 'cordon', node: 'n1' });
    expect(downOf(script)[0]).to.equal(4);
  });

  it('counts a shortened wait after which a step made room for the pod, or the history ended', () => {
    const waited = () => lost().add(4000, 'shortened', { from: 1000, realMs: 120_000 });
    expect(downOf(waited().act(4000, { verb: 'uncordon', node: 'n2' }).podOf(5000, WEB, 'next'))[0]).to.equal(121);
    expect(downOf(waited())).to.eql([136, true]);
  });

  it('makes a time no shorter than it was or than any wait in it, and no longer than all of them together', () => {
    const ms = (max) => fc.integer({ min: 1, max });
    const waits = fc.array(fc.record({ from: ms(9000), ms: ms(5000), savedMs: ms(100_000) }), { maxLength: 8 });
    const property = fc.property(waits, ms(15_000), (all, middle) => {
      const script = workloadHistory();
      for (const { from, ms, savedMs } of all) script.add(from + ms, 'shortened', { from, realMs: ms + savedMs });
      const time = new RealTime(Timeline.of(script.end(15_000)));
      const [whole, saved] = [time.lengthOf({ from: 0, to: 15_000 }), all.map(({ savedMs }) => savedMs)];
      expect(whole - 15_000).to.be.within(
        Math.max(0, ...saved),
        saved.reduce((sum, one) => sum + one, 0),
      );
      const parts = [time.lengthOf({ from: 0, to: middle }), time.lengthOf({ from: middle, to: 15_000 })];
      expect(parts[0] + parts[1]).to.equal(whole);
      expect(parts[1]).to.be.at.least(15_000 - middle);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('pods that admission refuses', () => {
  const refusalOf = (script) => summaryOf(script).refusal;
  const refuse = (script, at, message, object = 'ReplicaSet/web-5d8f7') =>
    script.add(at, 'event', { object, reason: 'FailedCreate', message });
  const QUOTA = 'Error creating: pods "web-5d8f7-x" is forbidden: exceeded quota: team, requested: pods=1';

  it("gives the API server's answer, and says that a Terminating pod holds a quota", () => {
    expect(refusalOf(refuse(lost(), 1100, QUOTA))).to.equal(
      'the API server refuses its new pods: exceeded quota: team, requested: pods=1',
    );
    expect(refusalOf(refuse(web().evicted(1000, 'web-0'), 1100, QUOTA))).to.include('counts Terminating pods');
  });

  it("says nothing of a refusal that is over, or is another workload's", () => {
    const admitted = refuse(lost(), 1100, QUOTA).podOf(6000, WEB, 'next');
    expect(refusalOf(admitted)).to.equal(undefined);
    expect(refusalOf(admitted.thrownOff(9000, 'next'))).to.equal(undefined);
    expect(refusalOf(refuse(lost(), 1100, QUOTA, 'ReplicaSet/web-api-5d8f7'))).to.equal(undefined);
  });
});
