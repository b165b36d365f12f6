import { NameLocks } from '#lib/cluster/cluster-wide.js';
import { whyNoTaint } from '#lib/cluster/simulated/zones.js';
import { chartOf } from '#lib/input/chart.js';
import { affectsEveryScenario, clusterWideNamesOf } from '#lib/install/clashes.js';
import { unpin } from '#lib/install/node-demands.js';
import { loadSteps } from '#lib/steps/load-steps.js';
import { expect } from 'chai';
import fc from 'fast-check';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { folderWith } from '../support/cli.js';
import { clusterRoleBinding, definition, hook, object, priorityClass, SHOP, workload } from './manifests.js';

const web = workload('Deployment', 'web');

describe('a rendered chart', () => {
  it('keeps only the hooks that an install runs', () => {
    const hooks = ['test', 'test-success', 'pre-delete', 'post-upgrade', 'post-upgrade,post-install'];
    const { objects } = chartOf(hooks.map((when, index) => hook(when, 'Job', `job-${index}`)));
    expect(objects.map(({ metadata }) => metadata.name)).to.deep.equal(['job-4']);
  });

  it('is refused, with the place, for a workload that it has twice and for a Node', () => {
    const placeOf = (index) => `object ${index}`;
    expect(() => chartOf([web, web], placeOf)).to.throw(/^object 1: Deployment web is here twice/);
    expect(() => chartOf([object('v1', 'Node', 'n')], placeOf)).to.throw(/^object 0: a Node.*declare a pool/);
  });

  it('loses only the choice of a node that the scenario does not have', () => {
    const host = 'kubernetes.io/hostname';
    const nodes = [{ name: 'ours', labels: { [host]: 'ours' } }];
    const [ours, theirs] = ['ours', 'theirs'].map((name) => ({ nodeSelector: { [host]: name, disk: 'ssd' } }));
    expect([unpin(ours, nodes), unpin(theirs, nodes)]).to.deep.equal([false, true]);
    expect([ours.nodeSelector[host], theirs.nodeSelector]).to.deep.equal(['ours', { disk: 'ssd' }]);
  });
});

describe('scenarios with cluster-wide objects', () => {
  it('are alone for what acts on objects that do not name it', () => {
    const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
    const storageClass = (metadata) => object('storage.k8s.io/v1', 'StorageClass', 'fast', { metadata });
    const intrusive = [
      priorityClass('all', 1, { globalDefault: true }),
      storageClass({ annotations }),
      object('v1', 'PersistentVolume', 'disk'),
      object('resource.k8s.io/v1alpha3', 'DeviceTaintRule', 'all'),
    ];
    const all = [...intrusive, clusterRoleBinding, priorityClass('some', 1), storageClass(), definition('Basket')];
    expect(all.filter((one) => affectsEveryScenario(one, false))).to.deep.equal(intrusive);
    expect(all.filter((one) => affectsEveryScenario(one, true))).to.deep.equal([...intrusive, clusterRoleBinding]);
  });

  it('are found in a step file before it runs', () => {
    const load = (...objects) => {
      const steps = [web, ...objects].map((create) => ({ create }));
      const file = join(folderWith({ 'a.json': JSON.stringify({ steps }) }), 'a.json');
      const { needs, isAloneOnRealNodes } = loadSteps(file, { timeScale: 1, lagBudgetMs: 2000, timeoutMs: 60_000 });
      return [needs.alone === true, isAloneOnRealNodes];
    };
    const definitions = [...'ABCDEF'].map((kind) => definition(kind));
    expect(load(...definitions.slice(1))).to.deep.equal([false, false]);
    expect(load(...definitions)).to.deep.equal([true, false]);
    expect(load(clusterRoleBinding)).to.deep.equal([false, true]);
  });

  it('name what they create and what they use, and nothing for a plain workload', () => {
    const { creates, uses } = clusterWideNamesOf(SHOP);
    expect(creates).to.have.members([
      'ValidatingWebhookConfiguration/shop',
      'ClusterRoleBinding/shop',
      'ClusterRole/shop',
      'PriorityClass/shop',
      'shop.example.com',
    ]);
    expect(uses).to.include.members(['PriorityClass/shop', 'StorageClass/fast', 'monitoring.example.com']);
    expect(clusterWideNamesOf([web])).to.deep.equal({ creates: [], uses: [] });
  });

  it('all get their turn, and never beside one that creates a name of theirs', () => {
    const names = fc.subarray(['a', 'b', 'c']);
    const { signal } = new AbortController();
    const takeTurns = async (scenarios) => {
      const [locks, running] = [new NameLocks(), new Set()];
      const runOne = async (mine) => {
        await locks.take(mine, mine, signal);
        for (const { creates, uses } of running) {
          expect(creates.filter((name) => [...mine.creates, ...mine.uses].includes(name))).to.deep.equal([]);
          expect(uses.filter((name) => mine.creates.includes(name))).to.deep.equal([]);
        }
        running.add(mine);
        await setImmediate();
        running.delete(mine);
        locks.release(mine);
      };
      await Promise.all(scenarios.map(runOne));
    };
    const scenarios = fc.array(fc.record({ creates: names, uses: names }), { maxLength: 6 });
    return fc.assert(fc.asyncProperty(scenarios, takeTurns), { seed: 1, numRuns: 50 });
  });
});

describe('a failed node that gets no NoExecute taint', () => {
  /** One string for each zone, with an x for each failed node. */
  const why = (...zones) => {
    const nodes = zones.flatMap((zone, index) =>
      [...zone].map((mark) => ({
        labels: { 'failure-domain.beta.kubernetes.io/zone': `${index}` },
        state: { ready: mark === 'x' ? 'Unknown' : 'True' },
      })),
    );
    return whyNoTaint('0', new Map(nodes.map((node, index) => [`${index}`, node])));
  };

  it('is explained where all nodes, or most of a zone, have failed', () => {
    expect(why('x', 'x')).to.include('Every node');
    expect(why('xxx.', '.')).to.include('3 of the 4');
    for (const zones of [['xx.'], ['xxx...'], ['xxx', '.']]) expect(why(...zones)).to.equal(undefined);
  });
});
