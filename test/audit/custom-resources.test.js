import { expect } from 'chai';
import { dump } from 'js-yaml';
import { parseToleration } from '#lib/model/kubernetes/toleration.js';
import { auditJson, runAudit, workload } from './command.js';

const TAINT = ['--taint', 'team=ops:NoExecute'];
const [RIGHT, WRONG] = [[parseToleration('team=ops')], [parseToleration('team=dev:NoExecute')]];
const resource = (type, name, spec, more) => {
  const [apiVersion, kind] = type.split(' ');
  return { apiVersion, kind, metadata: { name }, spec, ...more };
};
const prometheus = (name, spec, more) => resource('monitoring.coreos.com/v1 Prometheus', name, spec, more);
const verdicts = ({ workloads }) => workloads.map(({ name, field, ok }) => [name, field, ok]);
const inYaml = (...objects) => objects.map((object) => dump(object)).join('---\n');

describe('evictest audit, of custom resources', () => {
  it('judges every list of tolerations, and every pod template that has none', async () => {
    const { spec } = workload('Pod', 'p');
    const result = await auditJson(TAINT, [
      prometheus('wrong', { tolerations: WRONG }),
      prometheus('right', { tolerations: RIGHT }, { status: { tolerations: WRONG } }),
      resource('kubevirt.io/v1 VirtualMachine', 'vm', { template: { spec: { tolerations: WRONG } } }),
      resource(
        'example.com/v1 Store',
        'store',
        { parts: [{ tolerations: RIGHT }, { tolerations: [] }], pluginTolerations: WRONG },
        { metadata: { name: 'store', uid: 'from-a-dump' } },
      ),
      resource('example.com/v1 Training', 'training', {
        template: { spec: { ...spec, tolerations: RIGHT } },
        worker: { podTemplate: { spec: { containers: spec.containers } } },
      }),
    ]);
    expect(verdicts(result)).to.eql([
      ['wrong', 'spec.tolerations', false],
      ['right', 'spec.tolerations', true],
      ['vm', 'spec.template.spec.tolerations', false],
      ['store', 'spec.parts.0.tolerations', true],
      ['store', 'spec.parts.1.tolerations', false],
      ['store', 'spec.pluginTolerations', false],
      ['training', 'spec.template.spec.tolerations', true],
      ['training', 'spec.worker.podTemplate.spec.tolerations', false],
    ]);
    expect(result.exitCode).to.equal(1);
  });

  it('prints which list it is, its line, that the operator may add more, and what is passed over', async () => {
    const input = inYaml(
      resource('example.com/v1 Store', 'store', { mon: { tolerations: RIGHT }, osd: { tolerations: WRONG } }),
      prometheus('no-list', { replicas: 2 }),
      resource('v1 Service', 'web', {}),
      resource('resource.k8s.io/v1 ResourceClaim', 'gpu', { devices: { requests: [{ tolerations: WRONG }] } }),
    );
    const { stdout } = await runAudit(['-', ...TAINT], { input });
    expect(stdout).to.match(/✓ Store +default +store \(mon\) .*\n✗ Store +default +store \(osd\) +blocked/);
    expect(stdout).to.include(`(standard input):${input.split('\n').indexOf('  osd:') + 2}\n`);
    expect(stdout).to.match(/its operator may add more.*\n +add to spec.osd.tolerations/);
    expect(stdout).to.include('passed over  Prometheus no-list: it has no list of tolerations');
    expect(stdout).to.include('passed over  Service web: it makes no pods');
    expect(stdout).to.include('passed over  ResourceClaim gpu: its tolerations are for the taints of devices');
    expect(stdout).to.include('1 of 2 workloads affected, 3 objects passed over');
  });

  it('goes by the node selector beside a list, and by every node where it cannot read that selector', async () => {
    const node = (name, taints) => resource('v1 Node', name, { taints }, { metadata: { name, labels: { name } } });
    const result = await auditJson(
      [],
      [
        node('closed', [{ key: 'team', value: 'ops', effect: 'NoSchedule' }]),
        node('open', []),
        prometheus('plain', { tolerations: [], nodeSelector: { name: 'closed' } }),
        prometheus('by-labels', { tolerations: [], nodeSelector: { matchLabels: { name: 'closed' } } }),
        prometheus('as-text', { tolerations: [], nodeSelector: 'name=closed' }),
      ],
    );
    expect(result.workloads.map(({ schedulable }) => schedulable)).to.eql([false, false, true]);
    expect(result.passedOver).to.eql([]);
  });

  it('does not hide a pod under the resource that owns it', async () => {
    const metadata = { name: 'owner', uid: '1' };
    const ownerReferences = [{ kind: 'Prometheus', ...metadata, controller: true }];
    const pod = { ...workload('Pod', 'p'), metadata: { name: 'p', uid: '2', ownerReferences } };
    const result = await auditJson(TAINT, [prometheus('owner', { tolerations: RIGHT }, { metadata }), pod]);
    expect(result.workloads.map(({ name, ok }) => `${name} ${ok}`)).to.eql(['owner true', 'p false']);
  });

  it('refuses a toleration that no pod could have, and a list that is indented with no-break spaces', async () => {
    const typo = inYaml(prometheus('p', { tolerations: [{ key: 'team', effect: 'NoExcute' }] }));
    const pasted = inYaml(prometheus('p', { tolerations: RIGHT })).replace('  tolerations', '\u00A0\u00A0tolerations');
    const pod = inYaml(workload('Pod', 'p')).replace(/^ {2}tolerations.*\n/m, '');
    const pastedPod = `${pod}\u00A0\u00A0tolerations:\n\u00A0\u00A0- operator: Exists\n`;
    for (const [input, message] of [
      [typo, /:8:15: "NoExcute" is not an effect/],
      [pasted, /no-break space/],
      [pastedPod, /no-break space/],
    ]) {
      const { exitCode, stderr } = await runAudit(['-', ...TAINT], { input });
      expect(stderr).to.match(message);
      expect(exitCode).to.equal(2);
    }
  });
});
