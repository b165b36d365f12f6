import { expect } from 'chai';
import { evictest, folderWith, start, until } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { BESIDE, labelled, list, NAMESPACES, on, web } from './namespace-cases.js';

const CASES = ['budget-elsewhere', 'a-budget-each', 'shuns-by-name', 'shuns-by-label'];

describe('the namespaces of manifests on an existing cluster', () => {
  let cluster, flags;
  before(async () => {
    cluster = await sharedControlPlane();
    flags = ['--kubeconfig', cluster.kubeconfig];
  });
  const living = async () => {
    const { items } = await cluster.api.list('/api/v1/namespaces');
    return items.map(({ metadata }) => metadata).filter(({ deletionTimestamp }) => !deletionTimestamp);
  };
  const namesOf = (namespaces) => namespaces.map(({ name }) => name);

  it('give the same verdicts, and are undone', async () => {
    const files = Object.fromEntries(CASES.map((id) => [`${id}.yaml`, NAMESPACES[id][0]]));
    const [before, cwd] = [await living(), folderWith({ ...BESIDE, ...files })];
    const { results, all } = await evictest(['run', ...Object.keys(files), ...flags, '--simulated-nodes'], { cwd });
    expect(
      CASES.map((id) => results[id].verdict),
      all,
    ).to.eql(CASES.map((id) => NAMESPACES[id][1]));
    expect(results['a-budget-each'].workloads.map(({ namespace }) => namespace)).to.have.members(['shop', 'blog']);
    expect(await living()).to.eql(before);
  });

  it("are the run's, with none of the user's labels, so that cleanup removes them after a kill", async () => {
    const steps = on(1, list(labelled('kube-system', { team: 'a' }), web('kube-system')), 'wait: 2m');
    const before = await living();
    const running = start(['run', 'a.yaml', ...flags, '--simulated-nodes'], { cwd: folderWith({ 'a.yaml': steps }) });
    const { namespace } = await until(() => running.history('a').find(({ type }) => type === 'pod'));
    const { labels } = (await living()).find(({ name }) => name === namespace);
    running.child.kill('SIGKILL');
    await running.done;
    const { exitCode, all } = await evictest(['cleanup', ...flags]);

    expect(namespace).to.match(/^evictest-\w+-\d+-kube-system$/);
    expect(labels).not.to.have.property('team');
    expect(exitCode, all).to.equal(0);
    expect(namesOf(await living())).to.eql(namesOf(before));
  });
});
