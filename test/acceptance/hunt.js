// What a hunt must achieve, at full length. It takes about half an hour of two cores, so `npm test` leaves it out.
// Usage: node test/acceptance/hunt.js [seed:N | partial-untaint | planted[:FAULT] | long]...
// Set KEEP to a folder to keep what the hunts write.
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { evictest, folderWith, start } from '../support/cli.js';
import { binariesWithFault } from '../support/plant.js';
import { FAULTS } from '../support/planted-faults.js';

const LOST_EVICTION = 'kubernetes/kubernetes#107543';
const PARTIAL_UNTAINT = 'kubernetes/kubernetes#90794';

/** `until` interrupts it once it has printed that. */
async function hunt(name, args, until) {
  const out = process.env.KEEP ? join(process.env.KEEP, name) : folderWith();
  const { child, done } = start(['hunt', '--out', out, ...args]);
  let [printed, peakMb] = ['', 0];
  child.stdout.on('data', (text) => until?.test((printed += text)) && ((until = undefined), child.kill('SIGINT')));
  const sampler = setInterval(() => {
    const status = child.exitCode === null ? readFileSync(`/proc/${child.pid}/status`, 'utf8') : '';
    peakMb = Math.max(peakMb, Math.round((/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024));
  }, 100);
  const { stdout, exitCode, all } = await done.finally(() => clearInterval(sampler));
  const { results, seconds } = JSON.parse(readFileSync(join(out, 'results.json'), 'utf8'));
  const [judged = all, perMinute] = /^Judged .* (\d+) a minute.*/m.exec(stdout) ?? [];
  console.log(`${name}: ${judged}; ${seconds} s in all, ${peakMb} MB, exit ${exitCode}`);
  return { out, results, exitCode, peakMb, perMinute: Number(perMinute) };
}

function fileFor({ out, results }, issue) {
  const struck = results.filter(({ knownIssue }) => knownIssue === issue);
  expect(struck, issue).to.not.have.length(0);
  const file = join(out, struck[0].steps);
  const { length } = load(readFileSync(file, 'utf8')).steps;
  console.log(`  ${issue} in ${struck.length} histories; its file has ${length} steps`);
  return { file, length };
}

async function expectVerdicts(file, issue, has, lacks) {
  const { run } = await evictest(['run', file, '--kubernetes', `${has},${lacks}`, '--repeat', '10']);
  const on = (version) => run.results.filter(({ kubernetes }) => kubernetes === version);
  expect(on(has).map(({ knownIssue }) => knownIssue)).to.eql(Array(10).fill(issue));
  expect(on(lacks).map(({ verdict }) => verdict)).to.eql(Array(10).fill('pass'));
  console.log(`  10 of 10 known on ${has}, and 10 of 10 pass on ${lacks}`);
}

const CHECKS = {
  async seed(seed) {
    const hunted = await hunt(`seed-${seed}`, ['--seed', seed, '--for', '60s', '--kubernetes', '1.32.3']);
    const { file, length } = fileFor(hunted, LOST_EVICTION);
    expect(length).to.be.at.most(8);
    await expectVerdicts(file, LOST_EVICTION, '1.32.3', '1.34.3');
    expect(hunted.exitCode).to.equal(0);
  },

  async 'partial-untaint'() {
    const args = ['--seed', '1', '--for', '60s', '--kubernetes', '1.18.8', '--shrink-for', '0'];
    const hunted = await hunt('partial-untaint', args);
    fileFor(hunted, PARTIAL_UNTAINT);
    expect(hunted.exitCode).to.equal(0);
  },

  async planted(only) {
    const missed = [];
    for (const fault of only?.split(',') ?? Object.keys(FAULTS)) {
      const args = ['--seed', '1', '--for', '60s', '--shrink-for', '0', '--binaries', await binariesWithFault(fault)];
      const { results } = await hunt(fault, args, /an unexplained violation/);
      if (!results.some(({ verdict }) => verdict === 'fail')) missed.push(fault);
    }
    expect(missed).to.eql([]);
  },

  async long(seed = '10') {
    const { exitCode, peakMb, perMinute } = await hunt('long', ['--seed', seed, '--for', '10m']);
    expect(exitCode).to.equal(0);
    expect(peakMb).to.be.at.most(400);
    expect(perMinute).to.be.at.least(500);
  },
};

const ALL = ['seed:1', 'seed:2', 'seed:3', 'seed:4', 'seed:5', 'partial-untaint', 'planted', 'long'];
for (const asked of process.argv.length > 2 ? process.argv.slice(2) : ALL) {
  const [name, argument] = asked.split(':');
  await CHECKS[name](argument).catch((error) => {
    console.log(`FAILED ${asked}: ${error.message}`);
    process.exitCode = 1;
  });
}
