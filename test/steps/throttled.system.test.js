import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { DEPLOYMENT, stepFile } from './load.js';

const FILES = {
  'deployment.yaml': DEPLOYMENT.replace('spec:\n', 'spec:\n  replicas: 30\n'),
  'many.yaml': stepFile('create: deployment.yaml', 'taint: untolerated:NoExecute'),
  // It is the longer, so it starts first, and its deadlines would fall within the backlog.
  'neighbour.yaml': stepFile(
    ...[2, 4, 6].map((seconds) => `{ run: p${seconds}, tolerates: "a:NoExecute for ${seconds}s" }`),
    'taint: a:NoExecute',
  ),
};

describe('a step file with thirty replicas, on a controller with the default rate limit', () => {
  let [cluster, outcome] = [];
  before(async () => {
    cluster = await startCluster({ throttled: true });
    const flags = ['--cluster', 'existing', '--kubeconfig', cluster.kubeconfig, '--simulated-nodes'];
    outcome = await evictest(['run', 'many.yaml', 'neighbour.yaml', ...flags], { cwd: folderWith(FILES) });
  });
  after(() => cluster.stop());

  it('passes, although its last pods wait longer than the lag budget', () => {
    const { verdict, evictions } = outcome.results.many;
    expect(verdict, outcome.all).to.equal('pass');
    expect(evictions).to.have.length(30);
    expect(Math.max(...evictions.map(({ lagMs }) => lagMs))).to.be.above(2000);
  });

  it('does not make another scenario late', () => {
    const { verdict, evictions, attempts } = outcome.results.neighbour;
    expect(verdict, outcome.all).to.equal('pass');
    expect(attempts, 'attempts that were inconclusive').to.eql([]);
    expect(evictions).to.have.length(3);
  });
});
