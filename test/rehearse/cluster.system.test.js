import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { accountWith, createShippedRoles } from '../support/accounts.js';
import { until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { LOSSES, rehearse } from './command.js';
import { app, budget, HOST, list, node, ownedBy, running, spread, stored } from './inputs.js';

const PASSWORD = 'correct-horse-battery';
const OPERATOR = { apiVersion: 'db.example.test/v1', kind: 'Cluster', metadata: { name: 'pg' } };

describe('a rehearsal of a live cluster', () => {
  let cluster;
  const pods = async () => (await cluster.api.list('/api/v1/namespaces/default/pods')).items;
  async function create(count, ...objects) {
    for (const one of objects)
      await cluster.api.create(`/apis/${one.apiVersion}/namespaces/default/${one.kind.toLowerCase()}s`, one);
    await until(async () => (await pods()).filter(({ status }) => status.phase === 'Running').length === count);
  }

  before(async () => {
    cluster = await startCluster();
    await createShippedRoles(cluster);
    await until(() => cluster.api.get('/api/v1/namespaces/default/serviceaccounts/default').catch(() => undefined));
    await cluster.addNode('first', { labels: { [HOST]: 'first' } });
    const container = { env: [{ name: 'PASSWORD', value: PASSWORD }], args: [`--password=${PASSWORD}`] };
    await create(2, app('together', 2, { container }), budget('together'));
    await cluster.addNode('second', { labels: { [HOST]: 'second' } });
    await create(4, app('web', 2, { pod: spread('web', HOST, 'Honor') }), budget('web'));
  });
  after(() => cluster?.stop());

  it('starts each pod where it is, with the shipped role, and keeps no credential', async () => {
    const before = await pods();
    const kubeconfig = await accountWith(cluster, 'reader', 'evictest-rehearse');
    const { answers, problem, run, out, all, exitCode } = await rehearse({}, '--kubeconfig', kubeconfig);
    expect([answers, run.unknown, exitCode], all).to.eql([{ together: ['node-loss down'] }, [], 1]);
    expect(problem('together', 'node-loss')).to.include({ cause: 'all its pods are on the node first' });
    expect(problem('together', 'node-loss').fix.proved).to.equal(true);
    expect(await pods()).to.eql(before);
    const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map(({ name }) => name)).to.include('default-deployment-together-node-loss.yaml');
    for (const { parentPath, name } of files)
      expect(readFileSync(join(parentPath, name), 'utf8'), name).to.not.include(PASSWORD);
  });

  it('is not green for what it may not read', async () => {
    const { rules } = await cluster.api.get('/apis/rbac.authorization.k8s.io/v1/clusterroles/evictest-rehearse');
    const role = {
      metadata: { name: 'no-budgets' },
      rules: rules.filter(({ apiGroups }) => apiGroups[0] !== 'policy'),
    };
    await cluster.api.create('/apis/rbac.authorization.k8s.io/v1/clusterroles', role);
    const kubeconfig = await accountWith(cluster, 'blind', 'no-budgets');
    const { answers, run, all, exitCode } = await rehearse(
      {},
      '--kubeconfig',
      kubeconfig,
      '--node-selector',
      `${HOST}=second`,
    );
    expect([answers, exitCode], all).to.eql([{}, 3]);
    expect(run.unknown.map(({ kind, name }) => name || kind)).to.have.members([
      'PodDisruptionBudget',
      'together',
      'web',
    ]);
  });

  it('is not green for a user who cannot see what else takes room on the nodes', async () => {
    const RBAC = '/apis/rbac.authorization.k8s.io/v1';
    const { rules } = await cluster.api.get(`${RBAC}/clusterroles/evictest-rehearse`);
    const noPods = rules.map((rule) => ({ ...rule, resources: rule.resources.filter((one) => one !== 'pods') }));
    await cluster.api.create(`${RBAC}/clusterroles`, { metadata: { name: 'no-pods' }, rules: noPods });
    await cluster.api.create(`${RBAC}/namespaces/default/rolebindings`, {
      metadata: { name: 'tenant' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'tenant' }],
      roleRef: { kind: 'ClusterRole', name: 'evictest-rehearse' },
    });
    const kubeconfig = await accountWith(cluster, 'tenant', 'no-pods');
    const { answers, run, all } = await rehearse({}, '--kubeconfig', kubeconfig, '-n', 'default', '--skip-fixes');
    expect([answers, run.unknown.map(({ name }) => name)], all).to.eql([{ together: ['node-loss down'] }, ['web']]);
    expect(run.unknown[0].reason).to.include('more room');
  });
});

describe('a rehearsal of a dump', () => {
  // With this many nodes that differ, the loss of a zone stands for the loss of each of its nodes.
  const names = Array.from({ length: 15 }, (_, index) => `w${index}`);
  const NODES = names.map((name, index) =>
    node(name, { zone: 'abc'[index % 3], labels: { pool: index % 3 === 0 ? 'in-a' : 'other' } }),
  );
  const placed = (name, nodes, limit, more) => [
    ...running(app(name, nodes.length, more), nodes),
    stored(budget(name, limit)),
  ];
  const [, operated] = running(app('pg', 1, { kind: 'StatefulSet' }), ['w4']);
  const DUMP = list(
    NODES,
    ...names.map((name, index) => placed(`healthy-${index}`, [name, names[(index + 1) % 15]])),
    placed('one-zone', ['w0', 'w3']),
    placed('one-node', ['w1', 'w1']),
    placed('pool-in-a', ['w0', 'w3'], undefined, { pod: { nodeSelector: { pool: 'in-a' } } }),
    placed('pinned', ['w2', 'w4'], undefined, {
      container: { resources: { requests: { cpu: '7' } } },
      pod: {
        affinity: {
          nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: {
              nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values: ['w2', 'w4'] }] }],
            },
          },
        },
      },
    }),
    placed('crashing', ['w5!', 'w6!'], { minAvailable: 1 }),
    running(app('managed', 2), ['w7', 'w8']),
    stored(ownedBy(budget('managed', { minAvailable: 2 }), OPERATOR)),
    ownedBy(operated, OPERATOR),
  );

  it('tells the loss of a node from that of its zone, and guesses nothing about an operator', async () => {
    const { answers, run, all } = await rehearse({ 'dump.json': DUMP }, 'dump.json', '--skip-fixes');
    expect(answers, all).to.eql({
      'one-zone': ['zone-loss down'],
      'one-node': LOSSES('down'),
      'pool-in-a': ['zone-loss stuck'],
      pinned: LOSSES('stuck'),
      crashing: ['upgrade blocks'],
    });
    expect(run.unknown.map(({ name, disruption }) => [name, disruption])).to.have.deep.members([
      ['pg-0', undefined],
      ['managed', 'upgrade'],
    ]);
    expect(run.results.length, 'the trials').to.be.below(8);
  });
});
