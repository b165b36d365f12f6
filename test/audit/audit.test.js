import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { dump } from 'js-yaml';
import { parseTaint } from '#lib/model/kubernetes/taint.js';
import { auditJson, runAudit, workload } from './command.js';

const NOT_READY = 'node.kubernetes.io/not-ready';
const outcomes = ({ workloads }) =>
  Object.fromEntries(workloads.map((w) => [w.name, [w.schedulable, w.evictedAfterSeconds]]));
const warnedOf = ({ warnings }, pattern) =>
  warnings.filter((w) => pattern.test(w)).map((w) => /default\/(\S+)/.exec(w)[1]);

function stored(object, owner, labels) {
  const { kind, metadata } = owner ?? {};
  const ownerReferences = owner && [{ kind, name: metadata.name, uid: metadata.uid, controller: true }];
  return { ...object, metadata: { ...object.metadata, uid: `uid-${object.metadata.name}`, ownerReferences, labels } };
}

describe('evictest audit', () => {
  let cwd;
  before(() => (cwd = mkdtempSync(join(tmpdir(), 'evictest-'))));
  after(() => rmSync(cwd, { recursive: true }));
  function save(name, ...objects) {
    writeFileSync(join(cwd, name), objects.map((object) => dump(object)).join('---\n'));
    return join(cwd, name);
  }

  it('advises no toleration of a cordon or of a failed node, and still says who is blocked', async () => {
    const taints = ['node.kubernetes.io/unschedulable:NoSchedule', `${NOT_READY}:NoSchedule`, 'own:NoSchedule'];
    const { workloads } = await auditJson(
      ['--taint', taints.join()],
      [workload('Deployment', 'web'), workload('Deployment', 'own', ['own'])],
    );
    expect(workloads.map(({ ok, missing }) => [ok, missing.map(({ key }) => key)])).to.eql([
      [false, ['own']],
      [false, []],
    ]);
    expect(workloads[1].reasons.join()).to.include('evictest rehearse');
  });

  it('says who is blocked, who stays and who goes when', async () => {
    const result = await auditJson(
      ['--taint', 'a=1:NoExecute', '--taint', 'b:NoSchedule,c:PreferNoSchedule'],
      [
        workload('Deployment', 'none'),
        workload('Deployment', 'stays-blocked', ['a']),
        workload('StatefulSet', 'first-wins', ['a:NoExecute for 30s', 'a', 'b']),
        workload('Pod', 'negative', ['a:NoExecute for -5s', 'b']),
        workload('Pod', 'wrong-value', ['a=2', 'b']),
        workload('Pod', 'pinned', ['a'], { nodeName: 'worker' }),
      ],
    );
    expect(outcomes(result)).to.eql({
      none: [false, 0],
      'stays-blocked': [false, null],
      'first-wins': [true, 30],
      negative: [true, 0],
      'wrong-value': [false, 0],
      pinned: [true, null],
    });
    expect(result.workloads[0].missing.map(({ key }) => key)).to.eql(['a', 'b']);
    expect(result.exitCode).to.equal(1);
  });

  it('exits 0 when there are only warnings, and 1 for a late eviction', async () => {
    const soft = await auditJson(['--taint', 'a:PreferNoSchedule'], [workload('DaemonSet', 'agent')]);
    expect([soft.exitCode, soft.warnings.length]).to.eql([0, 1]);
    const late = await auditJson(['--taint', 'a:NoExecute'], [workload('Pod', 'p', ['a:NoExecute for 1h'])]);
    expect(late.exitCode).to.equal(1);
  });

  it('prints the place, and YAML that mends the workload when pasted there', async () => {
    const deployment = workload('Deployment', 'web', ['other']);
    const [text, args] = [dump(deployment), ['-', '--taint', 'on=true:NoSchedule', '--taint', 'b=060:NoExecute']];
    const { stdout } = await runAudit(args, { input: text, env: { CI: '1' } });
    expect(stdout).to.match(/✗ Deployment +default +web +blocked +is evicted immediately/);
    const lines = text.split('\n');
    const line = Number(/\(standard input\):(\d+)/.exec(stdout)[1]);
    expect(lines[line - 1].trim()).to.equal('tolerations:');
    lines.splice(line, 0, ...stdout.match(/^ +- \{.*/gm).map((added) => `    ${added}`));
    expect((await runAudit(args, { input: lines.join('\n') })).exitCode).to.equal(0);
  });

  it('allows for what admission and the DaemonSet controller add, and warns where that surprises', async () => {
    const result = await auditJson(
      ['--taint', `${NOT_READY}:NoExecute`],
      [
        workload('Deployment', 'plain'),
        workload('Deployment', 'valued', [`${NOT_READY}=true:NoExecute`]),
        workload('DaemonSet', 'stripped', [`${NOT_READY}:NoExecute for 5s`]),
        workload('DaemonSet', 'kept', [{ key: NOT_READY, effect: 'NoExecute', tolerationSeconds: 5 }]),
      ],
    );
    expect(outcomes(result)).to.eql({
      plain: [true, 300],
      valued: [false, 0],
      stripped: [true, null],
      kept: [true, 5],
    });
    expect(warnedOf(result, /with a value.*immediately/)).to.eql(['valued']);
    expect(warnedOf(result, /removes that limit/)).to.eql(['stripped']);
    expect(warnedOf(result, /will loop/)).to.eql([]);
  });

  it('warns of universal tolerations, loops and overflow, and only where they apply', async () => {
    const result = await auditJson(
      ['--taint', 'spot:NoExecute'],
      [
        workload('DaemonSet', 'narrow', ['*:NoSchedule']),
        workload('DaemonSet', 'universal', ['*']),
        workload('DaemonSet', 'in-halves', ['*:NoSchedule', '*:NoExecute']),
        workload('Deployment', 'sticky', ['*']),
        workload('Deployment', 'looping', ['spot:NoExecute for 2s']),
        workload('Pod', 'bare', ['spot:NoExecute for 18446744074s']),
      ],
    );
    expect(warnedOf(result, /has no universal/)).to.eql(['narrow']);
    expect(warnedOf(result, /has a universal/)).to.eql(['sticky']);
    expect(warnedOf(result, /will loop/)).to.eql(['looping']);
    expect(warnedOf(result, /overflows/)).to.eql(['bare']);
  });

  it('requires the tolerations found anywhere in a custom resource', async () => {
    const file = save('cr.yaml', {
      spec: {
        parts: [{ tolerations: [{ key: 'a', value: 'true', effect: 'NoSchedule' }] }],
        pluginTolerations: [{ key: 'b', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 60 }],
      },
    });
    const sound = [
      workload('Pod', 'same', ['a=true:NoSchedule', 'b:NoExecute for 60s']),
      workload('Pod', 'wider', ['*']),
    ];
    expect((await auditJson(['--tolerations-from', file], sound)).exitCode).to.equal(0);

    const { workloads, exitCode } = await auditJson(
      ['--tolerations-from', file],
      [
        workload('Pod', 'none'),
        workload('Pod', 'narrower', ['a', 'b=1']),
        workload('Pod', 'shorter', ['a', 'b:NoExecute for 5s']),
      ],
    );
    const seen = workloads.map(({ missing, addFirst }) => [missing.map(({ key }) => key).join(), addFirst]);
    expect(seen).to.eql([
      ['a,b', false],
      ['b', false],
      ['b', true],
    ]);
    expect(exitCode).to.equal(1);
  });

  describe('on a dump', () => {
    const deployment = stored(workload('Deployment', 'web', ['a']));
    const replicaSet = stored(workload('ReplicaSet', 'web-5b6', ['a']), deployment);
    const podOf = (tolerates, nodeName = 'worker') =>
      stored(workload('Pod', 'web-5b6-x', tolerates, { nodeName }), replicaSet, { 'pod-template-hash': '5b6' });
    const node = (name, taints, labels) => ({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, labels },
      spec: { taints: taints.map(parseTaint) },
    });
    const taint = ['--taint', 'a:NoExecute'];

    it('reports a workload once, whichever of its chain are there', async () => {
      expect(outcomes(await auditJson(taint, [podOf(['a']), replicaSet, deployment]))).to.eql({ web: [true, null] });
      expect(outcomes(await auditJson(taint, [podOf(['a']), deployment]))).to.eql({ web: [true, null] });
      expect(outcomes(await auditJson(taint, [podOf(['a']), replicaSet]))).to.eql({ 'web-5b6': [true, null] });
    });

    it('hides nothing under an operator that owns it, or under the same name in another file', async () => {
      const operand = stored(workload('Deployment', 'operand'), deployment);
      expect(outcomes(await auditJson(taint, [deployment, operand]))).to.have.keys('web', 'operand');
      const proposal = save('proposal.yaml', workload('Deployment', 'web'));
      expect(outcomes(await auditJson([proposal, ...taint], [replicaSet]))).to.eql({
        web: [false, 0],
        'web-5b6': [true, null],
      });
    });

    it('goes by a running pod that is older than its template', async () => {
      const result = await auditJson(taint, [deployment, replicaSet, podOf([])]);
      expect(outcomes(result)).to.eql({ web: [true, 0] });
      expect(warnedOf(result, /differs from its pods/)).to.eql(['web']);
    });

    it('uses the nodes in it, and advises the toleration for the workers', async () => {
      const affinity = (operator, ...values) => ({
        affinity: {
          nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: {
              nodeSelectorTerms: [{ matchExpressions: [{ key: 'cores', operator, values }] }],
            },
          },
        },
      });
      const result = await auditJson(
        [],
        [
          node('master', ['node-role.kubernetes.io/control-plane:NoSchedule'], { cores: '2' }),
          node('worker', ['a:NoSchedule', 'b:NoSchedule'], { cores: '8' }),
          workload('Pod', 'none'),
          workload('Pod', 'big', ['a', 'b'], affinity('Gt', '4')),
          workload('Pod', 'small', ['a', 'b'], affinity('Lt', '4')),
          workload('Pod', 'not-eight', ['a', 'b'], affinity('NotIn', '8')),
          workload('Pod', 'nowhere', ['*'], { nodeSelector: { os: 'windows' } }),
        ],
      );
      expect(result.workloads.map(({ name, schedulable, missing }) => [name, schedulable, missing.length])).to.eql([
        ['none', false, 2],
        ['big', true, 0],
        ['small', false, 1],
        ['not-eight', false, 1],
        ['nowhere', false, 0],
      ]);
    });
  });

  it('tells of pods that it cannot audit, and keeps escape codes off the terminal', async () => {
    const custom = { apiVersion: 'example.com/v1', kind: 'Batch', spec: { tasks: [{ containers: [] }] } };
    const { stdout } = await runAudit([
      save('odd.yaml', custom, workload('Pod', 'a\x1b[2Jb')),
      '--taint',
      'a:NoSchedule',
    ]);
    expect(stdout).to.include('odd.yaml:1:1: this Batch has containers').and.not.include('\x1b');
  });

  it('loads no heavy library for a file', async () => {
    const env = { NODE_DEBUG: 'esm,module' };
    const { stderr } = await runAudit([save('pod.yaml', workload('Pod', 'p')), '--taint', 'a:NoSchedule'], { env });
    expect(stderr).to.match(/node_modules\/js-yaml/);
    expect(stderr.match(/node_modules\/(@kubernetes|zod|mocha|chai)\//)).to.equal(null);
  });

  const pod = JSON.stringify(workload('Pod', 'p'));
  const wrong = {
    'no input': [['--taint', 'a:NoSchedule'], '', /nothing to audit/],
    'no taint': [['-'], pod, /no taint to audit against/],
    'a bad taint': [['-', '--taint', 'a:NoExcute'], pod, /no valid effect/],
    'empty input': [['-', '--taint', 'a:NoSchedule'], '', /no workloads/],
    'an empty list': [['-', '--taint', 'a:NoSchedule'], 'apiVersion: v1\nkind: List\nitems: []', /no workloads/],
    'a bad manifest': [['-', '--taint', 'a:NoSchedule'], 'a:\n\t- b', /\(standard input\):2:1: .*tab/],
    'a bad namespace': [['-', '-n', '../nodes'], pod, /not a namespace/],
    'a resource with no tolerations': [['-', '--tolerations-from', 'bare.yaml'], pod, /no list of tolerations/],
  };
  for (const [name, [args, input, message]] of Object.entries(wrong)) {
    it(`exits 2 for ${name}`, async () => {
      save('bare.yaml', { spec: {} });
      const { exitCode, stdout, stderr } = await runAudit(args, { input, cwd });
      expect([exitCode, stdout]).to.eql([2, '']);
      expect(stderr).to.match(message);
    });
  }
});
