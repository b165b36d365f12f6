import { onBacklog } from '#lib/cluster/operators/backlog.js';
import { Blockage } from '#lib/cluster/operators/blockage.js';
import { lastWordsOf } from '#lib/cluster/last-words.js';
import { StartUp } from '#lib/cluster/operators/start-up.js';
import { parseRequest } from '#lib/cluster/relay/request.js';
import { expect } from 'chai';
import { setTimeout } from 'node:timers/promises';

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/default/leases/store';
const [NODES, PODS, STORES] = ['/api/v1/nodes', '/api/v1/pods', '/apis/example.com/v1/stores'];
const watching = (...paths) => paths.map((path) => `GET ${path}?watch=true`);

describe('an operator that is starting', () => {
  function after(requests, { hasTimers = true, earlier } = {}) {
    const startUp = new StartUp(hasTimers, earlier);
    for (const [method, url, status = 200] of requests.map((request) => request.split(' ')))
      startUp.saw(parseRequest({ method, url }), Number(status));
    return startUp;
  }
  /** The waits for one that has not shown that it is at work are 10 s or more. */
  const isAtWork = (startUp) =>
    startUp.untilAtWork(AbortSignal.timeout(1500)).then(
      () => true,
      () => false,
    );

  it('is at work once it follows the nodes, or anything if it has no timer', async () => {
    const cases = [
      [true, after(watching(NODES, PODS))],
      [true, after([`GET ${NODES}`, `GET ${NODES}`])],
      [true, after(watching(STORES), { hasTimers: false })],
      [false, after(watching(STORES, PODS))],
      [false, after(['GET /version', 'GET /apis', `GET ${NODES}`])],
      [false, after([`GET ${NODES}?watch=true 403`])],
      [false, after([...watching(NODES, PODS), `GET ${LEASE}`])],
    ];
    expect(await Promise.all(cases.map(([, startUp]) => isAtWork(startUp)))).to.deep.equal(cases.map(([is]) => is));
  });

  it('is at work after a restart once it watches and leads as it did before', async () => {
    const routine = [...watching(NODES, PODS, STORES), `PUT ${LEASE}`];
    const earlier = after(routine);
    await isAtWork(earlier);
    const restarts = [routine, routine.slice(0, -1), routine.toSpliced(2, 1)];
    expect(await Promise.all(restarts.map((requests) => isAtWork(after(requests, { earlier }))))).to.deep.equal([
      true,
      false,
      false,
    ]);
  });
});

describe('an operator whose calls are held', () => {
  /** Each name is a DELETE that is held. `free` come last, and are not. */
  async function seemsStuck(held, free = []) {
    let [intercept, release, isStuck] = [undefined, undefined, false];
    const blockage = new Blockage({ intercept: (interceptor) => (intercept = interceptor) });
    const released = new Promise((resolve) => (release = resolve));
    blockage.listeners.add(() => (isStuck = true));
    for (const name of [...held, ...free]) {
      const call = { method: 'DELETE', resource: 'pods', name };
      intercept(call);
      if (held.includes(name)) blockage.begin({ released }, 'held', call);
    }
    await setTimeout(450).then(release);
    return isStuck;
  }

  it('may be stuck, unless it has gone on with other pods while as many were held', async () => {
    const outcomes = [
      seemsStuck(['a']),
      seemsStuck(['a', 'b']),
      seemsStuck(['a'], ['b']),
      seemsStuck(['a', 'b'], ['c']),
    ];
    expect(await Promise.all(outcomes)).to.deep.equal([true, true, false, false]);
  });
});

describe('an operator that deletes one pod after another', () => {
  /** Each round is the pods that it deletes at the same time, which takes 100 ms. */
  async function hasBacklog(rounds, pauseMs = 0) {
    let [intercept, isTold] = [undefined, false];
    onBacklog({ intercept: (interceptor) => (intercept = interceptor) }, () => (isTold = true));
    for (const round of rounds) {
      const calls = round
        .split(' ')
        .map(([namespace, name]) => ({ method: 'DELETE', resource: 'pods', namespace, name }));
      const treatments = calls.map(intercept);
      await setTimeout(100);
      for (const treatment of treatments) treatment?.onClose();
      if (pauseMs) await setTimeout(pauseMs);
    }
    return isTold;
  }

  it("has a backlog only if they are several scenarios', and it has no pause and no worker to spare", async () => {
    const serial = ['a1', 'b1', 'c1', 'd1', 'e1', 'f1'];
    const cases = [
      [true, hasBacklog(serial)],
      [true, hasBacklog(serial.map((pod) => `${pod} ${pod[0]}2`))],
      [false, hasBacklog(serial.slice(0, 3), 300)],
      [false, hasBacklog(['a1', 'a2', 'a3', 'a4', 'a5', 'a6'])],
      [false, hasBacklog(['x1 x2', ...serial])],
    ];
    expect(await Promise.all(cases.map(([, told]) => told))).to.eql(cases.map(([has]) => has));
  });
});

describe("a dead operator's last words", () => {
  it('reach back over a long stack to its cause', () => {
    const stack = Array.from({ length: 80 }, (_, index) => `frame ${index}`);
    for (const cause of ['panic: nil map', 'TypeError: x is not a function'])
      expect(lastWordsOf(['starting', cause, ...stack].join('\n'), { most: 12, tail: 4 }))
        .to.match(new RegExp(`^  ${cause}\\n[^]*frame 79$`))
        .and.have.length.below(300);
  });
});
