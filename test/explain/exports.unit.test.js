import { expect } from 'chai';
import { CSV_EXPORTS, EXPORTS, fromGke, fromPortal, insightsAnswer } from './exports.js';
import { INCIDENT, jsonLines, read, recordsOf, SECRET, START } from './input-files.js';
import { lostEviction, TAINT, WrittenLog } from './written-log.js';

const evicted = (at) => new WrittenLog().create(5, 'web', `${TAINT} for 5s`).taint(10, TAINT).evict(at, 'web');
const countsIn = ({ clusters }) => clusters.map(({ cluster, requests }) => [cluster, requests.length]);

describe("reading a cloud's export", () => {
  for (const [form, write] of Object.entries({ ...EXPORTS, ...CSV_EXPORTS })) {
    it(`reads ${form} as the plain log`, async () => {
      const [plain, exported] = [await read({ log: jsonLines(INCIDENT) }), await read({ log: write(INCIDENT, 'a') })];
      expect(recordsOf(exported)).to.eql(recordsOf(plain));
      const facts = ({ sources, versions }) => [
        sources.map(({ entries, covers }) => [entries, covers]),
        versions[0].kubernetes,
      ];
      expect(facts(exported)).to.eql(facts(plain));
      expect(exported.sources[0].server).to.be.oneOf(['api-0', 'kube-apiserver-audit-a1']);
      expect(JSON.stringify(exported)).not.to.include(SECRET);
    });
  }

  for (const [cause, change, words] of [
    ['reached its limit', { statistics: { recordsMatched: 20_000 } }, /matched more entries than it returned/],
    ['was still running', { status: 'Running' }, /did not finish/],
  ]) {
    it(`says so if a query of Logs Insights ${cause}`, async () => {
      const { problems, sources } = await read({
        log: JSON.stringify({ ...insightsAnswer(INCIDENT, 'a'), ...change }),
      });
      expect(problems.join()).to.match(words);
      expect(sources[0].incomplete).to.equal(true);
    });
  }

  it("reads the table AKSAudit from the portal's CSV, unless its dates are ambiguous", async () => {
    const { entries } = evicted(15.01);
    const plain = recordsOf(await read({ log: jsonLines(entries) }));
    expect(recordsOf(await read({ log: fromPortal(entries, 'a') }))).to.eql(plain);
    const refusal = await read({ log: fromPortal(entries, 'a', 'b', 'en-GB') }).catch(({ message }) => message);
    expect(refusal).to.include('times in a local format');
  });

  it('takes a cut row of CSV for damage', async () => {
    const { problems, sources } = await read({ log: CSV_EXPORTS["Logs Insights' CSV"](INCIDENT, 'a').slice(0, -200) });
    expect([sources[0].entries, problems.length]).to.eql([INCIDENT.length - 1, 1]);
  });

  it('takes an entry that Azure has cut short for damage', async () => {
    const rows = JSON.parse(EXPORTS['the table AzureDiagnostics'](INCIDENT, 'a'));
    rows[2].log_s = rows[2].log_s.slice(0, 600);
    const { problems, sources } = await read({ log: JSON.stringify(rows) });
    expect(problems.join()).to.include('cut short');
    expect(sources[0].losses).to.eql([{ from: START + 510.25, to: START + 2010.25 }]);
  });

  it("reads the controller manager's log from the table AKSControlPlane", async () => {
    const Message = 'I0301 12:00:03.500000       1 taint_eviction.go:12] "Deleting pod" pod="shop/web-0"\n';
    const row = { Message, PodName: 'manager-0', TimeGenerated: '2026-03-01T12:00:03.5Z' };
    const { controllerLines } = await read({ log: JSON.stringify([row]) });
    expect(controllerLines[0]).to.include({ at: START + 3500, what: 'deleting', pod: 'shop/web-0' });
  });
});

describe('reading the files of several clusters', () => {
  const { entries } = evicted(15.01);

  for (const [form, write] of Object.entries({ ...EXPORTS, GKE: fromGke })) {
    it(`keeps them apart in ${form}, also those of one name`, async () => {
      const parts = [write(entries, 'prod', '1'), write(entries, 'prod', '2'), write(entries.slice(0, 1), 'test', '1')];
      const { clusters } = await read({ log: Buffer.concat(parts.map((part) => Buffer.from(part))) });
      const pods = clusters.map(({ cluster, requests }) => [
        cluster.split('/').at(-1),
        requests.filter(({ pod }) => pod).length,
      ]);
      expect(pods).to.have.deep.members([
        ['prod', 4],
        ['prod', 4],
        ['test', 0],
      ]);
    });
  }

  it('takes a name with no account for the same cluster', async () => {
    const write = EXPORTS['a subscription, with its records joined'];
    const found = await read({ a: write(entries, 'prod', '111'), b: write(entries, 'prod', '') });
    expect(countsIn(found)).to.eql([['111/prod', entries.length]]);
  });

  it('gives a dump to the cluster whose objects it has, and to none that it may not be of', async () => {
    const [prod, test] = [lostEviction(), new WrittenLog().lease(1).create(5, 'web')];
    const stranger = new WrittenLog().oldNode('far').lease(1).lease(2).create(5, 'db', [], { node: 'far' }).dump(9);
    const files = {
      log: fromGke(prod.entries, 'prod') + fromGke(test.entries, 'test'),
      prod: JSON.stringify(prod.dump(60)[0].items.slice(1)),
      stranger: JSON.stringify(stranger[0].items.slice(1)),
    };
    const { clusters } = await read(files);
    expect(clusters.map(({ cluster, pods }) => [cluster, pods.map(({ state }) => state.pod)])).to.eql([
      ['acme/us-east1/prod', ['web']],
      ['acme/us-east1/test', []],
      [undefined, ['db']],
    ]);
  });
});
