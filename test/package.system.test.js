import { expect } from 'chai';
import { execa } from 'execa';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './support/cli.js';
import { project } from './support/project.js';

const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

const SPEC = `
import { describeSuite, expect, scenario, type TestPod } from 'evictest';

describe('my own', () => {
  it('has ordinary tests too', () => expect(1).to.equal(1));
  scenario('mine', { title: 'my pod goes' }, async (t) => {
    const node = await t.node();
    const pod: TestPod = await t.pod({ on: node, tolerates: ['a:NoExecute for 1s'] });
    await expect(pod).to.be.evictedAfter('1s', await node.taint('a:NoExecute'));
    // @ts-expect-error: a duration has a unit
    if (pod.name === '') await t.wait(5);
  });
  describeSuite('core');
});`;

describe('the package, installed outside the checkout', () => {
  it("from npm pack, runs in a user's own Mocha project, with types", async () => {
    const compilerOptions = {
      strict: true,
      module: 'nodenext',
      target: 'es2022',
      types: ['mocha'],
    };
    const { cwd, $ } = project({ 'mine.ts': SPEC, 'tsconfig.json': JSON.stringify({ compilerOptions }) });
    await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', cwd], { cwd: ROOT });
    const tools = [
      `mocha@${dependencies.mocha}`,
      ...['typescript', '@types/mocha'].map((name) => `${name}@${devDependencies[name]}`),
    ];
    await $`npm install --prefer-offline ./${readdirSync(cwd).find((name) => name.endsWith('.tgz'))} ${tools}`;

    await $`npx tsc`;
    const { stdout } = await $`npx mocha mine.js --grep ${'ordinary|my pod|untolerated'}`;
    expect(stdout).to.include('3 passing').and.include('mine: my pod goes');
  });
});
