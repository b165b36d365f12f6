import { findLeftovers } from '#lib/kube/undo/leftovers.js';
import { restoreNode } from '#lib/kube/undo/node-reservation.js';
import { expect } from 'chai';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { evictest, folderWith, isTainted, scriptWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { standInKind } from '../support/stand-in-kind.js';

const GATEWAY = '127.0.0.77';
/** What the kernel says of an address that belongs to a virtual machine. */
const NO_SUCH_ADDRESS = `
  const { Server } = require('node:net');
  const { listen } = Server.prototype;
  Server.prototype.listen = function (...args) {
    if (args[1] !== '${GATEWAY}') return listen.apply(this, args);
    process.nextTick(() => this.emit('error', Object.assign(new Error(), { syscall: 'listen', code: 'EADDRNOTAVAIL' })));
    return this;
  };`;

describe('what evictest asks of kind and of the container engine', () => {
  let cluster;
  const run = (kind, args, env) => evictest(['run', '--cluster', 'kind', ...args], { env: { ...kind.env, ...env } });

  before(async () => (cluster = await startCluster({ nodes: 3 })));
  after(() => cluster.stop());
  // A run does not undo its changes on a cluster that it believes to be deleted.
  afterEach(async () => {
    for (const leftovers of await findLeftovers(cluster.api))
      for (const name of leftovers.nodes.keys()) await restoreNode(cluster.api, name, leftovers.run);
  });

  it('skips the scenarios with faults where the relay cannot listen, and runs the rest', async () => {
    const kind = standInKind({ cluster, gateway: GATEWAY });
    const NODE_OPTIONS = `--require ${folderWith({ 'vm.cjs': NO_SUCH_ADDRESS })}/vm.cjs`;
    const { results, exitCode, all } = await run(kind, ['untolerated', 'lost-eviction', '--workers', '2'], {
      NODE_OPTIONS,
    });
    expect([exitCode, results.untolerated?.verdict, results['lost-eviction']?.verdict], all).to.deep.equal([
      0,
      'pass',
      'skipped',
    ]);
    expect(all).to.include(`cannot listen on kind's gateway ${GATEWAY}`);
  });

  it("saves Kubernetes' own logs of a failed run, and neither the user's containers' nor the nodes' environment", async () => {
    const kept = ['cp/containers/kube-scheduler-cp_kube-system_kube-scheduler-1f.log', 'worker/kubelet.log'];
    const others = ['worker/containers/web_shop_main-2e.log', 'worker/pods/shop_web/main/0.log', 'worker/inspect.json'];
    const logs = Object.fromEntries([...kept, ...others].map((name) => [name, 'a line']));
    const script = scriptWith("scenario('broken', {}, () => expect(1).to.equal(2));");
    const { out, all } = await run(standInKind({ cluster, logs }), [script, '--workers', '2']);
    const saved = readdirSync(join(out, 'logs'), { recursive: true }).filter((name) => /\.(log|json)$/.test(name));
    expect(
      saved.map((name) => name.replace(/^[^/]+\//, '')),
      all,
    ).to.have.members(kept);
  });

  it('drives podman where kind would, and never listens on all addresses for want of a gateway', async () => {
    const kind = standInKind({ cluster, engine: 'podman' });
    const { results, all } = await run(kind, ['lost-eviction', '--workers', '2']);
    expect(results['lost-eviction']?.verdict, all).to.equal('skipped');
    expect(all).to.include('podman names no gateway');
    expect(kind.calls()).to.include.members(['podman pull', 'kind create podman', 'podman exec', 'kind delete podman']);
  });

  it('writes the reports after a signal without waiting for kind, and still sees the deletion through', async () => {
    const kind = standInKind({
      cluster,
      onDelete: 'until [ -e "${0%/*}/go" ]; do /bin/sleep 0.05; done; echo deleted >>"${0%/*}/calls"',
    });
    const interrupted = start(['run', '--cluster', 'kind', 'finite-toleration'], { env: kind.env });
    await interrupted.untilEntry('finite-toleration', isTainted);
    interrupted.child.kill('SIGINT');
    await until(() => existsSync(join(interrupted.out, 'index.html')), 20_000).finally(() =>
      writeFileSync(join(kind.folder, 'go'), ''),
    );
    const { exitCode, run } = await interrupted.done;
    expect([exitCode, run.interrupted, kind.calls().includes('deleted')]).to.deep.equal([130, true, true]);
  });

  it('creates as many workers as --workers says, and otherwise says how many it chose', async () => {
    const [told, untold] = [standInKind({ cluster }), standInKind({ cluster })];
    const workersOf = (kind) => kind.config().nodes.filter(({ role }) => role === 'worker').length;
    const [, { all }] = await Promise.all([
      run(told, ['lost-eviction', '--workers', '1']),
      run(untold, ['lost-eviction']),
    ]);
    expect([workersOf(told), workersOf(untold)]).to.deep.equal([1, 2]);
    expect(all).to.include('Using 2 workers, because');
  });

  it('refuses --workers 0, and --workers on another cluster', async () => {
    const [none, embedded] = await Promise.all([
      run(standInKind(), ['--workers', '0']),
      evictest(['run', '--workers', '3']),
    ]);
    expect(none.all).to.include('--workers: "0" is not a whole number from 1 to 64');
    expect(embedded.all).to.include('--workers goes with --cluster kind');
  });

  it('follows KIND_EXPERIMENTAL_PROVIDER, though docker is there', async () => {
    const { exitCode, all } = await run(standInKind(), [], { KIND_EXPERIMENTAL_PROVIDER: 'nerdctl' });
    expect([exitCode, all.includes('nerdctl is not on the PATH')], all).to.deep.equal([2, true]);
  });

  it("deletes a dead run's cluster with the engine that made it", async () => {
    const kind = standInKind();
    const owner = { pid: 2 ** 30, host: hostname(), kindCluster: 'evictest-0badc0de', engine: 'podman' };
    const TMPDIR = folderWith({ 'evictest-0badc0de/owner.json': JSON.stringify(owner) });
    await evictest(['cleanup'], { env: { ...kind.env, TMPDIR } });
    expect(kind.calls()).to.include('kind delete podman');
  });

  it('refuses Kubernetes 1.37 on kind 0.31, before it pulls anything', async () => {
    const kind = standInKind({ version: '0.31.0' });
    const { exitCode, all } = await run(kind, ['--kubernetes', '1.37.0']);
    expect(all).to.include('kind 0.31.0 cannot create Kubernetes 1.37.0');
    expect([exitCode, kind.calls()]).to.deep.equal([2, ['kind version', '']]);
  });

  it('says how to install kind, in whichever words the shell misses it', async () => {
    const kind = standInKind();
    writeFileSync(join(kind.folder, 'kind'), '#!/bin/sh\necho "sh: line 3: kind: command not found" >&2; exit 127');
    expect((await run(kind, [])).all).to.include('kind is not on the PATH. Install it');
  });
});
