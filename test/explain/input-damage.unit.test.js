import { expect } from 'chai';
import fc from 'fast-check';
import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { dump } from 'js-yaml';
import { JsonSplitter } from '#lib/commands/explain/input/json-splitter.js';
import { readEvidence } from '#lib/commands/explain/input/read-evidence.js';
import { folderWith } from '../support/cli.js';
import { entryAt, INCIDENT, jsonLines, listOf, POD_PATH, podNamed, read, START, tarOf } from './input-files.js';

const LOG = jsonLines(INCIDENT);
const MIB = 1024 * 1024;
const refusalOf = (reading) =>
  reading.then(
    () => expect.fail('It was read.'),
    (error) => (error.name === 'InputError' ? error.message : Promise.reject(error)),
  );
const timesOf = ({ requests }) => requests.map(({ at }) => at);
const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 16, numRuns: 60 });

describe('damaged evidence', () => {
  it('never loses a write without a message, wherever a line is cut', async () => {
    const whole = await read({ log: LOG });
    const lines = LOG.split('\n').slice(0, -1);
    const cuts = fc.record({ line: fc.nat(lines.length - 1), at: fc.nat(), end: fc.constantFrom('', '\n') });
    await check(cuts, fc.constantFrom('', 'master-0 '), async ({ line, at, end }, prefix) => {
      const cut = (text) => text.slice(0, 1 + (at % (text.length - 1))) + end;
      const evidence = await read({
        log: lines.map((text, index) => prefix + (index === line ? cut(text) : `${text}\n`)).join(''),
      });
      const lostAt = Date.parse(INCIDENT[line].requestReceivedTimestamp) + 0.25;
      expect(timesOf(evidence)).to.eql(timesOf(whole).filter((time) => time !== lostAt));
      expect(evidence.problems).to.have.length(1);
      expect(evidence.problems[0]).to.include(`log:${line + 1}: an entry is cut short or damaged here`);
      const [{ losses, incomplete }] = evidence.sources;
      expect([incomplete, losses.some(({ from, to }) => from <= lostAt && lostAt <= to)]).to.eql([true, true]);
    });
  });

  it('reads all that comes before the place where an archive is cut', async () => {
    const entries = Array.from({ length: 400 }, (_, index) => entryAt(index, 'delete', POD_PATH));
    const tar = await tarOf({
      first: LOG,
      second: jsonLines(entries.map((entry) => ({ ...entry, auditID: `x${entry.auditID}` }))),
    });
    const stored = gzipSync(tar, { level: 0 });
    const start = tar.indexOf('"auditID":"x');
    await check(fc.integer({ min: start + 2000, max: tar.length - 1100 }), fc.boolean(), async (size, isGzip) => {
      const { requests, problems, sources } = await read({ archive: (isGzip ? stored : tar).subarray(0, size) });
      const lines = tar.toString('latin1', start, size).split('\n').length - 1;
      expect(requests.length - 5).to.be.within(lines - 1, lines + 1);
      expect(problems).to.have.length(1);
      expect(problems[0]).to.include('archive: this archive is cut short or damaged');
      expect(sources.map(({ incomplete }) => incomplete)).to.eql([true, true]);
    });
  });

  it('goes on after a damaged archive within another', async () => {
    const outer = await tarOf({ 'a.gz': gzipSync(LOG).subarray(0, 40), 'b.zip': 'PK\x03\x04', c: LOG });
    const { requests, problems } = await read({ outer });
    expect(requests).to.have.length(5);
    expect(problems.join('\n')).to.match(/outer\/a\.gz: this archive is cut.*\n.*outer\/b\.zip: .* Unpack it first\.$/);
  });

  it('reads the text around NUL bytes, and says where they are', async () => {
    const { requests, problems, sources } = await read({ log: '\0'.repeat(MIB) + LOG });
    expect(requests).to.have.length(5);
    expect(problems[0]).to.include('log:1: there are NUL bytes here');
    expect(sources[0].losses).to.eql([{ from: -Infinity, to: START + 10.25 }]);
  });

  it('never takes a pod that was cut for one with no tolerations', async () => {
    const list = listOf([podNamed('web-0'), podNamed('web-1')]);
    await check(
      fc.constantFrom(dump(list, { noArrayIndent: true }), JSON.stringify(list, null, 2)),
      fc.nat(),
      async (text, at) => {
        const [from, to] = [text.lastIndexOf('nodeName'), text.lastIndexOf('phase')];
        const { pods, problems } = await read({ pods: text.slice(0, from + (at % (to - from))) });
        expect(pods.map(({ state }) => state.pod)).to.eql(['web-0']);
        expect(problems[0]).to.include('is cut short');
      },
    );
  });

  it('leaves out an object that a history could not hold', async () => {
    const odd = podNamed('web-1');
    odd.spec.tolerations[0].tolerationSeconds = 'soon';
    const { pods, problems } = await read({ pods: jsonLines([podNamed('web-0'), odd]) });
    expect(pods).to.have.length(1);
    expect(problems[0]).to.include('pods:2: an entry here lacks a field or has one of the wrong type');
  });

  it('says that an export has more pages', async () => {
    const events = INCIDENT.map((entry) => ({ timestamp: START, message: JSON.stringify(entry) }));
    const { problems, sources } = await read({ log: JSON.stringify({ events, nextToken: 'abc' }) });
    expect(problems[0]).to.include('more entries remain');
    expect(sources[0].losses).to.eql([{ from: START + 30_010.25, to: Infinity }]);
  });

  it('splits a list into the same records however its text arrives', () => {
    const property = fc.property(
      fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }))),
      fc.integer({ min: 1, max: 9 }),
      (items, size) => {
        const [text, records] = [JSON.stringify({ kind: '"items":[', items, more: [1] }), []];
        const splitter = new JsonSplitter({ record: (record) => records.push(record), damaged: expect.fail });
        for (let at = 0; at < text.length; at += size) splitter.feed(text.slice(at, at + size));
        expect(records).to.eql(
          [...items, { kind: '"items":[', items: [], more: [1] }].map((item) => JSON.stringify(item)),
        );
      },
    );
    fc.assert(property, { seed: 16, numRuns: 60 });
  });
});

describe('evidence that is refused', () => {
  const old = {
    ...INCIDENT[0],
    requestReceivedTimestamp: undefined,
    stageTimestamp: undefined,
    timestamp: '2017-09-11T19:55:05Z',
  };
  const aliases = Array.from({ length: 30 }, (_, n) => `  a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');
  const CASES = {
    'an empty folder': [{}, /^Nothing in .* can be used\. Give the API server's audit log/],
    'a manifest, a picture and an empty file': [
      {
        manifest: dump({ ...podNamed('web-0'), metadata: { name: 'web-0' } }),
        picture: Buffer.alloc(99, 2),
        empty: '',
      },
      /^Nothing in/,
    ],
    'the format of 2017': [{ log: jsonLines([old]) }, /log:1: this is the audit format of 2017/],
    'the text format before it': [{ log: '2017-03-21T03:57:09Z AUDIT: id="c9" method="GET"\n' }, /format of 2017/],
    CSV: [{ log: `time,message\n1,"${LOG.split('\n')[0].replaceAll('"', '""')}"\n` }, /Export them as JSON/],
    'JSON that is nested too deeply': [{ pods: `{"nodeName":${'['.repeat(5000)}` }, /limit of 100 levels/],
    'YAML whose aliases explode': [{ pods: `spec:\n  containers: &a0 [x]\n${aliases}` }, /pods:\d+: an entry/],
    'nine layers of archives': [
      {
        deep: Array(9)
          .fill()
          .reduce((inner) => gzipSync(inner), LOG),
      },
      /limit of 8 layers/,
    ],
    'an archive that unpacks to a thousand times its size': [
      { bomb: Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(MIB)))) },
      /bomb: it unpacks to more than the limit of 500 times its size/,
    ],
  };
  for (const [what, [files, message]] of Object.entries(CASES)) {
    it(`says why it cannot use ${what}`, async () => {
      expect(await refusalOf(read(files))).to.match(message);
    });
  }

  it('refuses a wrong path and a file past the limit', async () => {
    const folder = folderWith({ log: LOG, huge: '' });
    expect(await refusalOf(readEvidence([folder, join(folder, 'lgo')]))).to.include('lgo: there is no such file');
    truncateSync(join(folder, 'huge'), 65 * 1024 * MIB);
    expect(await refusalOf(readEvidence([folder]))).to.include('huge: larger than the limit of 64 GiB');
  });

  it('leaves out an entry past the limit, and says so only if it mattered', async () => {
    const response = { kind: 'Pod', padding: 'x'.repeat(17 * MIB) };
    const large = [entryAt(1, 'list', '/api/v1/secrets', { response }), entryAt(2, 'update', POD_PATH, { response })];
    const { requests, problems } = await read({ log: jsonLines(large) + LOG });
    expect(requests).to.have.length(5);
    expect(problems).to.have.length(1);
    expect(problems[0]).to.match(/log:2: an entry here is larger than the limit of 16 MiB, and was left out\.$/);
  });

  it('reads each file once, whatever links lead to it', async () => {
    const folder = folderWith({ log: LOG });
    for (const [name, target] of Object.entries({ loop: '.', again: 'log', dangling: 'none' }))
      symlinkSync(target, join(folder, name));
    const { clusters, problems } = await readEvidence([folder, join(folder, 'log')]);
    const [{ sources }] = clusters;
    expect([sources.length, problems]).to.eql([1, []]);
  });
});
