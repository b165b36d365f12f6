import { nodeNumbersOf } from '#lib/script/node-choice.js';
import { isDrained } from '#lib/script/verbs/drain/pod-filters.js';
import { expect } from 'chai';
import { load, stepFile } from '../steps/load.js';

const ALONE = 'nodes: 2\nneeds: { spareNodes: 0 }\n';
const TIMED = "{ run: p, tolerates: 'node.kubernetes.io/unreachable:NoExecute for 2s' }";

describe('the steps that drain, evict, finish and delete', () => {
  const REFUSED = [
    [['run: p', '{ drain: 1, timeout: soon }'], /:3:\d+: .*"soon"/],
    [['run: p', '{ drain: 1, timeout: 0s }'], /:3:\d+: a timeout of 0/],
    [['run: p', '{ drain: 1, blocked: true, timeout: 1h }'], /:3:\d+: .*too late for its timeout/],
    [['run: p', 'drain: pool=web'], /:3:\d+: no pool has the label/],
    [['run: p', 'drain: []'], /:3:\d+: drain must be .* but is an empty list/],
    [['run: p', '{ holdWatch: node, node: [1, 2] }'], /:3:\d+: this step is aimed at one node, and this names 2/],
    [['run: p', 'evict: q'], /:3:\d+: no earlier step created "q"/],
    [['run: p', '{ evict: p, count: 1 }'], /:3:\d+: p is a single pod/],
    [['run: p', '{ finish: p, restart: controller }'], /:3:\d+: .*restart/],
    [['run: p', 'drain: 1', 'finish: p'], /:4:\d+: Pod p is gone by this step/],
    [['run: p', '{ evict: p, blocked: true }', 'run: p'], /:4:\d+: Pod p is still there/],
    [['run: p', 'deleteNode: 1', 'taint: a:NoExecute'], /:4:\d+: an earlier step deleted node 1/],
    [['run: p', 'taint: a:NoSchedule', '{ untaint: a, node: [1, 2] }'], /:4:\d+: node 2 has no taint a/],
  ];
  for (const [steps, message] of REFUSED)
    it(`refuses ${steps.join('; ')}`, () => expect(() => load(stepFile(...steps))).to.throw(message));

  it('chooses the nodes that have every label of a selector, and those of any item of a list', () => {
    const pools = [
      { count: 2, labels: { pool: 'web', zone: 'a' } },
      { count: 1, labels: { pool: 'web', zone: 'b' } },
      { count: 1, labels: { pool: 'db', zone: 'a' } },
    ];
    expect(nodeNumbersOf('pool=web, zone=a', pools)).to.deep.equal([1, 2]);
    expect(nodeNumbersOf(['pool=db', 2, 'zone=a'], pools)).to.deep.equal([4, 2, 1]);
    expect(() => nodeNumbersOf('pool=db,zone=b', pools)).to.throw('no pool has');
  });

  it('asks the cluster for what they need', () => {
    const needsOf = (step) => load(stepFile('run: p', step)).needs;
    expect(needsOf('drain: [1, 3]')).to.include({ drains: true, nodes: 3 });
    expect(needsOf('evict: p')).to.include({ drains: true });
    expect(needsOf('finish: p')).to.include({ kubelet: 'simulated' });
    expect(needsOf('deleteNode: 1')).to.include({ kubelet: 'simulated' });
  });

  it('waits for no deadline on a failed node that was drained or deleted', () => {
    const after = (step) => () => load(stepFile('run: p', 'create: deployment.yaml', 'failNode: silent', step));
    expect(after('cordon: 1')).to.throw('too late for its timeout');
    expect(after('{ drain: 1, blocked: true }')).not.to.throw();
    expect(after('deleteNode: 1')).not.to.throw();
  });

  it('deletes a node a second time only with --ignore-not-found', () => {
    const twice = (flag) => () => load(stepFile('run: p', 'kubectl delete node a', `kubectl delete node a${flag}`));
    expect(twice('')).to.throw('an earlier step deleted node 1');
    expect(twice(' --ignore-not-found')).not.to.throw();
  });

  it('expects no eviction while every node of the cluster has failed', () => {
    const steps = [TIMED, '{ failNode: silent, node: [1, 2] }'];
    expect(() => load(ALONE + stepFile(...steps, 'wait: evicted'))).to.throw('p has no deadline');
    expect(() => load(ALONE + stepFile(...steps, 'recoverNode: 2', 'wait: evicted'))).not.to.throw();
  });
});

describe('a drain', () => {
  it("skips the pods of Kubernetes' own DaemonSets, and of no other kind of that name", () => {
    const ownedBy = (apiVersion) => ({
      metadata: { ownerReferences: [{ apiVersion, kind: 'DaemonSet', name: 'agent', controller: true }] },
    });
    expect(['apps/v1', 'apps.kruise.io/v1alpha1'].map(ownedBy).map(isDrained)).to.deep.equal([false, true]);
  });
});
