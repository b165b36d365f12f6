import { expect } from 'chai';
import { sizeOf } from '#lib/script/node-pools.js';
import { unmetNeed } from '#lib/run/cluster/unmet-need.js';
import { load, stepFile } from '../steps/load.js';

const sized = (pool) => `nodes: [${pool}]\n${stepFile('run: p')}`;

describe("a node's size", () => {
  it('takes quantities as Kubernetes spells them', () => {
    expect(sizeOf({ cpu: '3500m', memory: '16Gi', pods: 110 })).to.eql({ cpu: 3.5, memory: 16 * 2 ** 30, pods: 110 });
    expect(sizeOf({ cpu: 0.5, memory: '1.5G', pods: '17' })).to.eql({ cpu: 0.5, memory: 1.5e9, pods: 17 });
  });

  for (const pool of ['cpu: 0', 'cpu: 3500', 'cpu: four', 'memory: 16', 'memory: 16GB', 'memory: 512m', 'pods: 1.5'])
    it(`is refused as ${pool}, with its place`, () => {
      expect(() => load(sized(`{ ${pool} }`))).to.throw(
        new RegExp(`^steps.yaml:1:\\d+: "${pool.split(':')[0]}" must be`),
      );
    });

  const whySkipped = (pool, cluster) =>
    unmetNeed(load(sized(pool)).needs, { api: { version: '1.34.3' }, workers: ['a'], ...cluster });

  it('is never ignored on real nodes', () => {
    const kind = { kind: 'kind', sizing: { largest: { cpu: 1.9, memory: 2 ** 33, pods: 108 } } };
    expect(whySkipped('{ cpu: 1 }', { kind: 'existing' })).to.include('gives its nodes a size');
    expect(whySkipped('{ cpu: 4 }', kind)).to.include("4 CPUs, and kind's nodes have 1.9 CPUs free");
    expect(whySkipped('{ cpu: 1, memory: 1Gi }', kind)).to.equal(undefined);
  });
});

describe('addNode', () => {
  const loaded = (...steps) => load(`nodes: 2\n${stepFile('run: p', ...steps)}`);
  const ADD = "addNode: { labels: { pool: new }, taints: 'starting:NoSchedule' }";

  it('gives the next number, and reserves no further node', () => {
    expect(loaded(ADD, '{ untaint: starting, node: 3 }').needs).to.include({ nodes: 2, kubelet: 'simulated' });
    expect(() => loaded(ADD, '{ untaint: starting, node: 2 }')).to.throw('node 2 has no taint starting');
    expect(() => loaded(ADD, 'cordon: 4')).to.throw(/^steps.yaml:5:13: there is no node 4/);
  });

  it('is not there before its step', () => {
    expect(() => loaded('cordon: 3', ADD)).to.throw('this is on node 3, but "nodes" is 2');
    expect(() => loaded('cordon: pool=new', ADD)).to.throw('no pool has the label');
  });

  it('is known to pasted lines', () => {
    loaded(ADD, 'kubectl taint nodes --all a:NoSchedule', '{ untaint: a, node: 3 }');
    loaded(ADD, 'kubectl drain -l pool=new', 'kubectl taint node worker-3 starting-');
    expect(() => loaded('kubectl taint nodes --all a:NoSchedule', ADD, '{ untaint: a, node: 3 }')).to.throw(
      'node 3 has no taint a',
    );
  });

  it('refuses what no node can have', () => {
    expect(() => loaded('addNode: { memory: 16 }')).to.throw(/^steps.yaml:4:\d+: "memory" must be/);
    expect(() => loaded("addNode: { taints: 'node.kubernetes.io/disk-pressure:NoSchedule' }")).to.throw(
      'the controller removes it',
    );
    expect(() => loaded('addNode: { lables: {} }')).to.throw('lables');
  });
});

describe('a pressure', () => {
  it('needs simulated nodes, and no spare ones', () => {
    const { needs } = load(stepFile('run: p', 'failNode: disk-pressure', 'recoverNode: 1'));
    expect([needs.kubelet, needs.nodeFailure]).to.eql(['simulated', undefined]);
  });

  it('is refused on a node that has failed', () => {
    expect(() => load(stepFile('run: p', 'failNode: silent', 'failNode: memory-pressure'))).to.throw(
      'Recover it first',
    );
  });
});
