import { roundsOf } from '#lib/run/cluster/groups.js';
import { skippedOnKind } from '#lib/run/cluster/suite-on-kind.js';
import { unmetNeed } from '#lib/run/cluster/unmet-need.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { replayOf } from '#lib/settings/replay.js';
import { readSettings } from '#lib/settings/settings.js';
import { catalogue, suiteNamed } from '#lib/script/loading/catalogue.js';
import { defineScenario } from '#lib/script/scenario.js';
import { loadSteps } from '#lib/steps/load-steps.js';
import { expect } from 'chai';
import { join } from 'node:path';
import { blocks } from '../docs/pages.js';
import { load } from '../steps/load.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';

const fileOf = (text, beside = {}) =>
  readSettingsFile(join(folderWith({ 'evictest.yaml': text, ...beside }), 'evictest.yaml'));
const settingsOf = (text, given = {}) => readSettings(given, fileOf(text));
const needing = (needs, id = 'a') => defineScenario(id, { needs }, () => {});
const ACCEPT = 'accept:\n  - issue: kubernetes/kubernetes#108982\n';

describe('the settings file', () => {
  for (const [text, message] of [
    ['suite: core\nfeatureGate: {}', /yaml:2:1: .*no field "featureGate". Did you mean "featureGates"/],
    ['lag-budget: 3s', /yaml:1:1: .*Did you mean "lagBudget"/],
    ['cluster: knd', /yaml:1:10: .*Did you mean "kind"/],
    ['kubernetes: 1.30', /yaml:1:13: kubernetes must be a version in quotes/],
    ["kubernetes:\n  - 1.34.3\n  - '1.x'", /yaml:3:5: kubernetes: "1.x" is not a Kubernetes version/],
    ['lagBudget: 2', /yaml:1:12: lagBudget must be a duration with its unit/],
    ['repeat: 0', /yaml:1:9: repeat: "0" is not a whole number/],
    ['strict: true\nstrict: false', /yaml:2:1: this has "strict" twice/],
    ['strict: true\n---\nkeep: true', /yaml:3:1: a settings file is one document/],
    ['- strict', /settings are a mapping/],
    ['steps: []', /this is a step file/],
    ["featureGates: { A: 'true' }", /yaml:1:20: featureGates must be true or false .* Remove the quotes/],
    ["featureGates: { 'A=true,B': true }", /a feature gate is a name/],
    ['schedulerFlags: [v=2]', /yaml:1:18: schedulerFlags must be a flag/],
    ['controllerManagerFlags: [--v=2, --kubeconfig=/x]', /yaml:1:33: evictest sets --kubeconfig itself/],
    ['apiServerFlags: [--etcd_servers=x]', /evictest sets --etcd-servers itself/],
    ['controllerManagerFlags: [--node-monitor-grace-period=20]', /yaml:1:26: "20" has no unit/],
    ['apiServerFlags: [--audit-policy-file=gone.yaml]', /yaml:1:18: there is no file \/.*gone.yaml/],
    ['apiServerFlags: [--audit-log-path=gone/audit.log]', /there is no folder \/.*gone\./],
    ["images: ['--help']", /yaml:1:10: images must be an image's name/],
    ['setup: [gone]', /yaml:1:9: there is no file/],
    [`${ACCEPT}    reason: T-1`, /yaml:2:5: until must be a date, .* but is missing/],
    [`${ACCEPT}    until: 2027-03-01`, /reason must be text.* but is missing/],
    [`${ACCEPT}    reason: T-1\n    until: 2027-02-30`, /yaml:4:12: until must be a date/],
    [`${ACCEPT}    reason: T-1\n    untill: 2027-03-01`, /yaml:4:5: .*Did you mean "until"/],
    [`${ACCEPT}    issue: evictest/orphaned-timer`, /yaml:3:5: this has "issue" twice/],
    [
      `${ACCEPT}    reason: T-1\n    until: 2027-03-01\nbackported: [kubernetes/kubernetes#108982]`,
      /yaml:2:12: .*also under "backported"/,
    ],
    ["accept: [{ issue: '#108982', reason: a, until: 2027-03-01 }]", /Did you mean "kubernetes\/kubernetes#108982"/],
    ['backported: [kubernetes/kubernetes#5]', /yaml:1:14: .*not the id of a bug that evictest knows. docs/],
    [`#${'x'.repeat(2 ** 20)}`, /larger than the limit of 1 MiB for a settings file/],
  ]) {
    it(`refuses ${JSON.stringify(text.slice(-60))}`, () => expect(() => fileOf(text)).to.throw(message));
  }

  it('is read as the manual shows it', () => {
    const text = blocks('yaml').find((block) => block.includes('backported:'));
    const settings = readSettings({}, fileOf(text, { 'admission.yaml': '', 'config/crd/a.yaml': '' }));
    expect([settings.versions, settings.suite, settings.claims.accept[0].until]).to.eql([
      ['1.34'],
      'nightly',
      '2027-03-01',
    ]);
  });

  it('counts paths from itself, also in a flag, and leaves other values alone', () => {
    const flags = ['--audit-policy-file a.yaml', '--audit-log-path=-', '--runtime-config=api/all=true'];
    const text = JSON.stringify({ out: 'reports', apiServerFlags: [...flags, '--client-ca-file=/in/the/node'] });
    const { path, flags: read, clusterOptions } = fileOf(text, { 'a.yaml': '' });
    expect(read.out).to.eql([join(path, '../reports')]);
    expect(clusterOptions.apiServerFlags).to.eql([
      `--audit-policy-file=${join(path, '../a.yaml')}`,
      ...flags.slice(1),
      '--client-ca-file=/in/the/node',
    ]);
  });

  it('gives way to a flag, and to another way to make the same choice', () => {
    const text = 'kubeconfig: /qa\nnodeSelector: pool=qa\nrepeat: 3\nstrict: true';
    expect(settingsOf(text)).to.include({ cluster: 'existing', nodeSelector: 'pool=qa', repeat: 3, strict: true });
    expect(settingsOf(text, { node: ['a'], repeat: ['2'], strict: '0' })).to.deep.include({
      nodes: ['a'],
      nodeSelector: undefined,
      repeat: 2,
      strict: false,
    });
    expect(settingsOf('cluster: kind', { kubeconfig: ['/qa'], node: ['a'] }).cluster).to.equal('existing');
  });

  it('says what a cluster has no use for', () => {
    const text = 'workers: 3\nfeatureGates: { A: true }\napiServerFlags: []\nschedulerFlags: [--v=2]';
    const { notices, clusterOptions } = settingsOf(text, { kubeconfig: ['/qa'], simulatedNodes: true });
    expect(notices.join(' ')).to.match(/in this run on existing: workers\..*: featureGates, schedulerFlags\./);
    expect(clusterOptions).to.eql({});
  });

  it('is named in a replay command, which undoes its choice of cluster and of scenarios', () => {
    const settings = settingsOf('cluster: kind\nshard: 2/4\ngrep: other', { cluster: ['embedded'] });
    expect(replayOf({ id: 'retaint' }, settings, '1.34.3')).to.equal(
      `evictest run retaint --config ${settings.file.path} --cluster embedded --kubernetes 1.34.3 --shard 1/1 --grep .`,
    );
  });

  it('is beneath the environment, which is beneath a flag', async () => {
    const cwd = folderWith({ 'evictest.yaml': 'kubernetes: 1.25.3\ndryRun: true\ngrep: ^untolerated\n' });
    const env = { EVICTEST_KUBERNETES: '1.29.4', EVICTEST_GREP: '^finite' };
    const plans = await Promise.all([
      evictest(['run'], { cwd }),
      evictest(['run', '--kubernetes', '1.32.3'], { cwd, env }),
    ]);
    expect(plans[0].stdout).to.match(/ 1\.25\.3, and run:\n {2}untolerated .*\nThis/);
    expect(plans[0].stderr).to.equal('Using the settings in evictest.yaml');
    expect(plans[1].stdout).to.match(/ 1\.32\.3, and run:\n {2}finite-toleration .*\nThis/);
  });

  it('is read by plain Mocha', async () => {
    const env = { EVICTEST_CONFIG: join(folderWith({ 'mine.yaml': 'suite: scale\nbinaries: gone' }), 'mine.yaml') };
    const { all, exitCode } = await evictest([], { cwd: ROOT, env, program: ['node_modules/mocha/bin/mocha.js'] });
    expect(all)
      .to.match(/mass-eviction/)
      .and.include(join(env.EVICTEST_CONFIG, '../gone'));
    expect(exitCode).not.to.equal(0);
  });
});

describe("a scenario's needs", () => {
  it('count paths from the step file, and name the line of one that is missing', () => {
    const steps = (path) => `needs:\n  setup: [${path}]\nsteps: [run: web]`;
    const folder = folderWith({ 'a.yaml': '', 'good.yaml': steps('a.yaml'), 'bad.yaml': steps('b.yaml') });
    const loadOf = (name) => loadSteps(join(folder, name), readSettings({}));
    expect(loadOf('good.yaml').needs.setup).to.eql([join(folder, 'a.yaml')]);
    expect(() => loadOf('bad.yaml')).to.throw(/bad.yaml:2:11: there is no file/);
  });

  const withFlag = (list, flag) => load(`needs:\n  ${list}: ['--v=2', '${flag}']\nsteps: [run: web]`);

  for (const [list, flag] of [
    ['schedulerFlags', '--write-config-to=notes.txt'],
    ['schedulerFlags', '--write_config_to /tmp/notes.txt'],
    ['schedulerFlags', '--config=pod.yaml'],
    ['schedulerFlags', '--secure-port=10259'],
    ['controllerManagerFlags', '--flex-volume-plugin-dir=plugins'],
    ['controllerManagerFlags', '--authentication-kubeconfig=pod.yaml'],
    ['controllerManagerFlags', '--cloud-provider=aws'],
    ['apiServerFlags', '--tls-sni-cert-key=a,b'],
    ['apiServerFlags', '--allow-metric-labels-manifest=pod.yaml'],
    ['apiServerFlags', '--bind-address=0.0.0.0'],
    ['apiServerFlags', '--oidc-issuer-url=https://issuer.invalid'],
    ['apiServerFlags', '--flag-of-next-year'],
  ])
    it(`of a step file cannot have ${flag}`, () => {
      expect(() => withFlag(list, flag)).to.throw(/^steps.yaml:2:\d+: a step file cannot set --.* the settings file/);
    });

  it('of a step file can tune the cluster, and those of a script can name a path', () => {
    for (const [list, flag] of [
      ['controllerManagerFlags', '--node_monitor_grace_period=20s'],
      ['controllerManagerFlags', '--controllers=*,-job-controller'],
      ['controllerManagerFlags', '--concurrent-job-syncs=1'],
      ['apiServerFlags', '--runtime-config=resource.k8s.io/v1alpha3=true'],
      ['apiServerFlags', '--disable-admission-plugins=DefaultTolerationSeconds'],
      ['schedulerFlags', '--feature-gates=A=true'],
    ])
      expect(withFlag(list, flag).needs[list]).to.include(flag);
    expect(needing({ schedulerFlags: ['--config=a.yaml'] }).needs.schedulerFlags).to.eql(['--config=a.yaml']);
  });

  it('may give a value as the next word', () => {
    const { apiServerFlags } = needing({ apiServerFlags: ['--v', '2', '--profiling', '-v=3'] }).needs;
    expect(apiServerFlags).to.eql(['--v=2', '--profiling', '-v=3']);
    expect(() => needing({ apiServerFlags: '--v=2' })).to.throw('must be a list');
    expect(() => needing({ apiServerFlags: ['--v=2', 'x'] })).to.throw('is no flag');
  });

  it('get a cluster of their own only if they differ, and on kind one after another', () => {
    const scenarios = [{}, { featureGates: { A: true } }, { featureGates: { A: false } }, { schedulerFlags: [] }].map(
      (needs, index) => needing(needs, `${index}`),
    );
    const rounds = (given) =>
      roundsOf(scenarios, settingsOf('featureGates: { A: true }', given)).map((groups) =>
        groups.map((group) => group.map(({ id }) => id).join('')),
      );
    expect(rounds({ cluster: 'embedded' })).to.eql([['013', '2']]);
    expect(rounds({ cluster: 'kind' })).to.eql([['013'], ['2']]);
    expect(rounds({ kubeconfig: '/qa', simulatedNodes: true })).to.eql([['0123']]);
  });

  it('leave the nightly suite on kind with one cluster, and are met there for a scenario that is named', () => {
    const [nightly, onKind] = [suiteNamed('nightly'), settingsOf('cluster: kind')];
    const skipped = skippedOnKind(nightly, onKind);
    expect([...skipped.keys()].map(({ id }) => id)).to.eql([
      'default-seconds-flags',
      'default-tolerations-off',
      'device-extended-resource',
    ]);
    const rest = nightly.filter((one) => !skipped.has(one));
    expect(roundsOf(rest, onKind)).to.have.length(1);
    expect(skippedOnKind(catalogue(), onKind).size).to.equal(0);
    expect(skippedOnKind(nightly, { cluster: 'embedded' }).size).to.equal(0);
  });

  it('are unmet on an existing cluster', () => {
    const reason = (needs) => unmetNeed(needs, { kind: 'existing', api: { version: '1.34.3' } });
    expect(reason({ featureGates: { A: true }, setup: ['a'] })).to.match(/^it needs featureGates and setup/);
    expect(reason({ apiServerFlags: [] })).to.equal(undefined);
  });
});
