import { completeCommand } from '#lib/cluster/operators/environment.js';
import { OperatorLog } from '#lib/cluster/operators/log.js';
import { startProcess } from '#lib/cluster/operators/process.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { readOptions } from '#lib/settings/precedence.js';
import { readSettings, settingsOf } from '#lib/settings/settings.js';
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';

const CALLERS = { QA_TOKEN: 'tok"en/4711+x', QA_KEY: 'first-row-4711\nsecond-row-4711', QA_OTHER: 'not-passed-on' };
const fileWith = (fields, files) =>
  readSettingsFile(
    join(folderWith({ 'evictest.yaml': `operators:\n  - { name: a, ${fields} }`, ...files }), 'evictest.yaml'),
  );

/** Runs a script as an operator, and answers with its log file and the lines that a report could quote. */
async function outputOf(script) {
  const env = "{ TOKEN: 'x ${QA_TOKEN}', KEY: '${QA_KEY}', CONFIG: '${KUBECONFIG}', PLAIN: '$${PATH} 4' }";
  const run = `['${process.execPath}', main.cjs, '--config=\${KUBECONFIG}']`;
  const [{ run: command }] = fileWith(`run: ${run}, env: ${env}`, { 'main.cjs': script }).operators;
  const log = new OperatorLog(command.folder, 'a.log', expect.fail);
  await startProcess(completeCommand('a', command, { KUBECONFIG: '/own/config', HOME: '/own' }), log).ended;
  const lines = log.linesSince(0);
  await log.close();
  return { file: readFileSync(join(command.folder, 'a.log'), 'utf8'), lines };
}

describe("an operator's environment and log", () => {
  before(() => Object.assign(process.env, CALLERS));
  after(() => Object.keys(CALLERS).forEach((name) => delete process.env[name]));

  it("has what a program needs to start and its env, and no other variable of the caller's", async () => {
    const { file } = await outputOf(`const { env, argv } = process;
      console.log(JSON.stringify({ ...env, argv: argv.slice(2), length: env.TOKEN.length }))`);
    const seen = JSON.parse(file);
    expect(seen).to.deep.include({
      PATH: process.env.PATH,
      HOME: '/own',
      CONFIG: '/own/config',
      PLAIN: '${PATH} 4',
      TOKEN: 'x [hidden]',
      length: CALLERS.QA_TOKEN.length + 2,
      argv: ['--config=/own/config'],
    });
    expect(seen).not.to.have.any.keys(...Object.keys(CALLERS));
  });

  it("masks the caller's values however they are quoted, and when they come in two writes", async () => {
    const { file, lines } = await outputOf(`const token = process.env.TOKEN.slice(2);
      console.log(JSON.stringify(JSON.stringify(process.env.KEY)), process.env.KEY);
      console.error(encodeURIComponent(token), btoa(token));
      process.stdout.write(token.slice(0, 3), () => setTimeout(() => process.stdout.write(token.slice(3)), 50));`);
    expect(file)
      .not.to.match(/4711|tok/)
      .and.not.include(btoa(CALLERS.QA_TOKEN));
    expect(file.match(/\[hidden\]/g)).to.have.length(7);
    expect(`${lines.join('\n')}\n`).to.equal(file);
  });

  it('keeps both ends of a line of 600 MB, and no part of a value that the cut goes through', async () => {
    const { file } = await outputOf(`const block = process.env.TOKEN.padEnd(1000, '.').repeat(1000);
      (async () => {
        for (const text of ['begin', ...Array(600).fill(block), 'end'])
          await new Promise((resolve) => process.stdout.write(text, resolve));
      })();`);
    expect(file)
      .to.match(/^beginx \[hidden\][^\n]* … [^\n]*end\n$/)
      .and.not.match(/4711|tok/);
    expect(file.length).to.be.below(200_000);
  });

  it('keeps the start and the end of a long log', async () => {
    const { file, lines } = await outputOf(
      "for (let n = 1; n <= 30; n++) process.stdout.write(`${`row ${n}`.padEnd(99)}\\n`.repeat(10_000)); console.log('last')",
    );
    expect(file)
      .to.match(/^row 1 [^]*bytes of this log are left out[^]*\nlast\n$/)
      .and.not.include('row 15');
    expect([file.length < 9 * 2 ** 20, lines.at(-1)]).to.eql([true, 'last']);
  });

  for (const [fields, message] of [
    ["run: [a, '--token=${QA_TOKEN}']", /yaml:2:25: only \$\{KUBECONFIG\} is filled in here/],
    ["run: [a], env: { A: '${QA_UNSET}' }", /operator a has \$\{QA_UNSET\}, and that variable is not set/],
    ["run: [a], env: { A: '${B:-c}' }", /write a variable as \$\{NAME\}/],
    ['run: [a], env: { KUBECONFIG: mine }', /evictest sets KUBECONFIG itself/],
    ['run: [a], env: A=hunter2', /env must be a mapping[^=]*$/],
    ['env: { A: b }', /env is for the program in "run"/],
  ])
    it(`refuses ${fields}`, () => void expect(() => readSettings({}, fileWith(fields))).to.throw(message));

  it("leaves a shell's own variable in run alone, and needs no variable where no operator starts", () => {
    const file = fileWith("run: [sh, -c, 'exec a ${B}'], env: { B: '${QA_UNSET}' }");
    expect(settingsOf({ ...readOptions('list'), file }).operators[0].run.args).to.eql(['-c', 'exec a ${B}']);
  });
});
