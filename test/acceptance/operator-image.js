// The example operator on kind, from an image that is made of this machine's node. It needs kind, Docker and ldd.
import { expect } from 'chai';
import { execa } from 'execa';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load } from 'js-yaml';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { EXAMPLE, operatorWith } from '../support/planted-operator.js';
import { importImage } from './small-image.js';

const IMAGE = 'store-operator:dev';
const POD = { run: 'store-0', labels: { app: 'store' } };
const TAINT = { taint: 'storage/failed:NoSchedule' };
const RESTART = { restart: 'operator', of: 'store' };
const TOO_LARGE = {
  apiVersion: 'storage.example.com/v1',
  kind: 'Store',
  metadata: { name: 'large' },
  spec: { replicas: 10 },
};
const STEPS = {
  // A kubelet would wait for 10 s and more before the second and the third start.
  restarts: [POD, TAINT, RESTART, RESTART, RESTART, { expect: 'evicted' }],
  webhook: [RESTART, { create: TOO_LARGE }, POD],
  held: [POD, { holdRequest: 'DELETE', of: 'store', for: '4s' }, TAINT, { expect: 'evicted' }],
};

/** A package and all that it needs, as npm has put them at the top of node_modules. */
function withDependencies(name, found = new Set()) {
  const file = join(ROOT, 'node_modules', name, 'package.json');
  if (found.has(name) || name.startsWith('@types/') || !existsSync(file)) return found;
  found.add(name);
  for (const other of Object.keys(JSON.parse(readFileSync(file, 'utf8')).dependencies ?? {}))
    withDependencies(other, found);
  return found;
}

async function buildImage() {
  const root = folderWith({ 'etc/nsswitch.conf': 'hosts: files dns\n' });
  const libraries = (await execa('ldd', [process.execPath])).stdout.match(/\/\S+(?= \(0x)/g);
  for (const file of [process.execPath, ...libraries]) cpSync(file, join(root, file), { dereference: true });
  cpSync(EXAMPLE, join(root, 'app'), { recursive: true });
  const filter = (file) => !/\.(map|ts)$/.test(file);
  for (const name of withDependencies('@kubernetes/client-node'))
    cpSync(join(ROOT, 'node_modules', name), join(root, 'node_modules', name), { recursive: true, filter });
  await importImage(IMAGE, root, [`ENTRYPOINT ${JSON.stringify([process.execPath, '/app/operator.mjs'])}`]);
}

function runOnKind(files, edits) {
  const cwd = operatorWith(edits);
  const { operators } = load(readFileSync(join(cwd, 'evictest.yaml'), 'utf8'));
  const settings = { images: [IMAGE], operators: [{ ...operators[0], run: undefined }] };
  writeFileSync(join(cwd, 'evictest.yaml'), dump(settings));
  for (const [id, steps] of Object.entries(STEPS))
    writeFileSync(join(cwd, `${id}.yaml`), dump({ steps }, { noRefs: true }));
  return evictest(['run', '--cluster', 'kind', '--workers', '2', ...files], { cwd });
}

describe('an operator that is deployed from its image on kind', function () {
  this.timeout(900_000);
  before(buildImage);

  const run = lazily(() => runOnKind(['steps/', ...Object.keys(STEPS).map((id) => `${id}.yaml`)]));
  const entriesOf = ({ out, results }, id) =>
    readFileSync(join(out, results[id].history), 'utf8').trimEnd().split('\n').map(JSON.parse);

  it('passes its step files, and has its calls recorded', async () => {
    const ran = await run();
    for (const id of ['failover', 'recovery', 'tolerations']) expect(ran.results[id].verdict, ran.all).to.equal('pass');
    const calls = entriesOf(ran, 'failover').filter(({ type }) => type === 'call');
    expect(calls.map(({ by, method, name }) => `${by} ${method} ${name}`)).to.eql(['operator/store DELETE store-0']);
  });

  it('meets a refusal and a hold', async () => {
    const ran = await run();
    for (const id of ['refused-delete', 'held']) expect(ran.results[id].verdict, ran.all).to.equal('pass');
    expect(entriesOf(ran, 'refused-delete').map(({ status }) => status)).to.include(503);
    expect(ran.results.held.evictions[0].lagMs).to.be.above(3900);
  });

  it('is restarted, and its log has the lines of its last pod', async () => {
    const ran = await run();
    expect(ran.results.restarts.verdict, ran.all).to.equal('pass');
    expect(ran.results.restarts.evictions[0]).to.include({ operator: 'store', timer: 'restart' });
    const log = await execa('sh', ['-c', 'cat logs/operator-store-*.log'], { cwd: ran.out });
    expect(log.stdout).to.match(/(killed the operator[^]*){3}Deleted pod/);
  });

  it('has its webhook called, also just after a restart', async () => {
    const ran = await run();
    expect(JSON.stringify(ran.results.webhook), ran.all).to.include('a Store has at most 9 replicas');
  });

  it('has only the roles of its own service account', async () => {
    const { results, all } = await runOnKind(['steps/failover.yaml'], {
      'deploy.yaml': [['watch, delete]', 'watch]']],
    });
    expect(results.failover.verdict, all).to.equal('fail');
    expect(all).to.include('forbidden to delete pods').and.include('store-system/store-operator');
  });
});
