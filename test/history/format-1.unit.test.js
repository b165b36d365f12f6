import { parseHistory } from '#lib/history/read-history.js';
import { undoPatch, undoRecordOf } from '#lib/kube/undo/undo-record.js';
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, ROOT } from '../support/cli.js';

// What users have stored. Never rewrite these files: a release that cannot read them breaks a promise.
const STORED = join(ROOT, 'test/fixtures/format-1');
const read = (name) => JSON.parse(readFileSync(join(STORED, name), 'utf8'));
const essence = ({ id, verdict, knownIssue, violations, evictions }) => ({
  id,
  verdict,
  knownIssue,
  kinds: violations.map(({ kind }) => kind),
  evictions,
});

describe('what a release of format 1 stored', () => {
  const { results } = read('run/results.json');

  it('has histories that get the verdicts stored with them', async () => {
    const { run } = await evictest(['judge', ...results.map(({ history }) => join(STORED, 'run', history))]);
    expect(run.results.map(essence)).to.deep.equal(results.map(essence));
    expect(results.map(({ verdict }) => verdict)).to.deep.equal(['pass', 'known']);
  });

  it('has callers and idle controllers that get their ids', () => {
    const start = JSON.parse(readFileSync(join(STORED, 'run', results[0].history), 'utf8').split('\n')[0]);
    const call = { type: 'call', at: 1, method: 'DELETE', resource: 'pods', name: 'p', byTaintController: false };
    const callers = [{ byTaintController: true }, { byDeviceController: true }, { operator: 'store' }, {}];
    const stored = [{ ...start, idleControllers: ['node', 'device'] }, ...callers.map((one) => ({ ...call, ...one }))];
    const [{ idleControllers }, ...calls] = parseHistory(stored.map((one) => JSON.stringify(one)).join('\n'), 'h');
    expect(idleControllers).to.eql(['node-taint-controller', 'device-taint-controller']);
    expect(calls.map(({ by }) => by)).to.eql([...idleControllers, 'operator/store', 'controller-manager']);
  });

  it('has results that merge, whole', async () => {
    const { run, exitCode } = await evictest(['report', join(STORED, 'run')]);
    expect([exitCode, run.results.map(essence)]).to.deep.equal([0, results.map(essence)]);
  });

  it('has an undo record that restores its node', () => {
    const node = read('node.json');
    expect(undoPatch(node, undoRecordOf(node))).to.deep.equal({
      metadata: { labels: { 'evictest/lease': null }, annotations: { 'evictest/undo': null } },
      spec: { taints: [{ key: 'key1', value: 'theirs', effect: 'NoSchedule' }], unschedulable: null },
    });
  });
});
