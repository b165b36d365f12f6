import { expect } from 'chai';
import { evictest, folderWith, start } from '../support/cli.js';
import { stepFile } from './load.js';
import { agent, budget, job, movable, tolerating, web } from './workloads.js';

const create = (kind, name, fields) =>
  JSON.stringify({ create: { apiVersion: 'v1', kind, metadata: { name }, ...fields } });
const container = (fields) => ({ containers: [{ name: 'c', image: 'example.invalid/a:1', ...fields }] });
const TAINT = 'taint: a:NoExecute';
const UNREACHABLE = 'node.kubernetes.io/unreachable';
const READY = 'expect: ready';
const BLOCKED = '{ drain: 1, timeout: 2s }';
const key = (name, more) => ({ name, key: 'k', ...more });
const everyApp = { matchExpressions: [{ key: 'app', operator: 'Exists' }] };

const FILES = {
  healthy: movable(
    web(1, container({ envFrom: [{ secretRef: { name: 'late' } }, { configMapRef: { name: 'no', optional: true } }] })),
    create('Secret', 'late'),
    budget('web', { maxUnavailable: 1 }),
    READY,
  ),
  'missing-objects': movable(
    web(1, {
      ...container({
        envFrom: [{ secretRef: { name: 'nope' } }],
        env: [
          { name: 'A', valueFrom: { configMapKeyRef: key('settings') } },
          { name: 'B', valueFrom: { secretKeyRef: key('spare', { optional: true }) } },
        ],
      }),
      volumes: [
        { name: 'a', secret: { secretName: 'tls' } },
        { name: 'b', projected: { sources: [{ configMap: { name: 'bundle' } }] } },
      ],
    }),
    READY,
  ),
  'empty-budget': movable(web(2), budget('wbe', { minAvailable: 2 }), 'drain: 1', READY),
  deleted: movable(web(1), READY, 'delete: web', 'expect: gone'),
  quota: `nodes: 2\n${stepFile(
    create('ResourceQuota', 'team', { spec: { hard: { 'limits.cpu': '2' } } }),
    'cordon: 2',
    web(1, { ...tolerating(UNREACHABLE, 1), ...container({ resources: { limits: { cpu: '2' } } }) }),
    'uncordon: 2',
    'failNode: silent',
    '{ expect: ready, within: 4s }',
  )}`,
  'limit-range': movable(
    web(1, container({ resources: { limits: { cpu: '2' } } })),
    create('LimitRange', 'small', { spec: { limits: [{ type: 'Container', max: { cpu: '1' } }] } }),
    'wait: 1s',
    TAINT,
    '{ expect: ready, within: 2s }',
  ),
  'job-under-budget': stepFile(web(2), job(), budget('web', { selector: everyApp, maxUnavailable: 1 }), BLOCKED),
  'agent-under-budget': stepFile(web(2), agent(), budget('web', { selector: everyApp, minAvailable: '10%' }), BLOCKED),
};

const PROBED = container({ readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 60 } });
const SHORTENED = {
  'dead-node': movable(web(1), 'failNode: silent', READY),
  'own-toleration': movable(web(1, tolerating(UNREACHABLE, 100)), 'failNode: silent', READY),
  probe: movable(web(1, PROBED), TAINT, READY),
  'no-room': stepFile(web(1), TAINT, 'wait: 200s', 'taint: a:NoExecute-', READY),
  'gives-up': stepFile(web(1), budget('web', { minAvailable: 1 }), '{ drain: 1, timeout: 100s }'),
};

function runOnce(files, ...flags) {
  const outcome = {};
  before(async () => {
    const texts = Object.fromEntries(Object.entries(files).map(([id, text]) => [`${id}.yaml`, text]));
    const { run, stdout, all } = await evictest(['run', ...Object.keys(texts), ...flags], { cwd: folderWith(texts) });
    expect(run?.results, all).to.have.length(Object.keys(files).length);
    outcome.stdout = stdout;
    outcome.of = (id, verdict) => {
      const result = run.results.find((one) => one.id === id);
      expect(result.verdict, all).to.equal(verdict);
      const line = stdout.split('\n').find((one) => one.includes(` ${id} `));
      const observed = result.violations[0]?.observed;
      return { ...result, line, observed, web: result.workloads.find(({ name }) => name === 'web') };
    };
  });
  return outcome;
}

describe('what a result says of a chart', () => {
  const run = runOnce(FILES);

  it('has no remark on a healthy one, and one on the simulation for the whole run', () => {
    expect(run.of('healthy', 'pass')).to.deep.include({ remarks: [] });
    expect(run.of('healthy', 'pass').web.downSeconds).to.equal(0);
    expect(run.stdout.split('Only real containers')).to.have.length(2);
  });

  it('names each Secret and ConfigMap that was taken to exist', () => {
    const { line } = run.of('missing-objects', 'pass');
    for (const words of ['Secret "nope"', 'Secret "tls"', 'ConfigMap "settings"', 'ConfigMap "bundle"'])
      expect(line).to.include(words);
    expect(line).not.to.match(/spare|kube-root-ca/);
  });

  it('says that the workload was down, and that its budget selects no pod', () => {
    expect(run.of('empty-budget', 'pass').line).to.match(/web was down for [\d.]+ s.*budget selects no pod.*app=wbe/);
  });

  it('does not call a workload down that the scenario deleted', () => {
    expect(run.of('deleted', 'pass').web.downSeconds).to.equal(0);
  });

  it('blames the quota, and not the Terminating pod', () => {
    const { observed, web } = run.of('quota', 'fail');
    expect(observed).to.include('refuses its new pods: exceeded quota: team').and.not.include('was evicted');
    expect(web).to.include({ stillDown: true });
    expect(web.downSeconds).to.be.above(50);
  });

  it('blames a LimitRange', () => {
    expect(run.of('limit-range', 'fail').observed).to.include('refuses its new pods: maximum cpu usage per Container');
  });

  for (const [id, owner] of Object.entries({ 'job-under-budget': 'Job work', 'agent-under-budget': 'DaemonSet agent' }))
    it(`names the pod of ${owner} that breaks a budget`, () => {
      expect(run.of(id, 'fail').observed).to.match(new RegExp(`it selects pod \\S+ of ${owner}, .* no scale`));
    });
});

describe('the times of a shortened run', () => {
  const run = runOnce(SHORTENED, '--time-scale', '0.02');
  const SLACK_SECONDS = 10;

  for (const [id, seconds] of Object.entries({ 'dead-node': 350, 'own-toleration': 150, probe: 60, 'no-room': 199 }))
    it(`${id}: down for about ${seconds} s, as on a real cluster`, () => {
      const result = run.of(id, 'pass');
      expect(result.web.downSeconds).to.be.within(seconds, seconds + SLACK_SECONDS);
      expect(result.seconds).to.be.below(seconds / 2);
    });

  it("gives a drain's timeout as it was written", () => {
    expect(run.of('gives-up', 'fail').observed).to.match(/gave up after 10\d\.\d+ s/);
  });
});

describe('a zone that fails in a shortened run', () => {
  it('has its nodes cordoned until Kubernetes has noticed them, so that no replacement lands there', async () => {
    const nodes = 'nodes: [{ count: 3, labels: { zone: lost } }, { count: 1 }]';
    const text = `${nodes}\n${stepFile(web(4), '{ failNode: silent, node: zone=lost }', READY)}`;
    const run = start(['run', 'zone.yaml', '--time-scale', 'auto'], { cwd: folderWith({ 'zone.yaml': text }) });
    const { exitCode, all } = await run.done;
    const entries = run.history('zone');
    const failures = entries.filter(({ verb }) => verb === 'set-health');
    const before = (type) => entries.slice(0, entries.indexOf(failures[0])).filter((one) => one.verb === type);
    expect(exitCode, all).to.equal(0);
    expect(before('cordon').map(({ node }) => node)).to.have.members(failures.map(({ node }) => node));
    expect(entries.filter(({ verb }) => verb === 'uncordon')).to.have.length(3);
  });
});
