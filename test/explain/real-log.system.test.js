import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { evictest, folderWith, processesWith, ROOT, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { POLICY, recordAudited } from './audited.js';
import { compare, describeComparison, folderOfLogs, logsIn, recordedIn } from './compare.js';
import { WEAKENINGS, withoutBodies } from './weakened.js';
import { SECRET, TAINT } from './written-log.js';

const LOST = join(ROOT, 'examples/lost-eviction.yaml');
/**
 * The log must prove that the lost pod was still there. The run's own cleanup may not, because a throwaway control plane is
 * stopped without waiting for it. So a step deletes the pod.
 */
const LOST_THEN_DELETED = readFileSync(LOST, 'utf8').replace('- expect: evicted', '- wait: 10s\n  - delete: web-0');
/** The first report in docs/bug-report.md, with shorter times. */
const RETAINT = `steps:
  - create:
      apiVersion: v1
      kind: Pod
      metadata: { name: retainted }
      spec:
        tolerations: [{ key: key1, value: value1, effect: NoExecute, tolerationSeconds: 4 }]
        containers: [{ name: web, image: web, args: [${SECRET}], env: [{ name: PASSWORD, value: ${SECRET} }] }]
  - taint: ${TAINT}
  - wait: 1s
  - taint: key1:NoExecute-
  - wait: 1s
  - taint: ${TAINT}
`;

describe("explain, on a real API server's audit log", () => {
  const steps = folderWith({ 'retaint.yaml': RETAINT, 'lost-eviction.yaml': LOST_THEN_DELETED });
  const retaint = join(steps, 'retaint.yaml');
  let recorded, log;

  before(async () => {
    const folder = folderWith();
    await recordAudited(['run', steps, 'failed-delete', 'stale-node-watch', 'untolerated'], '1.32.3', folder);
    [recorded, [log]] = [recordedIn(folder), logsIn(folder)];
  });

  it("gives the recorder's verdict and bug for each result", async () => {
    const compared = await compare(recorded, log);
    expect(compared.map(({ result }) => result.verdict)).to.include.members(['pass', 'known']);
    expect(compared.filter(({ outcome }) => outcome !== 'same').map(describeComparison)).to.deep.equal([]);
  });

  it('may weaken a verdict on less of the log, and never flips one', async () => {
    for (const [how, weaken] of Object.entries(WEAKENINGS)) {
      const flipped = (await compare(recorded, log, weaken(log))).filter(({ outcome }) => outcome === 'flipped');
      expect(flipped.map(describeComparison), how).to.deep.equal([]);
    }
  });

  it('tells a punctual eviction from a lost one with no bodies, given their steps', async () => {
    const folder = folderOfLogs({ 'audit.log': withoutBodies(log) });
    const podOf = (id, name) =>
      `${recorded.find((result) => result.id === id && result.replay.includes('.yaml')).namespace}/${name}`;
    const [punctual, lost] = await Promise.all([
      evictest(['explain', folder, '--steps', retaint]),
      evictest(['explain', folder, '--steps', LOST, '--pod', podOf('lost-eviction', 'web-0')]),
    ]);
    expect([punctual.exitCode, lost.exitCode], punctual.all + lost.all).to.deep.equal([0, 1]);
    expect(punctual.stdout).to.include('pass, given these steps: evicted on time');
    expect(lost.stdout).to.match(/known, given these steps: .*#107543/);
  });

  it('writes a history that `judge` reads to the same result, and nothing of a body', async () => {
    expect(JSON.stringify(log)).to.include(SECRET);
    const { out, all, results, exitCode } = await evictest(['explain', folderOfLogs({ 'audit.log': log })]);
    const again = await evictest(['judge', join(out, results.incident.history)]);
    expect([exitCode, again.exitCode], all).to.deep.equal([1, 1]);
    for (const field of ['verdict', 'violations', 'evictions', 'deletions', 'checks', 'remarks'])
      expect(again.results.incident[field], field).to.deep.equal(results.incident[field]);

    const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const texts = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
    expect([all, ...texts].filter((text) => text.includes(SECRET))).to.deep.equal([]);
    expect(files.filter(({ name }) => name.endsWith('.yaml'))).to.have.length(results.incident.violations.length);
    expect(readFileSync(join(out, 'index.html'), 'utf8')).to.match(/>\d\d:\d\d:\d\d<\/text>/);
  });
});

describe('explain, on the log of an API server that was frozen while a pod fell due', () => {
  const folder = folderWith({ policy: JSON.stringify(POLICY) });
  const log = join(folder, 'audit.log');
  let cluster;
  before(async () => {
    const apiServerFlags = [`--audit-policy-file=${folder}/policy`, `--audit-log-path=${log}`];
    cluster = await startCluster({ nodes: 1, apiServerFlags });
  });
  after(() => cluster.stop());

  it('does not blame the controller', async () => {
    const taint = { key: 'chaos', effect: 'NoExecute' };
    await cluster.addPod('web', { nodeName: 'worker-1', tolerations: [{ ...taint, tolerationSeconds: 4 }] });
    await cluster.addPod('witness', { nodeName: 'worker-1' });
    const { pid } = (await processesWith(log)).find(({ command }) => /^\S*kube-apiserver /.test(command));
    // A silence counts as a stall only after regular requests for half its length. These come twice a second.
    await until(() => readFileSync(log, 'utf8').split('"requestURI":"/api/v1/nodes/evictest-probe').length > 16);
    await cluster.api.patch('/api/v1/nodes/worker-1', { spec: { taints: [taint] } });
    // Once the witness is gone, the controller has seen the taint. The freeze lasts until 4 s after the deadline.
    await until(async () => (await cluster.api.list('/api/v1/pods')).items.length === 1);
    process.kill(pid, 'SIGSTOP');
    await setTimeout(8000);
    process.kill(pid, 'SIGCONT');
    await until(async () => (await cluster.api.list('/api/v1/pods')).items.length === 0);
    await until(() => /evictest-probe/.test(readFileSync(log, 'utf8').split('"verb":"delete"').at(-1)));

    const { results, all } = await evictest(['explain', log]);
    expect(results.incident.verdict, all).to.equal('inconclusive');
    expect(results.incident.reason).to.match(/^a stall of the API server.*after its deadline/);
  });
});
