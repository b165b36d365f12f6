import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { writeReplays } from '#lib/commands/explain/replay/write-replays.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { loadSteps } from '#lib/steps/load-steps.js';
import { parseDuration } from '#lib/support/duration.js';
import { TIMING } from '../steps/load.js';
import { folderWith } from '../support/cli.js';
import { history } from '../support/history.js';

const FOREIGN = { foreign: true };

/** The one step file of a history, which `evictest run` must accept with the flags that are printed. */
function replayOf(entries, knownIssue) {
  const timeline = Timeline.of(entries);
  const violations = judge(timeline).violations.map((violation) => ({ ...violation, knownIssue }));
  const commands = writeReplays(violations, timeline, folderWith()).map(({ command }) => command);
  expect(commands).to.have.length(1);
  const [, , path, ...flags] = commands[0].split(' ');
  const timeout = flags.includes('--timeout') ? flags[flags.indexOf('--timeout') + 1] : '5m';
  loadSteps(path, { ...TIMING, timeoutMs: parseDuration(timeout) });
  return { ...load(readFileSync(path, 'utf8')), flags: flags.join(' ') };
}

describe('the step file that replays an incident', () => {
  it("has the earlier pod of the name, and the fault that makes the incident's bug happen", () => {
    const entries = history({ kubernetes: '1.32.3' })
      .pod(0, 'u1', ['a:NoExecute for 1s', 'unrelated'], { name: 'web-0', ...FOREIGN })
      .taint(3_600_000, 'a=b:NoExecute', FOREIGN)
      .evicted(3_601_010, 'u1', { gone: true })
      .pod(3_603_000, 'u2', [], { name: 'web-0', ...FOREIGN })
      .end(3_700_000);
    const { steps, provokes, flags } = replayOf(entries, 'kubernetes/kubernetes#107543');
    expect(steps).to.eql([
      { run: 'web-0', tolerates: 'a:NoExecute for 1s', gracePeriodSeconds: 0 },
      { holdReply: 'DELETE', for: '400ms' },
      { wait: '500ms' },
      { taint: 'a=b:NoExecute' },
      { wait: 'released+500ms' },
      { wait: '2s' },
      { recreate: 'web-0', tolerates: [] },
      { expect: 'evicted' },
    ]);
    expect([provokes, flags]).to.eql(['kubernetes/kubernetes#107543', '--kubernetes 1.32.3']);
  });

  it("has a stand-in for a failed node's taint, its pauses, and a timeout that is long enough", () => {
    const unreachable = 'node.kubernetes.io/unreachable:NoExecute';
    const entries = history()
      .pod(0, 'web', [`${unreachable} for 300s`], FOREIGN)
      .taint(10_000, unreachable, FOREIGN)
      .taint(70_000, `${unreachable}-`, FOREIGN)
      .taint(86_400_000, unreachable, FOREIGN)
      .end(90_000_000);
    const { steps, provokes, flags } = replayOf(entries);
    expect(steps.slice(2)).to.eql([
      { taint: 'stand-in/unreachable:NoExecute' },
      { wait: '60s' },
      { untaint: 'stand-in/unreachable:NoExecute' },
      { wait: '305s' },
      { taint: 'stand-in/unreachable:NoExecute' },
      { expect: 'evicted' },
    ]);
    expect(steps[0].tolerates).to.equal('stand-in/unreachable:NoExecute for 300s');
    expect([provokes, flags]).to.eql([undefined, '--kubernetes 1.34.3 --timeout 13m']);
  });

  it('hides the untaint from the controller, where a pod was evicted from a clean node', () => {
    const entries = history()
      .taint(0, 'a:NoExecute', FOREIGN)
      .taint(5000, 'a:NoExecute-', FOREIGN)
      .pod(15_000, 'web', [], FOREIGN)
      .evicted(15_100, 'web', { disruption: 'DeletionByTaintManager' })
      .end(20_000);
    const { steps } = replayOf(entries, 'kubernetes/kubernetes#139992');
    expect(steps.map((step) => Object.keys(step)[0]).join(' ')).to.equal(
      'taint wait holdWatch untaint wait run expect',
    );
    expect(steps.at(-1).expect).to.equal('running');
  });
});
