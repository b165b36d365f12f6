import { expect } from 'chai';
import { dump, load, loadAll } from 'js-yaml';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inChromium } from '../report/in-chromium.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { LOSSES, rehearse } from './command.js';
import { app, budget, claim, HOST, inNamespace, list, SHOP, spread, ZONE } from './inputs.js';

const yamlOf = (objects) => objects.map((one) => dump(one, { noRefs: true })).join('---\n');

describe('a rehearsal of a chart with no nodes', () => {
  const CHART = yamlOf(SHOP);
  const run = lazily(() => rehearse({ 'chart.yaml': CHART }, 'chart.yaml'));
  const { open } = inChromium();

  it('finds each planted mistake, and gives a healthy workload no line', async () => {
    const { answers, exitCode, all, run: results } = await run();
    expect(answers, all).to.eql({
      sessions: ['node-loss down', 'upgrade down', 'zone-loss down'],
      db: ['node-loss stuck', 'upgrade down', 'zone-loss stuck'],
      cart: ['upgrade blocks'],
      search: ['upgrade blocks'],
      mail: ['zone-loss stuck'],
      cache: LOSSES('stuck'),
      vote: LOSSES('stuck'),
    });
    expect([exitCode, results.unknown]).to.eql([1, []]);
    expect(all)
      .to.include('7 of 12 workloads have a problem in')
      .and.not.match(/shop\/(web|api|agent|gpu)/);
    expect(results.problems[0], 'the worst').to.include({ name: 'db', stillDown: true });
  });

  it('gives an outage its length on a real cluster, and its place in the file', async () => {
    const { problem } = await run();
    // 30 s for the probe. A silent node is noticed after 50 s, and tolerated for 300 s.
    expect(problem('sessions', 'upgrade').downSeconds).to.be.within(30.7, 60);
    expect(problem('sessions', 'node-loss').downSeconds).to.be.within(380.7, 420);
    const { file, line, namespace, kind } = problem('cart', 'upgrade');
    expect([file, namespace, kind]).to.eql(['chart.yaml', 'shop', 'Deployment']);
    expect(CHART.split('\n')[line + 2]).to.equal('  name: cart');
  });

  it('proves a fix for each usual cause, and changes no file', async () => {
    const { run: results, cwd, out, problem, all } = await run();
    const unproved = results.problems.filter(({ fix }) => !fix?.proved).map(({ name }) => name);
    expect([...new Set(unproved)], all).to.eql(['db']);
    const { patch, file } = problem('cart', 'upgrade').fix;
    expect(patch).to.deep.include({ kind: 'PodDisruptionBudget', spec: { minAvailable: null, maxUnavailable: 1 } });
    expect(loadAll(readFileSync(join(out, file), 'utf8'))).to.eql([patch]);
    expect(readFileSync(join(cwd, 'chart.yaml'), 'utf8')).to.equal(CHART);
  });

  it('prints the pools that it chose, as the settings file takes them', async () => {
    const { nodes } = load(/^nodes:\n( {2}- .*\n)+/m.exec((await run()).stdout)[0]);
    expect(nodes).to.have.length(6);
    expect(nodes.at(-1)).to.deep.include({ taints: ['gpu:NoSchedule'], labels: { [ZONE]: 'zone-c', pool: 'gpu' } });
  });

  it('has a test case for each workload', async () => {
    const xml = readFileSync(join((await run()).out, 'junit_rehearsal.xml'), 'utf8');
    expect(xml)
      .to.include('tests="12" failures="7" errors="0"')
      .and.match(/name="shop\/Deployment\/cart"[^>]*><failure type="blocks"/);
  });

  it('shows workloads against disruptions, with a timeline behind a cell', async () => {
    const page = await open(pathToFileURL(join((await run()).out, 'index.html')).href);
    const cellsOf = (name) => page.locator('#workloads tr', { hasText: `Deployment shop/${name} ` }).locator('td a');
    expect(await page.innerText('h1')).to.equal('7 of 12 workloads have a problem');
    expect(await cellsOf('mail').allInnerTexts()).to.eql(['✓ stays up', '✓ stays up', '✗ stuck']);
    await cellsOf('cart').first().click();
    expect(await page.locator('article:visible').innerText()).to.include('Deployment cart to stay up');
    expect(await page.locator('article:visible svg').count()).to.be.above(0);
  });

  it('stays red in a merged report', async () => {
    const { exitCode, run: merged, stdout } = await evictest(['report', (await run()).out]);
    expect([exitCode, merged.problems.length]).to.eql([1, (await run()).run.problems.length]);
    expect(stdout).to.include('Deployment shop/cart blocks');
  });
});

describe('a rehearsal on the pools of the settings file', () => {
  const apartly = (name, more) => app(name, 2, { pod: spread(name, HOST, 'Honor'), ...more });
  const jobOf = (name) => ({
    template: {
      metadata: { labels: { app: name } },
      spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'job' }] },
    },
  });
  const besideJob = (name) => [
    apartly(name, { labels: { part: name }, selector: { matchLabels: { part: name } } }),
    budget(name),
  ];
  const object = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
  const webhook = {
    name: 'gate.example.test',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'gate' } },
    clientConfig: { service: { name: 'gate', namespace: 'gate' } },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'] }],
  };
  const OBJECTS = [
    apartly('scaled', { replicas: 1 }),
    budget('scaled'),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'scaled', {
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
        minReplicas: 2,
        maxReplicas: 4,
      },
    }),
    ...besideJob('hooked'),
    {
      ...object('batch/v1', 'Job', 'migrate', { spec: jobOf('hooked') }),
      metadata: { name: 'migrate', annotations: { 'helm.sh/hook': 'post-install' } },
    },
    apartly('astray', { container: { envFrom: [{ secretRef: { name: 'nope' } }] } }),
    ...inNamespace('elsewhere', budget('astray')),
    apartly('large', { container: { resources: { requests: { cpu: '3' } } } }),
    budget('large'),
    app('wiki', 1, { pod: { volumes: [{ name: 'pages', persistentVolumeClaim: { claimName: 'pages' } }] } }),
    object('v1', 'PersistentVolumeClaim', 'pages', { spec: { ...claim, storageClassName: 'in-a' } }),
    object('storage.k8s.io/v1', 'StorageClass', 'in-a', {
      provisioner: 'disk.example.test',
      volumeBindingMode: 'WaitForFirstConsumer',
      allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['a'] }] }],
    }),
    ...inNamespace(
      'team',
      app('counted', 1),
      object('v1', 'ResourceQuota', 'team', { spec: { hard: { pods: '1', 'count/pods': '1' } } }),
    ),
    ...inNamespace(
      'gate',
      app('gate', 1),
      object('v1', 'Service', 'gate', { spec: { selector: { app: 'gate' }, ports: [{ port: 443 }] } }),
    ),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'gate', { webhooks: [webhook] }),
    app('refused', 2, { selector: { matchLabels: { app: 'another' } } }),
    app('allowed', 1),
  ];
  const settings = dump({
    nodes: ['a', 'b'].map((zone) => ({ cpu: 4, labels: { [ZONE]: zone } })),
    accept: [{ workload: 'default/Deployment/allowed', reason: 'TICKET-7', until: '2999-01-01' }],
  });
  const run = lazily(() =>
    rehearse({ 'app.json': list(OBJECTS), 'evictest.yaml': settings }, 'app.json', '--skip-fixes'),
  );

  it('has the answers that only the real controllers give', async () => {
    const { answers, problem, all } = await run();
    expect(answers, all).to.eql({
      hooked: ['upgrade blocks'],
      astray: ['upgrade down'],
      large: LOSSES('stuck'),
      wiki: ['node-loss stuck', 'upgrade down', 'zone-loss stuck'],
      counted: ['node-loss stuck', 'upgrade down', 'zone-loss stuck'],
      gate: ['node-loss stuck', 'upgrade stuck', 'zone-loss stuck'],
      allowed: ['node-loss down', 'upgrade down', 'zone-loss down'],
    });
    expect(problem('hooked', 'upgrade').cause).to.include('Job migrate');
    expect(problem('large', 'node-loss').cause).to.include('requests 3 CPUs');
    expect(problem('wiki', 'upgrade').cause).to.include(`node affinity ${ZONE}=a`);
    expect(problem('counted', 'node-loss').cause).to.include('exceeded quota: team');
    expect(problem('gate', 'upgrade').cause).to.include('webhook gate.example.test');
    expect(all).to.include('astray selects no pod').and.include('Secret "nope" was taken to exist');
  });

  it('names an object that the API server refuses', async () => {
    const { unknown } = (await run()).run;
    expect(unknown.map(({ name, file }) => [name, file])).to.eql([['refused', 'app.json']]);
    expect(unknown[0].reason).to.include('spec.template.metadata.labels');
  });

  it('keeps an accepted problem in the results, and out of the list', async () => {
    const { problem, stdout } = await run();
    expect(problem('allowed', 'upgrade').accepted).to.include({ reason: 'TICKET-7' });
    expect(stdout)
      .to.include('default/Deployment/allowed is accepted until 2999-01-01')
      .and.not.include('Deployment allowed');
  });
});

describe('a rehearsal of a taint', () => {
  const TAINT = 'infra=reserved:NoExecute';
  const tolerations = [{ key: 'infra', operator: 'Exists' }];
  const pool = { nodeSelector: { pool: 'infra' } };
  const chart = (own) =>
    list(
      app('forgotten', 2, { pod: { ...pool, tolerations: own } }),
      app('agent', 0, { kind: 'DaemonSet' }),
      app('meant', 1, { pod: { ...pool, tolerations } }),
      app('outside', 1, { pod: { nodeSelector: { pool: 'web' } } }),
    );
  const settings = 'nodes: [{ count: 2, labels: { pool: infra } }, { labels: { pool: web } }]';
  const flags = ['--taint', TAINT, '--node-selector', 'pool=infra'];
  const run = lazily(() => rehearse({ 'app.json': chart(), 'evictest.yaml': settings }, 'app.json', ...flags));

  it('finds the pods that it keeps off its nodes, and proves the toleration', async () => {
    const { answers, problem, all } = await run();
    expect(answers, all).to.eql({ forgotten: ['taint stuck'], agent: ['taint stuck'] });
    expect(problem('agent', 'taint').fix.proved).to.equal(true);
    expect(problem('forgotten', 'taint').fix.patch.spec.template.spec).to.eql({
      tolerations: [{ key: 'infra', operator: 'Equal', value: 'reserved', effect: 'NoExecute' }],
    });
  });

  it('saves a step file that fails until the manifest is mended', async () => {
    const { problem, out, cwd } = await run();
    const exitCode = async () =>
      (
        await evictest(['run', join(out, problem('forgotten', 'taint').steps), '--time-scale', 'auto'], {
          cwd: folderWith(),
        })
      ).exitCode;
    expect(await exitCode()).to.equal(1);
    writeFileSync(join(cwd, 'app.json'), chart(tolerations));
    expect(await exitCode()).to.equal(0);
  });
});

describe('the step file of pods that came to share a node in an upgrade', () => {
  it('brings them together first, and fails until they have a budget', async () => {
    const files = { 'app.json': list(app('web', 2)), 'evictest.yaml': 'nodes: [{ count: 2 }]' };
    const { problem, out, cwd, all } = await rehearse(files, 'app.json', '--skip-fixes');
    expect(problem('web', 'upgrade'), all).to.include({ outcome: 'down' });
    const file = join(out, problem('web', 'upgrade').steps);
    expect(
      load(readFileSync(file, 'utf8'))
        .steps.map((step) => Object.keys(step)[0])
        .join(),
    ).to.equal('create,cordon,recreatePods,uncordon,expect,keepReady,drain,expect');
    const exitCode = async () =>
      (await evictest(['run', file, '--time-scale', 'auto'], { cwd: folderWith() })).exitCode;
    expect(await exitCode()).to.equal(1);
    writeFileSync(join(cwd, 'app.json'), list(app('web', 2), budget('web')));
    expect(await exitCode()).to.equal(0);
  });
});

describe("the README's example", () => {
  it('has its problems named, and its healthy workload gets no line', async () => {
    const { answers, exitCode, all } = await rehearse({}, join(ROOT, 'examples/chart'), '--skip-fixes');
    expect([exitCode, Object.keys(answers).sort()], all).to.eql([1, ['cart', 'sessions']]);
  });
});
