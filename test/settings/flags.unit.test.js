import { apiServerFlags, controllerFlags, schedulerFlags } from '#lib/cluster/embedded/flags.js';
import { limitsTheRate, monitorsNodes } from '#lib/cluster/flags/consequences.js';
import { mergeOptions } from '#lib/cluster/flags/merge.js';
import { kindConfig } from '#lib/cluster/kind/config.js';
import { lastWordsOf } from '#lib/cluster/last-words.js';
import { expect } from 'chai';
import { realpathSync } from 'node:fs';
import { folderWith } from '../support/cli.js';

const LAYOUT = { version: '1.34.3', etcdVersion: '3.4.16', folder: '.' };
const named = (flags, name) => flags.filter((flag) => flag.startsWith(`--${name}`));

describe("a user's flags", () => {
  it('take the place of ours, also where the program would add the two up', () => {
    const flags = apiServerFlags(LAYOUT, { apiServerFlags: ['--authorization-mode=Node,RBAC'] });
    expect(named(flags, 'authorization')).to.eql(['--authorization-mode=Node,RBAC']);
    const ofController = controllerFlags(LAYOUT, { controllerManagerFlags: ['--kube_api_qps=20'] }, false);
    expect(named(ofController, 'kube').filter((flag) => flag.includes('qps'))).to.eql(['--kube_api_qps=20']);
    expect([limitsTheRate({ controllerManagerFlags: ['--kube_api_qps=20'] }), limitsTheRate({})]).to.eql([true, false]);
  });

  it('say whether the node lifecycle controller runs, under both of its names', () => {
    const runs = (list) => monitorsNodes({ controllerManagerFlags: [`--controllers=${list}`] });
    expect([monitorsNodes({}), ...['*,-job', 'job,nodelifecycle'].map(runs)]).to.eql([true, true, true]);
    expect(['*,-node-lifecycle-controller', '-nodelifecycle,*', 'job'].map(runs)).to.eql([false, false, false]);
  });

  it("join their feature gates with ours, and a program's own flag has the last word", () => {
    const wiring = { featureGates: { B: true, A: true }, schedulerFlags: ['--feature-gates=A=false'] };
    const gates = [apiServerFlags(LAYOUT, wiring), controllerFlags(LAYOUT, wiring), schedulerFlags(LAYOUT, wiring)];
    expect(gates.flatMap((flags) => named(flags, 'feature-gates'))).to.eql([
      '--feature-gates=WatchList=false,A=true,B=true',
      '--feature-gates=A=true,B=true',
      '--feature-gates=A=false,B=true',
    ]);
    expect(apiServerFlags(LAYOUT, { featureGates: { WatchList: true } })).to.include('--feature-gates=WatchList=true');
  });

  it('bring the API that a gate needs, on the versions that have it', () => {
    const wiring = { featureGates: { DRADeviceTaints: true }, apiServerFlags: ['--runtime-config=a/v1=false'] };
    const on = (version) => named(apiServerFlags({ ...LAYOUT, version }, wiring), 'runtime-config').join();
    expect(on('1.34.3')).to.equal('--runtime-config=resource.k8s.io/v1alpha3=true,a/v1=false');
    expect(on('1.35.0')).to.equal('--runtime-config=a/v1=false');
    expect(kindConfig(wiring, 1, '1.34.3')).to.include('resource.k8s.io/v1alpha3=true,a/v1=false');
  });

  it("give way to a scenario's, which can switch off a plugin that they switch on", () => {
    const settings = { apiServerFlags: ['--v=1', '--enable-admission-plugins=A,B', '--feature-gates=G=true'] };
    const needs = { apiServerFlags: ['--v=2', '--disable-admission-plugins=A'], featureGates: { G: false } };
    expect(mergeOptions(settings, needs).apiServerFlags).to.have.members([
      '--v=2',
      '--enable-admission-plugins=B',
      '--disable-admission-plugins=A',
      '--feature-gates=G=false',
    ]);
  });

  it('reach kubeadm on kind, with the folders of their files mounted', () => {
    const folder = realpathSync(folderWith({ 'policy.yaml': '' }));
    const wiring = {
      quickNodeFailure: true,
      featureGates: { A: true },
      apiServerFlags: [
        `--audit-policy-file=${folder}/policy.yaml`,
        `--audit-log-path=${folder}/audit.log`,
        '--client-ca-file=/in/node',
      ],
      controllerManagerFlags: ['--node-monitor-grace-period=20s', '--profiling'],
    };
    const { featureGates, nodes, kubeadmConfigPatches } = JSON.parse(kindConfig(wiring, 1, '1.34.3'));
    const [, { apiServer, controllerManager }, v1beta4] = kubeadmConfigPatches.map((patch) => JSON.parse(patch));
    expect(featureGates).to.eql({ A: true });
    expect(nodes[0].extraMounts).to.eql([
      { hostPath: folder, containerPath: '/evictest-1', readOnly: true },
      { hostPath: folder, containerPath: '/evictest-2', readOnly: false },
    ]);
    expect(apiServer.extraArgs).to.eql({
      'audit-policy-file': '/evictest-1/policy.yaml',
      'audit-log-path': '/evictest-2/audit.log',
      'client-ca-file': '/in/node',
      'feature-gates': 'A=true',
    });
    expect(apiServer.extraVolumes.map(({ mountPath }) => mountPath)).to.eql(['/evictest-1', '/evictest-2']);
    expect(controllerManager.extraArgs).to.include({
      'node-monitor-grace-period': '20s',
      'node-monitor-period': '1s',
      profiling: 'true',
    });
    expect(kindConfig({ controllerManagerFlags: ['--node-monitor-grace-period=6s'] }, 1, '1.34.3')).to.match(
      /LeaseDurationSeconds\W+6}/,
    );
    expect(v1beta4.scheduler).to.eql({ extraArgs: [{ name: 'feature-gates', value: 'A=true' }] });
    expect(() => kindConfig({ schedulerFlags: ['--v=1', '--v=2'] }, 1, '1.34.3')).to.throw('has --v twice');
  });

  it('keep the controller that lets a worker join kind', () => {
    const config = (list) => kindConfig({ controllerManagerFlags: [`--controllers=${list}`] }, 1, '1.34.3');
    expect(config('*,-job')).to.include('*,-job,bootstrapsigner,tokencleaner');
    expect(config('nodelifecycle')).to.match(/nodelifecycle,bootstrapsigner\\"/);
    expect(() => config('*,-bootstrapsigner')).to.throw('no worker can join');
  });

  it('are quoted as refused, whether the usage comes before or after', () => {
    const [usage, refusal] = [`Usage:\n${'  --flag\n'.repeat(9)}`, 'Error: unknown flag: --x\n'];
    expect([usage + refusal, refusal + usage].map((log) => lastWordsOf(log))).to.eql(
      Array(2).fill('  Error: unknown flag: --x'),
    );
  });
});
