import { expect } from 'chai';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { evictest, folderWith, processesWith } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { operatorWith } from '../support/planted-operator.js';
import { BUNDLE, BUNDLED_OPERATOR, rulesWith } from './bundles.js';

const STORE = { name: 'store', install: ['crd.yaml', 'deploy.yaml'], run: ['node', 'operator.mjs'] };
const GAUGE = { name: 'gauge', install: ['bundle', 'rules.json'], run: ['node', BUNDLED_OPERATOR, '--period=1s'] };
const evicts = [{ taint: 'storage/failed:NoSchedule', after: '300ms', selector: 'app=store' }];
const QUICK = ['AFTER_MS = 3000', 'AFTER_MS = 300'];
const LARGE = {
  apiVersion: 'storage.example.com/v1',
  kind: 'Store',
  metadata: { name: 'large' },
  spec: { replicas: 10 },
};
const FAILOVER = [{ run: 'store-0', labels: { app: 'store' } }, { taint: 'storage/failed:NoSchedule' }];

function run(edits, files, options) {
  const cwd = operatorWith(edits);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return evictest(['run', 'cases'], { cwd, ...options });
}

const logOf = ({ out }, result, name) =>
  readFileSync(join(out, result.operatorLogs.find((log) => log.name === name).file), 'utf8');

describe('operators that are installed from their manifests', () => {
  const restarts = ['store', 'gauge', 'gauge'].map((of) => ({ restart: 'operator', of }));
  const runBoth = lazily(() =>
    run(
      { 'failover.mjs': [QUICK], 'deploy.yaml': [['[list, watch, delete]', '[list, watch]']] },
      {
        ...BUNDLE,
        'rules.json': rulesWith({ level: '3', rule: 'new' }),
        'gauge.json': { apiVersion: 'example.com/v2', kind: 'Gauge', metadata: { name: 'a' }, status: { level: 7 } },
        'evictest.yaml': { setup: ['gauge.json'], operators: [{ ...STORE, evicts }, GAUGE] },
        'cases/failover.json': { steps: FAILOVER },
        'cases/restarts.json': { steps: [{ run: 'web' }, ...restarts, { create: LARGE }] },
      },
    ),
  );
  async function printed(word) {
    const outcome = await runBoth();
    expect(outcome.results.failover.verdict, outcome.all).to.equal('fail');
    const lines = logOf(outcome, outcome.results.failover, 'gauge').split('\n');
    return lines.filter((line) => line.startsWith(`${word} `)).map((line) => JSON.parse(line.slice(word.length)));
  }

  it("get their container's arguments, variables, files and account, and no network but loopback", async () => {
    expect((await printed('seen'))[0]).to.eql({
      args: ['--period=1s', '--in=gauges', '-v'],
      namespace: 'gauges',
      owner: 'ReplicaSet',
      LEVEL: '3',
      rule: 'new',
      networks: ['lo'],
    });
  });

  it('lead again at once after each restart, and their admission webhook is still called', async () => {
    expect(await printed('gauges')).to.have.length(3);
    const { results, all } = await runBoth();
    expect(results.restarts.reason, all).to.include('a Store has at most 9 replicas');
  });

  it("convert the setup's resource with a certificate of their own, and it keeps its status", async () => {
    expect((await printed('gauges')).at(-1)).to.eql([{ converted: true, level: 7 }]);
  });

  it('have a forbidden call, a panic and a repeated error named in the result', async () => {
    const { results, stdout } = await runBoth();
    expect(results.failover.remarks).to.include(
      'The operator store was forbidden to delete pods. No role of its service account store-system/store-operator allows that.',
    );
    expect(results.failover.remarks.join('\n')).to.match(/gauge had a panic: .*no disk/);
    expect(stdout).to.match(/store logged these panics or repeated errors[^]*\d+ times: Could not delete pod/);
  });

  it('leave no process behind', async () => {
    const { temp } = await runBoth();
    expect([await processesWith(temp), await processesWith(BUNDLED_OPERATOR)]).to.eql([[], []]);
  });
});

describe('an installed operator on a system that forbids namespaces', () => {
  it('works, with its webhook on loopback, and the run says what is different', async () => {
    const tools = folderWith({ unshare: '#!/bin/sh\necho "unshare: Operation not permitted" >&2; exit 1' });
    const edits = {
      'failover.mjs': [QUICK],
      'webhook.mjs': [['host || undefined)', 'host || undefined, function () { console.log(this.address()); })']],
    };
    const files = {
      'evictest.yaml': { operators: [{ ...STORE, evicts }] },
      'cases/failover.json': { steps: FAILOVER },
      'cases/large.json': { steps: [{ run: 'web' }, { create: LARGE }] },
    };
    const outcome = await run(edits, files, { env: { PATH: `${tools}:${process.env.PATH}` } });
    const { results, all } = outcome;
    expect(results.failover.verdict, all).to.equal('pass');
    expect(results.large.reason).to.include('a Store has at most 9 replicas');
    expect(logOf(outcome, results.large, 'store')).to.include("address: '127.0.0.1'");
    expect(all).to.match(/store runs on this machine's network.*Operation not permitted/s);
  });
});
