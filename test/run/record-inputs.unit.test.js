import { expect } from 'chai';
import { execa } from 'execa';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { recordInputs } from '#lib/run/inputs/record-inputs.js';
import { inputsOf } from '#lib/run/inputs/inputs.js';
import { readSettings } from '#lib/settings/settings.js';
import { OutputFolder } from '#lib/run/output-folder.js';
import { inputsOfScript, pathInScript } from '#lib/script/script-inputs.js';
import { load, POD } from '../steps/load.js';
import { folderWith } from '../support/cli.js';

const SECRET = '# mine\r\napiVersion: v1\r\nkind: Secret\r\nstringData: { a: hunter2 }\r\n';

/** Begins a run, as `dev` does many times with one folder. */
function begin(output, files, copyInputs = true) {
  const run = {};
  output.clear(files);
  return { run, pathOf: recordInputs({ output, run }, files, { copyInputs }) };
}

describe("the user's files in a report", () => {
  it('are named with their digest and commit, and not copied', async () => {
    const [cwd, outside] = [folderWith({ 'app/a.yaml': SECRET }), join(folderWith({ 'b.yaml': POD }), 'b.yaml')];
    const git = (...args) => execa('git', ['-c', 'user.name=qa', '-c', 'user.email=qa@example.test', ...args], { cwd });
    await git('init');
    await git('commit', '--allow-empty', '--no-gpg-sign', '-m', 'first');
    const [file, output] = [join(cwd, 'app/a.yaml'), new OutputFolder('run', folderWith())];
    const { run, pathOf } = begin(output, [file, outside], false);
    const sourceOf = (path, text) => ({
      path: relative('.', path),
      sha256: createHash('sha256').update(text).digest('hex'),
    });
    const { stdout: commit } = await git('rev-parse', 'HEAD');
    expect(run).to.eql({ sources: [{ ...sourceOf(file, SECRET), commit }, sourceOf(outside, POD)] });
    expect([pathOf(file), readdirSync(output.path, { recursive: true }).sort()]).to.eql([
      file,
      ['.evictest-files.json', 'histories'],
    ]);
  });

  it("are copied as they are if asked, over none of the user's own files", () => {
    const cwd = folderWith({ 'a.yaml': SECRET, 'out/a.yaml': 'mine', 'out/evictest-inputs/a.yaml': 'mine too' });
    const before = process.cwd();
    process.chdir(cwd);
    try {
      const copies = ['.', 'new', 'out'].map(
        (out) => begin(new OutputFolder('run', out), [join(cwd, 'a.yaml')]).run.inputs,
      );
      expect(copies).to.eql([[], ['a.yaml'], ['evictest-inputs-2/a.yaml']]);
      const names = ['new/a.yaml', 'out/evictest-inputs-2/a.yaml', 'out/a.yaml', 'out/evictest-inputs/a.yaml'];
      expect(names.map((name) => readFileSync(name, 'utf8'))).to.eql([SECRET, SECRET, 'mine', 'mine too']);
    } finally {
      process.chdir(before);
    }
  });

  it('are gone after a run that does not ask for copies', () => {
    const [file, out] = [join(folderWith({ 'a.yaml': SECRET }), 'a.yaml'), folderWith()];
    begin(new OutputFolder('run', out), [file]);
    expect(readdirSync(out)).to.include('evictest-inputs');
    begin(new OutputFolder('run', out), [file], false);
    expect(readdirSync(out)).not.to.include('evictest-inputs');
  });

  it('all stay once a run reads one of the copies', () => {
    const [files, output] = [folderWith({ 'a.yaml': POD, 'b.yaml': POD }), new OutputFolder('run', folderWith())];
    const [copy] = begin(output, [join(files, 'a.yaml'), join(files, 'b.yaml')]).run.inputs;
    begin(output, [join(output.path, copy)]);
    begin(output, []);
    expect(readdirSync(join(output.path, 'evictest-inputs'))).to.eql(['a.yaml', 'b.yaml']);
  });

  it("include no file of a step file's setup but its manifests", () => {
    const files = { 'crds/a.yaml': POD, 'crds/values.yaml': 'a: hunter2', 'key.txt': 'hunter2' };
    const inputsWith = (path) =>
      inputsOf([load(`needs: { setup: [${path}] }\nsteps: [run: p]`, files)], readSettings({})).map((one) =>
        basename(one),
      );
    expect(inputsWith('crds')).to.eql(['steps.yaml', 'a.yaml']);
    expect(() => inputsWith('key.txt')).to.throw(/key.txt:1:1: expected a Kubernetes object, but this is text/);
  });

  it('include the modules and manifests that a script names', () => {
    const folder = folderWith({
      'a.ts': "import { b } from './lib/b.js';\nawait t.create('chart');",
      'lib/b.ts': "export const b = 'pod.yaml';",
      'pod.yaml': POD,
      'chart/one.yaml': POD,
      'other.yaml': POD,
    });
    expect(inputsOfScript(join(folder, 'a.ts'))).to.have.members(
      ['lib/b.ts', 'pod.yaml', 'chart/one.yaml'].map((name) => join(folder, name)),
    );
  });
});

describe('a path in a script', () => {
  it("counts from the script's folder, or else from the working folder", () => {
    const folder = folderWith({ 'package.json': '{}', 'only-here.yaml': POD });
    const file = join(folder, 'a.spec.js');
    expect(pathInScript(file, 'package.json')).to.equal(join(folder, 'package.json'));
    expect(pathInScript(file, 'tsconfig.json')).to.equal(join(process.cwd(), 'tsconfig.json'));
    expect(pathInScript(file, 'only-here.yaml')).to.equal(join(folder, 'only-here.yaml'));
  });
});
