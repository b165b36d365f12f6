import { cleanCluster } from '#lib/commands/cleanup/command.js';
import { expect } from 'chai';
import { evictest, scriptWith, until } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';

const NODES = ['confined-1', 'confined-2'];
const FINALIZERS = ['example.com/hold'];
const containers = [{ name: 'c', image: 'example.invalid/idle:1' }];
const big = [{ ...containers[0], resources: { requests: { cpu: '200' } } }];
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

const object = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'web' }, spec });
const pod = (spec) => object('v1', 'Pod', { containers, ...spec });
const workload = (kind, podSpec, more) =>
  object('apps/v1', kind, {
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers, ...podSpec } },
    ...more,
  });

const REFUSED = {
  binding: [{ ...object('v1', 'Binding'), target: { name: 'another' } }, /Binding could put a pod on a node/],
  ingress: [object('networking.k8s.io/v1', 'Ingress', {}), /could take traffic/],
  volume: [object('v1', 'PersistentVolumeClaim', { ...claim, volumeName: 'theirs' }), /claims an existing volume/],
  'host-path': [pod({ volumes: [{ name: 'root', hostPath: { path: '/' } }] }), /uses hostPath/],
};

/** Each with what must not be in the object that the server has. */
const CHANGED = {
  claims: [
    workload(
      'StatefulSet',
      {},
      { volumeClaimTemplates: [{ metadata: { name: 'data', finalizers: FINALIZERS }, spec: claim }] },
    ),
    'finalizers',
  ],
  service: [
    object('v1', 'Service', { type: 'LoadBalancer', externalIPs: ['192.0.2.1'], ports: [{ port: 80 }] }),
    'externalIPs',
  ],
};

const SHUNNING_EVERY_NAMESPACE = workload('Deployment', {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'zone', labelSelector: {}, namespaceSelector: {} },
      ],
    },
  },
});

const creating = (id, manifest, then = '', options = {}) =>
  `scenario('${id}', ${JSON.stringify(options)}, async (t) => { const [made] = await t.create(${JSON.stringify(manifest)}, { wait: false }); ${then} });`;

describe('a manifest on an existing cluster', () => {
  let cluster, results, bystanders;
  before(async () => {
    cluster = await sharedControlPlane();
    await Promise.all(NODES.map((name) => cluster.addNode(name)));
    const tolerations = [{ operator: 'Exists' }];
    bystanders = await Promise.all(
      NODES.map((nodeName) => cluster.addPod(`on-${nodeName}`, { nodeName, tolerations, containers: big })),
    );
    const preempting = workload('Deployment', { priorityClassName: 'system-cluster-critical', containers: big });
    const scripts = [
      creating(
        'preempts',
        preempting,
        "await t.wait('2s'); expect(made.pods.map(({ node }) => node)).to.deep.equal([undefined]);",
      ),
      creating('allowed', REFUSED['host-path'][0], 'await made.untilRunning();', { podSecurity: 'privileged' }),
      creating(
        'shuns',
        SHUNNING_EVERY_NAMESPACE,
        `const { metadata, spec } = await made.read();
        const [term] = spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;
        expect(term.namespaceSelector.matchLabels).to.deep.equal({ 'evictest/scenario': metadata.namespace });`,
      ),
      ...Object.entries(REFUSED).map(([id, [manifest]]) => creating(id, manifest)),
      ...Object.entries(CHANGED).map(([id, [manifest, field]]) =>
        creating(
          id,
          manifest,
          `expect(JSON.stringify((await made.read()).spec)).not.to.match(/${field}|LoadBalancer/);`,
        ),
      ),
    ];
    ({ results } = await evictest([
      'run',
      scriptWith(scripts.join('\n')),
      '--kubeconfig',
      cluster.kubeconfig,
      '--node',
      NODES.join(),
    ]));
  });
  after(async () => {
    for (const name of NODES) {
      await cluster.api.delete(`/api/v1/namespaces/default/pods/on-${name}`, { gracePeriodSeconds: 0 });
      await cluster.api.delete(`/api/v1/nodes/${name}`);
    }
  });

  it("does not preempt someone else's pod, and says what it went without", async () => {
    for (const { metadata } of bystanders) {
      const now = await cluster.api.get(`/api/v1/namespaces/default/pods/${metadata.name}`);
      expect(now.metadata).to.include({ uid: metadata.uid }).and.not.have.property('deletionTimestamp');
    }
    expect(results.preempts.violations).to.deep.equal([]);
    expect(results.preempts.remarks.join()).to.include('without priorityClassName');
  });

  for (const [id, [, reason]] of Object.entries(REFUSED)) {
    it(`is refused: ${id}`, () => {
      expect(results[id].reason).to.match(reason);
      expect(results[id].verdict).to.equal('error');
    });
  }

  for (const [id, [, field]] of Object.entries(CHANGED)) {
    it(`loses its ${field}, with a remark`, () => {
      expect(results[id].verdict, results[id].reason).to.equal('pass');
      expect(results[id].remarks.join()).to.match(new RegExp(`created without .*${field}`));
    });
  }

  it("shuns only the pods of the scenario's own namespaces", () =>
    expect(results.shuns.verdict, results.shuns.reason).to.equal('pass'));

  it('may use its node if the scenario is privileged', () => expect(results.allowed.verdict).to.equal('pass'));

  it('makes cleanup fail while it keeps a namespace from going', async () => {
    const { api, kubeconfig } = cluster;
    const [run, name] = ['0000dead', 'evictest-0000dead-1'];
    const maps = `/api/v1/namespaces/${name}/configmaps`;
    await api.create('/api/v1/namespaces', { metadata: { name, labels: { 'evictest/run': run } } });
    await api.create(maps, { metadata: { name: 'held', finalizers: FINALIZERS } });
    const outcome = await cleanCluster({ kubeconfig }, false, () => {}, 500).catch((error) => error.message);
    await api.patch(`${maps}/held`, { metadata: { finalizers: null } });
    await until(async () => !(await cluster.snapshot()).namespaces.includes(name));
    expect(outcome).to.match(/UNDO FAILED[^]*evictest-0000dead-1 is still terminating/);
  });
});
