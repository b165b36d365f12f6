import { expect } from 'chai';
import { execa } from 'execa';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, ROOT } from '../support/cli.js';

const manifestOf = (folder) => JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8'));
const AS_WINDOWS = "Object.defineProperty(process, 'platform', { value: 'win32' });";

describe('a platform that is not supported', () => {
  const { scripts, engines } = manifestOf('.');
  /** Runs one of package.json's scripts as far as its first `&&`, as cmd.exe could. */
  const begin = (name, NODE_OPTIONS) =>
    execa(scripts[name].split('&&')[0], { shell: true, cwd: ROOT, env: { NODE_OPTIONS }, reject: false });

  for (const name of ['setup', 'build'])
    it(`Windows is pointed to WSL by "npm run ${name}"`, async () => {
      const { exitCode, stderr } = await begin(name, `--require ${folderWith({ 'as.cjs': AS_WINDOWS })}/as.cjs`);
      expect([exitCode, stderr.includes('inside WSL')], stderr).to.deep.equal([2, true]);
    });

  it('Windows is pointed to WSL when a cluster is to be started', async () => {
    const script = `const { tethered } = await import('#lib/cluster/tether.js'); ${AS_WINDOWS} await tethered('true', []);`;
    const { stderr } = await execa(process.execPath, ['--input-type=module', '-e', script], {
      cwd: ROOT,
      reject: false,
    });
    expect(stderr).to.match(/InputError.*inside WSL/);
  });

  it('a Node that Mocha cannot run on is refused', async () => {
    expect(engines.node).to.equal(manifestOf('node_modules/mocha').engines.node);
    const { exitCode, stderr } = await begin('setup', '--no-experimental-require-module');
    expect([exitCode, stderr.includes('22.12 or later')], stderr).to.deep.equal([2, true]);
  });
});
