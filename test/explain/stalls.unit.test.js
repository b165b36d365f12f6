import { expect } from 'chai';
import { expectOpen, explained } from './explained.js';
import { gkeEntry } from './exports.js';
import { CONTROLLER, TAINT, WrittenLog } from './written-log.js';

const STALL = /^a stall of the API server/;
const LEASE = 'namespaces/kube-system/configmaps/leader';
const LATENCY = 'apiserver.latency.k8s.io';

/** The pod is due at 30 s. */
const due = () => new WrittenLog().create(5, 'web', `${TAINT} for 20s`).taint(10, TAINT);

/** Its last request is answered so many seconds after it came. */
function lasting(log, seconds, annotations) {
  const entry = log.entries.at(-1);
  const stageTimestamp = new Date(Date.parse(entry.requestReceivedTimestamp) + seconds * 1000).toISOString();
  Object.assign(entry, { stageTimestamp, annotations });
  return log;
}

function polled(log, everySeconds, until, since = 0) {
  for (let at = until; at > since; at -= everySeconds) log.request(at, 'bob', 'get', LEASE);
  return log;
}

async function expectLate(log) {
  expect(await explained(log)).to.deep.include({ verdict: 'fail', kinds: ['late'] });
}

describe('explain, where the API server stalled', () => {
  const STALLS = {
    "another client's slow write": () => lasting(due().request(29.9, 'bob', 'update', LEASE), 4.1),
    'a log that fell silent': () => polled(due(), 0.5, 29.9).request(34, 'bob', 'get', LEASE),
    'a log that fell silent soon after its flow began': () =>
      polled(due(), 0.5, 29.9, 26).request(34, 'bob', 'get', LEASE),
    'a watch of the controller that was refused': () =>
      due()
        .request(9, 'system:kube-controller-manager', 'watch', 'nodes', { code: 429, query: '?resourceVersion=7' })
        .lease(14),
  };
  for (const [sign, stalled] of Object.entries(STALLS)) {
    it(`allows for ${sign}, for its length and no more`, async () => {
      expectOpen(await explained(stalled().evict(34, 'web')), STALL);
      await expectLate(stalled().evict(37.5, 'web'));
    });
  }

  it("allows for the controller's own request that was refused with 429, until it was sent again", async () => {
    const refused = () => due().request(30.01, CONTROLLER, 'get', 'namespaces/shop/pods/web', { code: 429 });
    expectOpen(await explained(refused().evict(34, 'web')), STALL);
    await expectLate(refused().evict(90, 'web'));
  });

  it("takes a request's length on GKE from its annotation", async () => {
    const { entries } = STALLS["another client's slow write"]().evict(34, 'web');
    const onGke = () => ({ log: entries.map((entry) => gkeEntry(entry, 'prod')) });
    const slow = entries.find(({ verb }) => verb === 'update');
    slow.annotations = { [`${LATENCY}/total`]: '-2562047h47m16.8s' };
    await expectLate(onGke());
    slow.annotations = { [`${LATENCY}/total`]: '4.1s' };
    expectOpen(await explained(onGke()), STALL);
  });

  const NO_STALLS = {
    'a long list': () => lasting(due().request(29.9, 'bob', 'list', 'pods'), 4.1),
    'a long watch': () => lasting(due().lease(29.9), 4.1),
    "a container's log": () => lasting(due().request(29.9, 'bob', 'get', 'namespaces/shop/pods/web/log'), 4.1),
    "another client's slow webhook": () =>
      lasting(due().request(29.9, 'bob', 'update', LEASE), 4.1, { [`${LATENCY}/mutating-webhook`]: '4.05s' }),
    'a stall that was over before the pod was due': () => lasting(due().request(20, 'bob', 'update', LEASE), 5),
    'a log that is often silent': () => polled(due(), 3, 29.9).request(34, 'bob', 'get', LEASE),
    'a client that stopped asking': () => polled(due(), 0.5, 29.9),
  };
  for (const [what, log] of Object.entries(NO_STALLS)) {
    it(`does not allow for ${what}`, () => expectLate(log().evict(34, 'web')));
  }

  it('takes no pass away, and excuses no early eviction', async () => {
    const stalled = () => lasting(due().request(24, 'bob', 'update', LEASE), 5.5);
    expect((await explained(stalled().evict(30.01, 'web'))).verdict).to.equal('pass');
    expect((await explained(stalled().evict(28, 'web'))).kinds).to.eql(['early']);
  });
});
