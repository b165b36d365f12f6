import { readHistory } from '#lib/history/read-history.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { operatorWith } from '../support/planted-operator.js';

const QUICK = {
  'failover.mjs': [['AFTER_MS = 3000', 'AFTER_MS = 300']],
  'stores.mjs': [['RETRY_MS = 1000', 'RETRY_MS = 50']],
  'evictest.yaml': [['after: 3s', 'after: 300ms']],
};
const DB = `{ apiVersion: apps/v1, kind: StatefulSet, metadata: { name: db }, spec: { serviceName: db, selector: { matchLabels: { app: store } },
  template: { metadata: { labels: { app: store } }, spec: { containers: [{ name: main, image: pause }] } } } }`;
const FAILOVER = `nodes: 2\nsteps: [create: ${DB}, taint: 'storage/failed:NoSchedule', expect: evicted]`;
const EVICTION = `needs: { operators: [] }\nsteps: [run: web, taint: 'key:NoExecute', expect: evicted]`;

const TIMED = `needs: { operators: [] }\nsteps: [{ run: web, tolerates: 'key:NoExecute for 3s' }, taint: 'key:NoExecute']`;

const FILES = {
  replace: `fault: hold delete pods/db-0 of store for 100ms meanwhile replace\n${FAILOVER}`,
  undo: `fault: refuse delete pods/db-0 of store for 600ms meanwhile undo\n${FAILOVER}`,
  lose: `fault: lose-reply delete pods/db-0 of store\n${FAILOVER}`,
  restart: `fault: restart-after tainted nodes/1 of store\n${FAILOVER}`,
  miss: `fault: miss-event tainted nodes/node-1 of store for 100ms\n${FAILOVER}`,
  objects: `nodes: 2
steps:
  - { holdWatch: object, object: store/main, of: store, for: 300ms }
  - { failRequest: POST, object: deployment/main-gateway, of: store, for: 100ms }
  - create: store.yaml
  - { waitForCall: PUT, object: deployments, of: store }
  - { expect: ready, pod: deployment/main-gateway }
  - create: ${DB.replaceAll('app: store', 'app: db')}
  - { missEvents: node, of: store }
  - cordon: 1
  - release: missEvents`,
  member: `nodes: 2\nsteps: [create: ${DB}, { holdReply: DELETE, pod: db-0, of: store, for: 100ms }, taint: 'storage/failed:NoSchedule']`,
  controller: `fault: hold-event tainted nodes/1 for 500ms\n${EVICTION}`,
  retried: `fault: lose-reply delete pods/web meanwhile replace\n${TIMED}`,
  killed: `fault: restart-after patch pods/web/status for 2500ms\n${TIMED}`,
  polled: `fault: restart-after tainted nodes/1 for 10s
needs: { operators: [] }
steps: [create: ${DB.replace('StatefulSet', 'Deployment').replace('serviceName: db, ', '')}, taint: 'key:NoExecute', { expect: status, status: { readyReplicas: 0 } }]`,
  overtaken: `fault: hold-event tainted nodes/1 meanwhile undo\n${EVICTION.replace('run: web,', 'run: web, { holdReply: DELETE, for: 100ms },')}`,
  refused: `fault: refuse create deployments/main-gateway of store\nsteps: [create: store.yaml, { expect: ready, pod: deployment/main-gateway }]`,
  never: `fault: hold delete pods/web#2\n${EVICTION}`,
};

describe('faults on a real control plane', () => {
  const outcome = lazily(() => {
    const cwd = operatorWith(QUICK);
    for (const [id, text] of Object.entries(FILES)) writeFileSync(join(cwd, `${id}.yaml`), text);
    return evictest(['run', ...Object.keys(FILES).map((id) => `${id}.yaml`)], { cwd });
  });

  async function resultOf(id, verdict = 'pass') {
    const { run, out, all } = await outcome();
    const result = run?.results.find((one) => one.id === id);
    expect(result?.verdict, all).to.equal(verdict);
    const timeline = Timeline.of(readHistory(join(out, result.history)));
    const [faults, pods] = [[...timeline.faults.values()], [...timeline.pods.values()]];
    return { result, ...timeline, faults, fault: faults[0], pods };
  }

  it('holds a deletion until another pod has the name, which its precondition then spares', async () => {
    const { fault, calls, pods, result } = await resultOf('replace');
    expect(calls.map(({ point, uid, status }) => [point, uid, status])).to.eql([
      ['delete pods/db-0', pods[0].uid, 409],
    ]);
    expect(pods[1].runningAt).to.be.within(fault.firedAt, fault.endedAt);
    expect(pods[1].node).to.not.equal(pods[0].node);
    expect(result.replay).to.include("--fault 'hold delete pods/db-0 of store for 100ms meanwhile replace'");
  });

  it('refuses a deletion while the taint is removed, and stops the steps that expect it', async () => {
    const { fault, calls, told, pods } = await resultOf('undo');
    expect(new Set(calls.map(({ status }) => status))).to.eql(new Set([503]));
    expect(told.find(({ point }) => point === 'untainted nodes/node-1').at).to.be.above(fault.meanwhile.from);
    expect(pods.map(({ deletedAt }) => deletedAt)).to.eql([undefined]);
  });

  it('loses the reply to a deletion that took effect', async () => {
    const { calls, pods } = await resultOf('lose');
    expect(calls[0]).to.include({ status: 200, replyLost: true, repliedUid: pods[0].uid });
  });

  it('keeps a pod Terminating for long enough that an operator can see it', async () => {
    const [{ deletedAt, goneAt }] = (await resultOf('lose')).pods;
    expect(goneAt - deletedAt).to.be.at.least(490);
  });

  it('restarts the operator after an event, and the new one lists and evicts', async () => {
    const { fault, told, calls } = await resultOf('restart');
    const listed = told.find(({ change, resource }) => change === 'listed' && resource === 'pods');
    expect(listed.at).to.be.within(fault.firedAt, calls[0].at);
  });

  it('makes the operator miss an event, and learn of the taint from a list', async () => {
    const { fault, told, calls } = await resultOf('miss');
    const ofNodes = told.filter(({ resource, at }) => resource === 'nodes' && at >= fault.firedAt);
    expect(ofNodes[0].change).to.equal('listed');
    expect(ofNodes.map(({ change }) => change)).to.not.include('tainted');
    expect(calls[0].at).to.be.above(ofNodes[0].at);
  });

  it("holds a custom resource's watch, and refuses the creation of one Deployment", async () => {
    const { faults, calls } = await resultOf('objects');
    expect(calls[0].at).to.be.at.least(faults[0].endedAt);
    expect(calls.slice(0, 2).map(({ name, status }) => [name, status])).to.eql([
      ['main-data', 201],
      ['main-gateway', 503],
    ]);
  });

  it('refuses a write only ten times, so that a doubling back-off stays short', async () => {
    const { calls } = await resultOf('refused');
    expect(calls.filter(({ status }) => status === 503)).to.have.length(10);
  });

  it('aims at one pod of a StatefulSet', async () => {
    const { fault, calls } = await resultOf('member');
    expect(calls[0].repliedAt).to.be.at.least(fault.firedAt + 99);
  });

  it("tells Kubernetes' controller of a taint only when the hold is over", async () => {
    const { fault, told, calls } = await resultOf('controller');
    expect(told.find(({ change }) => change === 'tainted').at).to.be.at.least(fault.firedAt + 499);
    expect(calls.find(({ point }) => point === 'delete pods/web').at).to.be.above(fault.endedAt);
  });

  it("knows the controller's bug where a DELETE that is sent again takes the next pod", async () => {
    expect((await resultOf('retried', 'known')).result.knownIssue).to.equal('evictest/stale-pod-watch');
  });

  it("knows the controller's bug where it is killed between its PATCH and its DELETE", async () => {
    expect((await resultOf('killed', 'known')).result.knownIssue).to.equal('kubernetes/kubernetes#108268');
  });

  it('gives an expectation that reads the time for which the controller is away', async () => {
    const { fault } = await resultOf('polled');
    expect(fault.endedAt - fault.firedAt).to.be.above(10_000);
  });

  it("does not wait for the file's own fault once the trial has undone its trigger", async () => {
    const { faults } = await resultOf('overtaken');
    expect(faults.map(({ kind }) => kind)).to.include('hold-reply');
  });

  it('is inconclusive if the fault never fires, and says which writes there were', async () => {
    const { result } = await resultOf('never', 'inconclusive');
    expect(result.reason).to.match(/never fired: hold delete pods\/web#2\. .*writes were: .*delete pods\/web/);
  });
});
