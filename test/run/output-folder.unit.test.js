import { OutputFolder } from '#lib/run/output-folder.js';
import { expect } from 'chai';
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { failing, passing } from '../report/histories.js';
import { storeRun } from '../report/runs.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';

const LIST = '.evictest-files.json';
const LOG = 'logs/embedded-1.34.3-0123abcd/etcd.log';
const FINDING = '# Found by a hunt on Kubernetes 1.34.3.\n';
const HISTORY = '{"type":"start"}\n';
const historyOf = (entries) => join(storeRun([entries]).folder, 'histories/0.jsonl');
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && entry.name !== LIST)
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
    .sort();

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** A folder in which a command wrote these files. */
function after(files, { folder = folderWith(), isKilled = false } = {}) {
  const output = new OutputFolder('run', folder);
  output.clear();
  write(folder, files);
  if (!isKilled) output.close();
  return folder;
}

describe("a folder with files of the user's", () => {
  for (const [name, text] of [
    ['index.html', '<title>shop</title>'],
    ['results.json', '{ "format": 1, "results": [] }'],
    ['junit_harness.xml', '<testsuite/>'],
  ])
    it(`is refused if the report would replace its ${name}`, () => {
      const folder = folderWith({ [name]: text });
      expect(() => new OutputFolder('run', folder)).to.throw(`would replace ${join(folder, name)}`);
      expect([readdirSync(folder), readFileSync(join(folder, name), 'utf8')]).to.eql([[name], text]);
    });

  it('is refused as $ARTIFACTS too, and by run before a cluster starts', async () => {
    const ARTIFACTS = folderWith({ 'index.html': 'mine' });
    const { exitCode, stderr, stdout } = await evictest(['run', 'untolerated'], { env: { ARTIFACTS } });
    expect([exitCode, stdout, readdirSync(ARTIFACTS)]).to.eql([2, '', ['index.html']]);
    expect(stderr).to.include('would replace');
  });

  it('is refused by a hunt if a finding was edited, or the page is a link', () => {
    const folder = after({ 'findings/a.yaml': FINDING });
    new OutputFolder('hunt', folder);
    appendFileSync(join(folder, 'findings/a.yaml'), '# my note');
    expect(() => new OutputFolder('hunt', folder)).to.throw('findings/a.yaml');
    symlinkSync(join(folder, 'elsewhere'), join(folder, 'index.html'));
    expect(() => new OutputFolder('run', folder)).to.throw('index.html');
  });

  it('keeps a history and a dump of theirs, and gives the new history another name', async () => {
    const mine = { 'histories/0.jsonl': HISTORY, 'dumps/0~2.json': '{}' };
    const out = folderWith(mine);
    for (const time of [1, 2]) {
      const { exitCode } = await evictest(['judge', historyOf(passing()), '--out', out]);
      expect([exitCode, readdirSync(join(out, 'histories'))], `run ${time}`).to.eql([0, ['0.jsonl', '0~3.jsonl']]);
    }
    expect(readFileSync(join(out, 'histories/0.jsonl'), 'utf8')).to.equal(HISTORY);
  });

  it('gives a merge none of them', async () => {
    const [folder, out] = [folderWith({ 'logs/shop.log': 'mine', 'findings/audit.txt': 'mine' }), folderWith()];
    await evictest(['report', after({ [LOG]: 'a line' }, { folder }), '--out', out]);
    expect(filesIn(join(out, 'runs')).map((file) => file.replace(/^[^/]+\//, ''))).to.eql([LOG]);
  });
});

describe('a folder that is used again', () => {
  const MINE = { 'notes.txt': '', 'junit_shop.xml': '<a/>', 'logs/shop.log': '', 'histories/notes.md': '' };

  for (const isKilled of [false, true])
    it(`loses all of a run that ${isKilled ? 'was killed' : 'ended'}, and nothing else`, () => {
      const saved = { 'histories/saved.jsonl': HISTORY };
      const files = { 'histories/a.jsonl': HISTORY, 'findings/a.yaml': FINDING, [LOG]: '' };
      const folder = after(files, { folder: folderWith(saved), isKilled });
      write(folder, MINE);
      expect(filesIn(after({}, { folder }))).to.eql(Object.keys({ ...MINE, ...saved }).sort());
    });

  for (const hasList of [true, false])
    it(`has no JUnit file of the last run's trouble, ${hasList ? 'with' : 'without'} its list of files`, async () => {
      const out = folderWith(MINE);
      await evictest(['judge', historyOf(failing()), historyOf(failing()), 'missing.jsonl', '--out', out]);
      expect(filesIn(out)).to.include.members(['junit_harness.xml', 'histories/0~2.jsonl']);
      if (!hasList) rmSync(join(out, LIST));
      await evictest(['judge', historyOf(passing()), '--out', out]);
      const { suite } = JSON.parse(readFileSync(join(out, 'results.json'), 'utf8')).results[0];
      const report = ['histories/0.jsonl', 'index.html', `junit_${suite}.xml`, 'results.json'];
      expect(filesIn(out)).to.have.members([...Object.keys(MINE), ...report]);
    });

  it('loses a run of the first release', () => {
    const folder = folderWith();
    cpSync(join(ROOT, 'test/fixtures/format-1/run'), folder, { recursive: true });
    expect(filesIn(after({}, { folder }))).to.eql([]);
  });

  it('keeps the history that judge reads from it, and everything if its name is misspelt', async () => {
    const [out, other] = [folderWith(), historyOf(passing())];
    await evictest(['judge', historyOf(failing()), '--out', out]);
    const history = join(out, 'histories/0.jsonl');
    const [text, files] = [readFileSync(history, 'utf8'), filesIn(out)];
    expect((await evictest(['judge', `${history}x`, '--out', out])).exitCode).to.equal(2);
    expect((await evictest(['report', out, '--out', out])).exitCode).to.equal(2);
    expect(filesIn(out)).to.eql(files);
    const { exitCode } = await evictest(['judge', other, history, '--out', out]);
    expect([exitCode, readFileSync(history, 'utf8')]).to.eql([1, text]);
  });

  it('keeps every finding when one is replayed', () => {
    const folder = after({ 'findings/a.yaml': FINDING, 'findings/b.yaml': FINDING, 'histories/a.jsonl': HISTORY });
    new OutputFolder('run', folder).clear([join(folder, 'findings/a.yaml')]);
    expect(filesIn(folder)).to.eql(['findings/a.yaml', 'findings/b.yaml']);
  });

  it('has only the runs of the last merge', async () => {
    const [out, one, two] = [folderWith(), storeRun([passing()]).folder, storeRun([failing()]).folder];
    await evictest(['report', one, two, '--out', out]);
    await evictest(['report', two, '--out', out]);
    expect(readdirSync(join(out, 'runs'))).to.have.length(1);
  });

  it('loses nothing outside it, whatever its list says', () => {
    const outside = after({ 'histories/a.jsonl': HISTORY });
    const [digest] = Object.values(JSON.parse(readFileSync(join(outside, LIST), 'utf8')).files);
    const folder = folderWith();
    symlinkSync(outside, join(folder, 'link'));
    const files = { [`${relative(folder, outside)}/histories/a.jsonl`]: digest, 'link/histories/a.jsonl': digest };
    write(folder, { [LIST]: JSON.stringify({ files }) });
    after({}, { folder });
    expect(filesIn(outside)).to.eql(['histories/a.jsonl']);
  });
});
