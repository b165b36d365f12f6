import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith } from '../support/cli.js';
import { fromGke } from './exports.js';
import { TAINT, WrittenLog } from './written-log.js';

const evicted = (at, pod = 'web') =>
  new WrittenLog().create(5, pod, `${TAINT} for 5s`).taint(10, TAINT).evict(at, pod).entries;
const explain = (logs, ...flags) =>
  evictest(['explain', folderWith({ log: logs.map((log) => fromGke(...log)).join('') }), ...flags]);
const verdictsIn = ({ results }) => Object.values(results).map(({ id, verdict }) => [id, verdict]);

describe('explain, on an export of several clusters', () => {
  it('gives each its own result, history and replay', async () => {
    const run = await explain([
      [evicted(15.01), 'prod'],
      [evicted(12), 'test', 'one'],
      [evicted(25), 'test', 'two'],
    ]);
    expect(verdictsIn(run), run.all).to.have.deep.members([
      ['incident-prod', 'pass'],
      ['incident-one.us-east1.test', 'fail'],
      ['incident-two.us-east1.test', 'fail'],
    ]);
    expect(run.exitCode).to.equal(1);
    const files = Object.values(run.results).flatMap(({ history, steps }) => [history, steps ?? []].flat());
    expect(new Set(files.map((file) => readFileSync(join(run.out, file), 'utf8'))).size).to.equal(5);
  });

  it('judges only those that have the pod of --pod', async () => {
    const logs = [
      [evicted(15.01), 'prod'],
      [evicted(12, 'db'), 'test'],
    ];
    const run = await explain(logs, '--pod', 'shop/web');
    expect([verdictsIn(run), run.exitCode], run.all).to.eql([[['incident-prod', 'pass']], 0]);
  });
});

describe('explain, on a log with an upgrade', () => {
  it('goes by the version that the controller had when it did wrong', async () => {
    const log = new WrittenLog()
      .create(5, 'web', `${TAINT} for 5s`, { grace: 0 })
      .taint(10, TAINT)
      .evict(15.01, 'web')
      .cancel(15.03, 'web')
      .create(17, 'web', `${TAINT} for 5s`, { grace: 0 });
    const verdictAfter = async (upgradedAt) => {
      const { entries } = Object.assign(new WrittenLog(), { entries: [] }).lease(upgradedAt).lease(60);
      const upgraded = entries.map((entry, index) => ({
        ...entry,
        auditID: `new-${index}`,
        userAgent: entry.userAgent.replace('1.32.3', '1.33.1'),
      }));
      const text = [...log.entries, ...upgraded].map((entry) => JSON.stringify(entry)).join('\n');
      const { results } = await evictest(['explain', folderWith({ text, dump: JSON.stringify(log.dump(60)) })]);
      return [results.incident.kubernetes, results.incident.verdict];
    };
    expect(await Promise.all([50, 16].map(verdictAfter))).to.eql([
      ['1.32.3', 'known'],
      ['1.33.1', 'fail'],
    ]);
  });
});
