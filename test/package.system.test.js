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
    // @ts-expect-error: a node is never evicted
    if (pod.name === '') await expect(node).to.be.evictedAfter('1s');
    expect(pod).to.have.property('name').that.is.a('string');
  });
  scenario('red', { title: 'my pod is kept ready' }, async (t) => {
    const node = await t.node();
    await expect(await t.pod({ on: node })).to.keepReady(1);
    await node.taint('a:NoExecute');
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

    expect(readdirSync(join(cwd, 'node_modules/evictest/docs')))
      .to.include('verdicts.md')
      .and.not.include('contributing');
    await $`npx tsc --noEmit`;
    const grep = 'ordinary|my pod|untolerated';
    const { stdout, all } = await $({ reject: false })`npx mocha --require evictest/register mine.ts --grep ${grep}`;
    expect(stdout, all).to.include('3 passing').and.include('mine: my pod goes').and.include('1 failing');
    expect(stdout).to.include(`(mine.ts:${SPEC.split('\n').findIndex((line) => line.includes('keepReady')) + 1})`);
  });
});
