import { writeStepFiles } from '#lib/commands/rehearse/answer/step-files.js';
import { claimsSimulatedBy } from '#lib/commands/rehearse/copy/claims.js';
import { copyOf } from '#lib/commands/rehearse/copy/make-copy.js';
import { readFiles } from '#lib/commands/rehearse/source/from-files.js';
import { trialsFor } from '#lib/commands/rehearse/trials/plan.js';
import { startTimesOf, stopMsOf } from '#lib/input/pod-times.js';
import { releasesNear } from '#lib/settings/versions.js';
import { expect } from 'chai';
import { execa } from 'execa';
import { dump, load } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';
import { rehearse } from './command.js';
import { apart, app, budget, claim, HOST, largeCluster, list, node, ownedBy, running, stored, ZONE } from './inputs.js';

const read = async (text) => copyOf(await readFiles([join(folderWith({ 'input.json': text }), 'input.json')]));
const seatsOf = ({ members }) =>
  Object.fromEntries(members.map(({ name, seats }) => [name, seats.map((seat) => seat.node)]));

describe('the copy of a dump', () => {
  it('keeps the times of probes and hooks, and nothing that may hold a credential', async () => {
    const container = {
      image: 'user:SECRET@registry.example.test/web',
      command: ['serve', '--token=SECRET'],
      env: [{ name: 'TOKEN', value: 'SECRET' }],
      readinessProbe: {
        httpGet: { port: 80, httpHeaders: [{ name: 'Authorization', value: 'SECRET' }] },
        initialDelaySeconds: 20,
      },
      lifecycle: { preStop: { exec: { command: ['sh', '-c', 'sleep 15 && curl -u SECRET localhost'] } } },
    };
    const pod = {
      initContainers: [{ name: 'wait', command: ['sh', '-c', 'sleep 5; login SECRET'] }],
      volumes: [{ name: 'v', flexVolume: { options: { key: 'SECRET' } } }],
    };
    const web = app('web', 1, { container, pod });
    web.metadata.annotations = web.spec.template.metadata.annotations = { note: 'SECRET' };
    const secret = stored({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      stringData: { key: 'SECRET' },
    });
    const { members, others } = await read(list(node('a'), running(web, ['a']), secret));
    expect(JSON.stringify([members, others])).to.not.include('SECRET');
    const { spec } = members[0].object.spec.template;
    expect([startTimesOf(spec).readyMs, stopMsOf(spec)]).to.eql([25_000, 15_000]);
  });

  it('gives a template the sidecar that admission has added to its pods', async () => {
    const objects = running(app('web', 1), ['a']);
    const sidecar = { name: 'proxy', resources: { requests: { cpu: '2' } } };
    objects[2].spec = { ...objects[2].spec, containers: [...objects[2].spec.containers, sidecar] };
    const [{ object }] = (await read(list(node('a'), objects))).members;
    expect(object.spec.template.spec.containers.map(({ resources }) => resources.requests)).to.eql([{}, { cpu: '2' }]);
  });

  it("takes a static pod's room from its node, and leaves out a node that has failed", async () => {
    const [, pod] = running(
      app('etcd', 1, { kind: 'StatefulSet', container: { resources: { requests: { cpu: '1500m' } } } }),
      ['a'],
    );
    const failed = { ...node('b'), status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } };
    const copy = await read(list(node('a'), failed, ownedBy(pod, node('a')), running(app('web', 2), ['a', 'b'])));
    expect(copy.nodes.map(({ name, options }) => [name, options.cpu, options.pods])).to.eql([['a', 6.5, 109]]);
    expect(seatsOf(copy)).to.eql({ web: ['a'] });
  });

  it('reads a must-gather in an archive, with each pod once and none of its other files', async () => {
    const [web, set, pod] = running(app('web', 1), ['a']);
    const listOf = (item) => dump({ apiVersion: item.apiVersion, kind: `${item.kind}List`, items: [item] });
    const cwd = folderWith({
      'gather/image/cluster-scoped-resources/core/nodes/a.yaml': dump(node('a')),
      'gather/image/namespaces/default/apps/deployments.yaml': listOf(web),
      'gather/image/namespaces/default/apps/replicasets.yaml': listOf(set),
      'gather/image/namespaces/default/core/pods.yaml': listOf(pod),
      'gather/image/namespaces/default/pods/web/web.yaml': dump(pod),
      'gather/image/namespaces/default/core/secrets.yaml': 'not: [YAML',
      'gather/image/namespaces/default/pods/web/main/logs/current.log': '{',
    });
    await execa('tar', ['-czf', 'gather.tar.gz', 'gather'], { cwd });
    for (const path of ['gather', 'gather.tar.gz'])
      expect(seatsOf(copyOf(await readFiles([join(cwd, path)]))), path).to.eql({ web: ['a'] });
  });

  it('gives a claim a volume that can go as far as its own', () => {
    const tiedTo = (key, ...values) => ({
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] } },
    });
    const classOf = (spec) => {
      const volume = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'own' }, spec };
      const bound = {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: {},
        spec: { ...claim, volumeName: 'own' },
      };
      return claimsSimulatedBy([volume])(bound).spec.storageClassName.split('.')[0];
    };
    const specs = [
      tiedTo(HOST, 'a'),
      tiedTo('topology.ebs.csi.aws.com/zone', 'a'),
      tiedTo(ZONE, 'a', 'b'),
      { nfs: {} },
    ];
    expect(specs.map(classOf)).to.eql(['local', 'zonal', 'replicated', 'nfs']);
  });

  it('proves nothing without the nodes that its pods are on', async () => {
    const [objects, why] = [running(app('web', 2), ['a', 'a']), async (...all) => (await read(list(...all))).whyKinder];
    expect(await why(objects)).to.include('the dump has no nodes');
    expect([await why(node('a'), objects), await why(objects[0])]).to.eql([undefined, undefined]);
  });

  it('takes the nearest version that there is', () => {
    expect(['1.32.9', '1.37.0'].map((version) => releasesNear(version)[0])).to.eql(['1.32.3', '1.34.3']);
  });
});

describe('the step file of a problem in manifests that cannot be read again', () => {
  it('has the workload and the Job under its budget, without their variables', async () => {
    const web = app('web', 1, { container: { env: [{ name: 'TOKEN', value: 'SECRET' }] } });
    const job = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'migrate' },
      spec: { template: web.spec.template },
    };
    const [copy, folder] = [await read(list(web, job, budget('web'))), folderWith()];
    const finding = {
      member: copy.members[0],
      disruption: 'upgrade',
      reason: { words: 'why' },
      trial: { nodes: copy.nodes },
    };
    const text = readFileSync(
      join(folder, writeStepFiles(folder, copy, [finding], { files: [] }).get(finding)),
      'utf8',
    );
    expect(
      load(text)
        .steps.find(({ create }) => create)
        .create.items.map(({ kind }) => kind),
    ).to.eql(['PodDisruptionBudget', 'Deployment', 'Job']);
    expect(text).to.not.include('SECRET');
    expect(load(text).steps.map((step) => Object.keys(step)[0])).to.eql(['create', 'keepReady', 'drain', 'expect']);
  });
});

describe('the pools for manifests', () => {
  it('leave a node for each pod that must be alone, also when a zone is lost', async () => {
    const { chosen } = await read(list(app('web', 7, { pod: apart('web') })));
    expect(chosen.map(({ count }) => count)).to.eql([4, 4, 4]);
  });

  it('have the zone and the system that a workload names', async () => {
    const { chosen } = await read(
      list(app('web', 2, { pod: { nodeSelector: { [ZONE]: 'eu-1b', 'kubernetes.io/os': 'windows' } } })),
    );
    expect(chosen[0].labels).to.eql({ [ZONE]: 'eu-1b', 'kubernetes.io/os': 'windows' });
  });
});

describe('the trials', () => {
  const idsFor = (copy) => trialsFor(copy, copy.nodes, [], copy.members).map(({ id }) => id);

  it('lose only one of the nodes that cannot differ, and none that is empty', async () => {
    const nodes = [node('a'), node('b'), node('c', { cpu: '4' }), node('d')];
    const copy = await read(list(nodes, running(app('web', 3), ['a', 'b', 'c'])));
    expect(idsFor(copy)).to.eql(['upgrade', 'node-loss a', 'node-loss c']);
  });

  it('are no more for a large cluster', async () => {
    expect(idsFor(await read(largeCluster(100)))).to.eql(['upgrade', 'zone-loss a', 'zone-loss b', 'zone-loss c']);
  });
});

describe('bad input for a rehearsal', () => {
  const WEB = { 'web.json': list(app('web', 2)) };
  const CASES = [
    [{}, [], 'There is nothing to rehearse'],
    [{}, ['gone.yaml'], 'gone.yaml: there is no such file'],
    [{ 'web.json': list(budget('web')) }, ['web.json'], 'There is no workload to rehearse'],
    [{ 'web.yaml': 'kind: [' }, ['web.yaml'], 'web.yaml:'],
    [WEB, ['web.json', '--node-selector', 'pool=db'], 'selects none of the 6 nodes'],
    [WEB, ['web.json', '-n', 'shop'], 'There is no workload in the namespace shop'],
    [WEB, ['web.json', '--taint', 'node.kubernetes.io/unreachable:NoExecute'], 'cannot be faked'],
    [
      { ...WEB, 'evictest.yaml': 'nodes: [{ memory: 16 }]' },
      ['web.json'],
      'evictest.yaml:1:19: "memory" must be an amount',
    ],
    [
      { ...WEB, 'evictest.yaml': 'accept: [{ workload: web, reason: x, until: 2999-01-01 }]' },
      ['web.json'],
      'shop/Deployment/web',
    ],
  ];
  for (const [files, args, message] of CASES)
    it(`is refused before a cluster starts: ${message}`, async () => {
      const { exitCode, stderr, run } = await rehearse(files, ...args);
      expect([exitCode, run], stderr).to.eql([2, undefined]);
      expect(stderr).to.include(message);
    });
});
