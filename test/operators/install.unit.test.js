import { onHost } from '#lib/cluster/operators/on-host.js';
import { troublesIn } from '#lib/cluster/operators/troubles.js';
import { argumentsOf, expanded } from '#lib/install/operator/arguments.js';
import { unbundled } from '#lib/install/operator/bundle.js';
import { readInstall } from '#lib/install/operator/manifests.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { readSettings } from '#lib/settings/settings.js';
import { expect } from 'chai';
import { join } from 'node:path';
import { DEPLOYMENT, POD } from '../steps/load.js';
import { folderWith } from '../support/cli.js';
import { BUNDLE } from './bundles.js';

const named = (name) => DEPLOYMENT.replace(/name: \w+/, `name: ${name}`);
const FILES = {
  ...BUNDLE,
  'pod.yaml': POD,
  'two.yaml': `${named('one')}\n---\n${named('two')}`,
  'overlay/base.yaml': named('one'),
  'overlay/patch.yaml': named('one'),
  'chart/Chart.yaml': 'name: chart',
};
const fileWith = (fields) =>
  readSettingsFile(join(folderWith({ ...FILES, 'e.yaml': `operators: [{ name: a, run: [a], ${fields} }]` }), 'e.yaml'));
const shippedWith = (fields) => readInstall(fileWith(fields).operators[0]);

describe("an operator's install", () => {
  for (const [fields, message] of [
    ['install: pod.yaml', /operator a has no Deployment/],
    ['install: two.yaml', /several Deployments: one, two.*"deployment: one"/],
    ['install: two.yaml, deployment: twi', /no Deployment "twi".*two/],
    ['install: overlay', /Deployment one twice.*kubectl kustomize/],
    ['install: chart', /helm template/],
    ['install: missing.yaml', /missing\.yaml/],
    ['install: 4', /e\.yaml:1:\d+: install must be a file or a folder/],
    ['deployment: one', /deployment names one in "install"/],
  ])
    it(`refuses ${fields}`, () => void expect(() => shippedWith(fields)).to.throw(message));

  it('takes the Deployment that is named', () => {
    expect(shippedWith('install: two.yaml, deployment: two').deployment.metadata.name).to.equal('two');
  });

  it("keeps a bundle's roles in its namespace, unless it watches all namespaces", () => {
    const roles = shippedWith('install: bundle').objects.filter(({ kind }) => kind.endsWith('Role'));
    expect(roles.map(({ kind, metadata }) => [kind, metadata.namespace])).to.eql([
      ['ClusterRole', undefined],
      ['Role', 'gauges'],
    ]);
  });

  it('lets a bundle that watches all namespaces list them, as OLM does', () => {
    const version = JSON.parse(BUNDLE['bundle/manifests/version.json']);
    version.spec.installModes = [{ type: 'AllNamespaces', supported: true }];
    const roles = unbundled([version]).filter(({ kind }) => kind.endsWith('Role'));
    expect(roles.map(({ kind }) => kind)).to.eql(['ClusterRole', 'ClusterRole']);
    expect(roles[1].rules.at(-1)).to.deep.include({ resources: ['namespaces'], verbs: ['get', 'list', 'watch'] });
  });

  it('is not applied to an existing cluster, and the run says so', () => {
    const flags = { cluster: ['existing'], kubeconfig: ['unused'], node: ['n1'] };
    const { operators, notices } = readSettings(flags, fileWith('install: bundle'));
    expect([operators[0].install, operators[0].run]).to.eql([undefined, undefined]);
    expect(notices.join()).to.include('Not started: a');
  });

  it("follows run with the container's arguments, but for the flags that run gives", () => {
    const run = { program: '/bin/manager', args: ['--v=5', '--on=false'] };
    for (const [container, wanted] of [
      [{ command: ['/manager', 'start'], args: ['--v', '3', '--on', '--x=1'] }, ['start', '--x=1']],
      [{ args: ['-v=2', 'file'] }, ['file']],
      [{ command: ['/bin/sh', '-c', 'exec manager'] }, []],
    ])
      expect(argumentsOf(container, run)).to.eql(wanted);
    expect(expanded('$(A) $$(A) $(B)', (name) => ({ A: '$&' })[name])).to.equal('$& $(A) $(B)');
  });

  it('moves addresses to loopback and files to its folder, and turns leader election off, with no sandbox', async () => {
    const args = ['--probes=:8081', '0.0.0.0:8443', '--off=:0', '--leader-elect', '--config=/etc/a/b', '/etc/ab'];
    const moved = await onHost({ args, env: { A: '/etc/a', B: '[::]:8081' }, mountPaths: ['/etc/a'] }, '/own');
    const [probes, metrics] = [8081, 8443].map((port) => `127.0.0.1:${moved.ports.get(port)}`);
    expect(moved).to.deep.include({
      args: [
        `--probes=${probes}`,
        metrics,
        '--off=127.0.0.1:0',
        '--leader-elect=false',
        '--config=/own/etc/a/b',
        '/etc/ab',
      ],
      env: { A: '/own/etc/a', B: probes },
      isElectionOff: true,
    });
  });
});

describe("the troubles in an operator's log", () => {
  it('are its panics, and then the errors and complaints that it repeats', () => {
    const each = (count, line) => Array.from({ length: count }, (_, index) => line.replaceAll('#', index));
    const lines = [
      ...each(3, 'I0102 10:00:0#.1 run.go:3] "Skipping this cycle" nodes=1'),
      ...each(9, 'I0102 10:00:0#.1 run.go:9] "Processing node"'),
      ...each(2, '{"level":"error","msg":"no template","id":"a#f-0#"}\n\t/src/errors/error.go:#'),
      'E0102 10:00:00.1 run.go:5] "Only once"',
      'panic: nil map',
    ];
    expect(troublesIn(lines.join('\n').split('\n'))).to.eql([
      'panic: nil map',
      '2 times: {"level":"error","msg":"no template","id":"a1f-01"}',
      '3 times: I0102 10:00:02.1 run.go:3] "Skipping this cycle" nodes=1',
    ]);
  });
});
