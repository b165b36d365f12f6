import { expect } from 'chai';
import { join } from 'node:path';
import { HistoryFile } from '#lib/history/history-file.js';
import { Recording } from '#lib/kube/recorder/recording.js';
import { ScenarioRuntime } from '#lib/script/runtime/runtime.js';
import { TimeScale } from '#lib/install/time-scale.js';
import { folderWith } from '../support/cli.js';
import { history } from '../support/history.js';

/** A step has 6 s, and what it waits for comes at a time, after these entries. The lag budget is 2 s. */
async function outcomeAt(at, ...entries) {
  const recording = new Recording(history().entries()[0], new HistoryFile(join(folderWith(), 'a.jsonl')));
  const runtime = new ScenarioRuntime({ recording, timeScale: new TimeScale() }, new AbortController().signal);
  recording.now = () => 0;
  const deadline = runtime.allowAsWritten('6s');
  for (const entry of entries) recording.record(entry, entry.at);
  recording.now = () => at;
  return runtime
    .until(() => true, deadline)
    .catch(({ name }) => name)
    .finally(() => recording.close());
}

describe('the time that a step was given', () => {
  const stall = { type: 'stall', at: 5000, from: 1000, source: 'api' };
  const fault = (at, state) => ({ type: 'fault', at, id: 1, fault: 'fail', state, target: '', aim: {} });

  it('is met in time after a stall', async () => expect(await outcomeAt(5900, stall)).to.equal(true));

  it('is not met only because a stall put it off', async () =>
    expect(await outcomeAt(9800, stall)).to.equal('Doubted'));

  it('is put off by a fault', async () =>
    expect(await outcomeAt(9800, fault(1000, 'fired'), fault(5000, 'ended'))).to.equal(true));
});
