import { expect } from 'chai';
import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, isTainted, processesWith, start } from '../support/cli.js';

const LISTENING = '0A';

/** The TCP addresses that a process listens on, as the kernel spells them. */
function addressesOf(pid) {
  const open = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return [];
    }
  });
  return ['tcp', 'tcp6']
    .flatMap((table) => readFileSync(`/proc/${pid}/net/${table}`, 'utf8').split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === LISTENING && open.includes(`socket:[${row[9]}]`))
    .map((row) => row[1]);
}

describe('the embedded cluster', () => {
  let listeners, mode, sockets, outcome;

  before(async () => {
    const temp = join(folderWith(), 'long '.repeat(30));
    mkdirSync(temp);
    const env = { ETCD_VERSION: 'v3.5.21', ETCD_DATA_DIR: '/nowhere', TMPDIR: temp };
    const run = start(['run', 'retaint'], { env });
    await run.untilEntry('retaint', isTainted);
    listeners = (await processesWith(temp)).flatMap(({ pid, command }) =>
      addressesOf(pid).map((address) => `${command.split(' ')[0].split('/').at(-1)} ${address.split(':')[0]}`),
    );
    const folder = join(
      temp,
      readdirSync(temp).find((name) => name.startsWith('evictest-')),
    );
    mode = statSync(folder).mode & 0o777;
    sockets = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSocket());
    outcome = await run.done;
  });

  it("starts whatever ETCD_ variables the user's shell has, also in a folder too long for a socket's path", () => {
    expect(outcome.exitCode, outcome.all).to.equal(0);
  });

  it("has no port but the API server's on loopback, and keeps etcd's sockets in a private folder", () => {
    expect(listeners).to.eql(['kube-apiserver 0100007F']);
    expect([mode, sockets.length]).to.eql([0o700, 2]);
  });
});
