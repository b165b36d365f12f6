import { expect } from 'chai';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { until } from '../support/cli.js';
import { FIXTURES, readLines, startRecording } from './recorded-run.js';
import { startReplay } from './replay.js';

const EVICTED = ['Pending', 'Running', 'DeletionByTaintManager', 'deleting', 'gone'];

/** What does not depend on timing: the three watches are not in step, and stalls come from the machine. */
function untimed(path) {
  const entries = readLines(path).map((entry) => ({ ...entry, at: undefined, from: undefined }));
  return ['node', 'pod', 'event', 'doubt'].map((type) => entries.filter((entry) => entry.type === type));
}

/** For each UID, the stages that its pod was seen in. */
function stagesIn(run) {
  const pods = new Map();
  for (const { uid, gone, deleting, disruption, phase } of run.entries('pod')) {
    const stage = gone ? 'gone' : deleting ? 'deleting' : (disruption ?? phase);
    pods.set(uid, (pods.get(uid) ?? new Set()).add(stage));
  }
  return [...pods.values()].map((stages) => [...stages]);
}

describe('the recorder, on watch streams from a real control plane', function () {
  this.timeout(20_000);
  let replay, run;
  const taintsSeen = () => run.entries('node').map(({ taints }) => taints.map(({ key }) => key));
  const exchangesOf = (wanted) => replay.exchanges.filter(({ resource }) => resource === wanted);

  /** Every replay must give the history that the real run gave. */
  async function play(name, { namespace, before } = {}) {
    replay = await startReplay(name);
    if (before) replay.before = before;
    await Promise.all([startRecording(replay.kubeconfig, namespace).then((begun) => (run = begun)), replay.finished]);
    expect(untimed(run.path)).to.deep.equal(untimed(join(FIXTURES, `${name}.history.jsonl`)));
  }

  function expectWholeEviction() {
    expect(stagesIn(run)).to.deep.equal([EVICTED]);
    expect(taintsSeen()).to.deep.equal([[], ['a']]);
    expect([run.entries('doubt'), run.recording.unreliable.aborted]).to.deep.equal([[], false]);
  }

  afterEach(() => (run?.stop(), replay?.stop()));

  it('records an eviction, with tolerations only when they change, and no pod of another namespace', async () => {
    await play('plain');
    expectWholeEviction();
    expect(JSON.stringify(exchangesOf('pods'))).to.include('kube-public');
    expect(run.entries('pod').flatMap(({ tolerations }) => tolerations?.length ?? [])).to.deep.equal([2, 3]);
    expect(run.entries('event')[0]).to.include({ object: 'Pod/web', reason: 'TaintManagerEviction' });
  });

  it('resumes after a hang-up from the last version that it saw, and misses nothing', async () => {
    await play('hang-up');
    const [, first, second] = exchangesOf('pods');
    expect(second.url).to.include(`resourceVersion=${first.lines.at(-1).object.metadata.resourceVersion}&`);
    expectWholeEviction();
  });

  it('drops half a line, and gets the whole event on the next connection', async () => {
    await play('half-line');
    const [, first, second] = exchangesOf('pods');
    expect(JSON.stringify(second.lines[0])).to.include(first.halfLine).and.not.equal(first.halfLine);
    expectWholeEviction();
  });

  it('drops half a line too when the reply ends in an orderly way, as it can behind a load balancer', async () => {
    await play('half-line', { before: () => void (exchangesOf('pods')[1].cut = false) });
    expectWholeEviction();
  });

  it('resumes from a bookmark, and does not take it for a pod', async () => {
    await play('bookmark', { namespace: 'default' });
    const bookmarked = exchangesOf('pods').findIndex(({ lines }) => lines.at(-1)?.type === 'BOOKMARK');
    const [first, second] = exchangesOf('pods').slice(bookmarked);
    const { type, object } = first.lines.at(-1);
    expect([type, first.url === second.url]).to.deep.equal(['BOOKMARK', false]);
    expect(second.url).to.include(`resourceVersion=${object.metadata.resourceVersion}&`);
    expect([...new Set(run.shownToKubelet)]).to.deep.equal(['web']);
    expectWholeEviction();
  });

  it('keeps two pods of one name apart by their UIDs', async () => {
    await play('same-name');
    expect(stagesIn(run).map((stages) => stages.includes('DeletionByTaintManager'))).to.deep.equal([false, true]);
    expect([...run.recording.timeline.pods.values()].map(({ name }) => name)).to.deep.equal(['web', 'web']);
  });

  describe('when the server answers 410', () => {
    it('goes on if nothing changed in the gap', async () => {
      await play('gap-quiet');
      for (const resource of ['nodes', 'pods']) expect(JSON.stringify(exchangesOf(resource))).to.include('"code":410');
      expectWholeEviction();
      expect(run.recorder.outages).to.equal(1);
    });

    for (const [name, what, reason] of [
      ['gap-node-changed', 'a taint came and went', /node watch .* worker-1 changed/],
      ['gap-pod-changed', 'a pod changed', /pod watch/],
      ['gap-pod-deleted', 'a pod was deleted', /pod watch/],
      ['gap-pod-replaced', 'a pod was replaced by one of the same name', /pod watch/],
    ]) {
      it(`calls the history inconclusive if ${what} in the gap`, async () => {
        await play(name);
        expect(run.entries('doubt').map(({ cause }) => cause)).to.deep.equal(['gap']);
        expect(run.recording.unreliable.reason.message).to.match(reason);
      });
    }
  });

  describe('when something is held up', () => {
    const longestStall = (wanted) =>
      Math.max(...run.entries('stall').map(({ source, from, at }) => (source === wanted ? at - from : 0)));

    it('records a stall for as long as a watch was down', async () => {
      await play('hang-up', { before: ({ url }) => url === exchangesOf('pods')[2].url && setTimeout(300) });
      expect(longestStall('watch')).to.be.at.least(290);
    });

    it('records its own stall ahead of the entry that it delayed', async () => {
      await play('plain');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      run.recording.record({ type: 'settling' });
      const [stall, next] = readLines(run.path).slice(-2);
      expect([stall.source, next.type]).to.deep.equal(['harness', 'settling']);
      expect(stall.at - stall.from).to.be.at.least(250);
    });

    it('records a stall when the API server answers slowly', async () => {
      await play('plain');
      replay.before = () => setTimeout(500);
      await until(() => longestStall('api') >= 490, 10_000);
      expect(run.entries('doubt')).to.deep.equal([]);
    });

    it('calls the history inconclusive when the API server does not answer, and is live again when it does', async () => {
      await play('plain');
      replay.before = (request) => request.socket.destroy();
      await until(() => run.recording.unreliable.aborted, 10_000);
      expect(run.entries('doubt').map(({ cause }) => cause)).to.deep.equal(['outage']);
      expect([run.recorder.isLive, run.recorder.outages]).to.deep.equal([false, 1]);
      replay.before = () => undefined;
      await until(() => run.recorder.isLive, 10_000);
    });
  });
});
