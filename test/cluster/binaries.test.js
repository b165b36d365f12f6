import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { execa, execaSync } from 'execa';
import { cacheFolder, findBinaries } from '#lib/cluster/embedded/binaries/find.js';
import { hasBuildFor } from '#lib/cluster/embedded/binaries/platform.js';
import { fetchAhead, releasesOf } from '#lib/run/cluster/releases.js';
import { readSettings } from '#lib/settings/settings.js';
import { InputError } from '#lib/support/input-error.js';
import { newCertificate, portOf, startForwardProxy, withProxyVariables } from '../support/network.js';

const KUBERNETES = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const ARCH = { x64: 'amd64' }[process.arch] ?? process.arch;
const ETCD = `etcd-v3.5.21-linux-${ARCH}`;
const ETCD_FOLDER = '/m/etcd-io/etcd/releases/download/v3.5.21';
const released = (program) => `/m/release/v1.34.3/bin/linux/${ARCH}/${program}`;
const printing = (text) => `#!/bin/sh\necho '${text}'\n`;
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const busy = (response) => response.writeHead(503).end();
const cut = (response) => response.write('#!', () => response.destroy());
/** Answers each request with the next of these. */
const inTurn =
  (...answers) =>
  (response) =>
    answers.shift()(response);
const says = (file) => execaSync(file).stdout;

describe('the control plane’s programs', () => {
  const environment = { ...process.env };
  const tools = ['tar', 'gzip', 'sleep', 'cp', 'mkdir', 'openssl'].map(
    (name) => execaSync('sh', ['-c', `command -v ${name}`]).stdout,
  );
  let root, server, mirror, files, requests, progress;

  const write = (name, text) => {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: 0o755 });
    return file;
  };
  const shelf = () => fs.readdirSync(path.join(root, 'cache/binaries', `${process.platform}-${process.arch}`)).sort();
  const find = (request) =>
    findBinaries({
      version: '1.34.3',
      mirror,
      signal: new AbortController().signal,
      onProgress: (text) => progress.push(text),
      ...request,
    });
  const refusal = async (request) => {
    const error = await find(request).catch((thrown) => thrown);
    expect(error).to.be.instanceOf(InputError);
    return error.message;
  };
  const stallOn = (url) => new Promise((stalled) => files.set(url, (response) => stalled(response.write('#!'))));
  const inAnotherProcess = (env) => {
    const module = import.meta.resolve('#lib/cluster/embedded/binaries/find.js');
    const request = `{ version: '1.34.3', mirror: '${mirror}', signal: new AbortController().signal, onProgress() {} }`;
    const script = `await (await import('${module}')).findBinaries(${request})`;
    return execa(process.execPath, ['--input-type=module', '-e', script], { env, reject: false });
  };

  beforeEach(async () => {
    root = fs.mkdtempSync(path.join(tmpdir(), 'evictest binaries '));
    // A PATH without the real micromamba.
    fs.mkdirSync(path.join(root, 'path'));
    for (const tool of tools) fs.symlinkSync(tool, path.join(root, 'path', path.basename(tool)));
    Object.assign(process.env, { PATH: path.join(root, 'path'), EVICTEST_CACHE: path.join(root, 'cache') });

    [files, requests, progress] = [new Map(), [], []];
    for (const program of KUBERNETES) {
      const body = printing(`Kubernetes v1.34.3 ${program}`);
      files.set(released(program), body).set(released(`${program}.sha256`), sha256(body));
    }
    write(`${ETCD}/etcd`, printing('etcd Version: 3.5.21'));
    write(`${ETCD}/etcdctl`, printing('not needed'));
    const archive = execaSync('tar', ['-cz', '-C', root, ETCD], {
      encoding: 'buffer',
      stripFinalNewline: false,
    }).stdout;
    files.set(`${ETCD_FOLDER}/${ETCD}.tar.gz`, (response) => response.writeHead(302, { location: '/asset' }).end());
    files.set('/asset', archive);
    files.set(
      `${ETCD_FOLDER}/SHA256SUMS`,
      `${sha256('')}  etcd-v3.5.21-darwin-amd64.zip\n${sha256(archive)}  ${ETCD}.tar.gz\n`,
    );

    server = createServer((request, response) => {
      requests.push(request);
      const body = files.get(request.url.split('?')[0]);
      if (typeof body === 'function') body(response);
      else response.writeHead(body === undefined ? 404 : 200).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    mirror = `http://127.0.0.1:${server.address().port}/m/`;
  });

  afterEach(() => {
    server.close().closeAllConnections();
    for (const name of ['PATH', 'EVICTEST_CACHE', 'XDG_CACHE_HOME']) {
      if (name in environment) process.env[name] = environment[name];
      else delete process.env[name];
    }
    fs.rmSync(root, { recursive: true });
  });

  it('exist for Linux only', () => {
    expect([hasBuildFor('linux', 'x64'), hasBuildFor('linux', 'arm64')]).to.eql([true, true]);
    expect([hasBuildFor('darwin', 'arm64'), hasBuildFor('win32', 'x64'), hasBuildFor('linux', 'ia32')]).not.to.include(
      true,
    );
  });

  it('are cached in EVICTEST_CACHE, else XDG_CACHE_HOME, else ~/.cache', () => {
    process.env.XDG_CACHE_HOME = '/xdg';
    expect(cacheFolder()).to.equal(path.join(root, 'cache'));
    process.env.EVICTEST_CACHE = '';
    expect(cacheFolder()).to.equal('/xdg/evictest');
    delete process.env.XDG_CACHE_HOME;
    expect(cacheFolder()).to.equal(path.join(homedir(), '.cache/evictest'));
  });

  describe('by download', () => {
    it('come once, with progress, and then from the cache', async () => {
      const found = await find({ version: 'v1.34.3' });
      expect(found.version).to.equal('1.34.3');
      expect([found.apiServer, found.controllerManager, found.scheduler, found.etcd].map(says)).to.eql([
        ...KUBERNETES.map((program) => `Kubernetes v1.34.3 ${program}`),
        'etcd Version: 3.5.21',
      ]);
      expect(progress.join('\n')).to.match(/Downloading kube-apiserver .* MB/);
      expect(fs.readdirSync(path.dirname(found.etcd))).not.to.include('etcdctl');

      [requests, progress] = [[], []];
      expect(await find()).to.eql(found);
      expect([...requests, ...progress]).to.eql([]);
    });

    for (const [what, url, body, cause] of [
      ['a program that differs from its checksum', released('kube-scheduler'), printing('x'), 'does not match'],
      ['an archive that differs from its checksum', '/asset', 'x', 'does not match'],
      ['a login page for a checksum', released('kube-apiserver.sha256'), '<html>', 'holds no SHA-256'],
      ['checksums of other files', `${ETCD_FOLDER}/SHA256SUMS`, `${sha256('')}  other.zip`, 'holds no SHA-256'],
      ['a cut connection', released('kube-scheduler'), cut, 'failed: '],
      [
        'a server that stalls',
        released('kube-scheduler'),
        inTurn(busy, busy, busy, (out) => out.write('#!')),
        'sent nothing for 10 s',
      ],
    ]) {
      it(`refuse ${what}, and keep none of it`, async () => {
        files.set(url, body);
        expect(await refusal())
          .to.include(cause)
          .and.include('--binaries');
        expect(shelf()).to.eql(url.includes('/release/') ? [] : ['kubernetes-1.34.3']);
      });
    }

    it('come whole after a 503 or a cut connection, and no other file is fetched twice', async () => {
      for (const [name, trouble] of [
        ['kube-scheduler.sha256', busy],
        ['kube-scheduler', cut],
      ]) {
        const whole = files.get(released(name));
        files.set(
          released(name),
          inTurn(trouble, (response) => response.end(whole)),
        );
      }
      expect(says((await find()).scheduler)).to.equal('Kubernetes v1.34.3 kube-scheduler');
      expect(requests.filter(({ url }) => url === released('kube-apiserver'))).to.have.length(1);
      expect(progress.join()).to.include('HTTP 503. Trying again');
    });

    it('go through HTTP_PROXY, and so does a redirect', async () => {
      const proxy = await startForwardProxy(server.address().port);
      const found = await withProxyVariables({ HTTP_PROXY: proxy.address }, () =>
        find({ mirror: 'http://mirror.invalid/m' }),
      );
      expect(says(found.etcd)).to.include('3.5.21');
      expect(proxy.requests.at(-1).url).to.equal('http://mirror.invalid/asset');
    });

    it('go through HTTPS_PROXY', async () => {
      const tls = await newCertificate('/CN=mirror.invalid');
      const proxy = await startForwardProxy(await portOf(createSecureServer(tls, server.listeners('request')[0])));
      mirror = 'https://mirror.invalid/m';
      const { exitCode, stderr } = await withProxyVariables({ HTTPS_PROXY: proxy.address }, () =>
        inAnotherProcess({ NODE_EXTRA_CA_CERTS: tls.certFile }),
      );
      expect([exitCode, proxy.requests[0]?.url], stderr).to.eql([0, 'mirror.invalid:443']);
      expect(shelf()).to.eql(['etcd', 'kubernetes-1.34.3']);
    });

    it('refuse an unknown or partial version, and fetch nothing else', async () => {
      expect(await refusal({ version: '1.34.99' })).to.match(/1\.34\.99.*not on PATH.*404.*Choose a version/s);
      expect(await refusal({ version: '1.34' })).to.include('all three numbers');
      expect(requests).to.have.length(1);
    });

    it('name a server that cannot be reached', async () => {
      await once(server.close(), 'close');
      expect(await refusal({ mirror: `${mirror}?token=s3cret` }))
        .to.include('ECONNREFUSED')
        .and.include('Check the mirror')
        .and.not.include('s3cret');
    });

    it('send a mirror its credentials, and never show them', async () => {
      const secret = `${mirror.replace('//', '//s3cret:s3cret%2F@')}?token=s3cret`;
      await find({ mirror: secret });
      expect(requests[0].headers.authorization).to.equal(`Basic ${btoa('s3cret:s3cret/')}`);
      expect(requests[0].url).to.include('?token=s3cret');

      const malformed = ['u:s3cret@127.0.0.1', 'http://u:s3cret/x@127.0.0.1', `${mirror}s3cret@127.0.0.1`];
      for (const url of [secret, ...malformed]) progress.push(await refusal({ mirror: url, version: '1.34.99' }));
      expect(progress.join()).not.to.include('s3cret');
    });
  });

  describe('in the cache', () => {
    const flipKeepingTimes = (file) => {
      execaSync('cp', ['-p', file, path.join(root, 'times')]);
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('kube-', 'Kube-'));
      execaSync('cp', ['--attributes-only', '--preserve=timestamps', path.join(root, 'times'), file]);
    };
    for (const [what, damage] of Object.entries({
      'is truncated': (file) => fs.truncateSync(file, 12),
      'has a byte flipped, with its size and mtime unchanged': flipKeepingTimes,
      'is missing': (file) => fs.rmSync(file),
      'is not executable': (file) => fs.chmodSync(file, 0o644),
      'has lost its checksum': (file) => fs.writeFileSync(path.join(file, '../checksums.json'), '{'),
    })) {
      it(`come again if one ${what}`, async () => {
        damage((await find()).scheduler);
        expect(says((await find()).scheduler)).to.equal('Kubernetes v1.34.3 kube-scheduler');
        expect(progress.join()).to.include('is damaged');
        expect(shelf()).to.eql(['etcd', 'kubernetes-1.34.3']);
      });
    }

    it('survive being copied, as by a CI cache', async () => {
      await find();
      process.env.EVICTEST_CACHE = path.join(root, 'restored');
      fs.cpSync(path.join(root, 'cache'), process.env.EVICTEST_CACHE, { recursive: true });
      requests = [];
      expect((await find()).etcd).to.include('/restored/');
      expect(requests).to.eql([]);
    });

    it('are whole after several runs install at once', async () => {
      const others = [inAnotherProcess(), inAnotherProcess()];
      const [first, ...rest] = await Promise.all([find(), find(), find()]);
      expect((await Promise.all(others)).map(({ stderr, exitCode }) => stderr || exitCode)).to.eql([0, 0]);
      expect(rest).to.eql([first, first]);
      expect(progress.join()).not.to.include('damaged');
      expect(shelf()).to.eql(['etcd', 'kubernetes-1.34.3']);
    });

    it('leave nothing when interrupted', async () => {
      const interrupt = new AbortController();
      void stallOn(released('kube-scheduler')).then(() => interrupt.abort('Ctrl-C'));
      expect(await find({ signal: interrupt.signal }).catch((reason) => reason)).to.equal('Ctrl-C');
      expect(shelf()).to.eql([]);
    });

    it('sweep up after a run once it is killed, and not before', async () => {
      const whole = files.get(released('kube-scheduler'));
      const other = inAnotherProcess();
      await stallOn(released('kube-scheduler'));
      files.set(released('kube-scheduler'), whole);
      expect(says((await find()).scheduler)).to.include('kube-scheduler');
      expect(shelf().join()).to.include('partial-');
      other.kill('SIGKILL');
      await other;
      await find();
      expect(shelf()).to.eql(['etcd', 'kubernetes-1.34.3']);
    });

    it('say so if it cannot be written', async () => {
      process.env.EVICTEST_CACHE = write('a-file', '');
      expect(await refusal()).to.include('Set EVICTEST_CACHE');
    });
  });

  describe('through micromamba', () => {
    const micromamba = (body) => write('path/micromamba', `#!/bin/sh\nwhile [ "$1" != -p ]; do shift; done\n${body}\n`);
    const installing = (text) => {
      for (const program of [...KUBERNETES, 'etcd', 'kubelet']) write(`package/bin/${program}`, text);
      micromamba(`cp -r '${root}/package' "$2"`);
    };

    it('come ahead of the downloads, and only those needed are kept', async () => {
      installing(printing('from conda-forge'));
      const { apiServer, etcd } = await find();
      expect([apiServer, etcd].map(says)).to.eql(['from conda-forge', 'from conda-forge']);
      expect(fs.readdirSync(path.dirname(apiServer))).to.have.members([...KUBERNETES, 'checksums.json']);
      expect(requests).to.eql([]);
    });

    it('are downloaded if it lacks the version', async () => {
      micromamba('exit 1');
      expect(says((await find()).apiServer)).to.include('v1.34.3');
    });

    it('are downloaded if they do not run once moved', async () => {
      installing('#!/bin/sh\nexec "${0%/*}/kubelet"\n');
      expect(says((await find()).apiServer)).to.include('v1.34.3');
    });

    it('do not leave it running when the harness is killed', async () => {
      const pidFile = path.join(root, 'pid');
      micromamba(`echo $$ > '${pidFile}'; exec sleep 300`);
      const harness = inAnotherProcess();
      while (!fs.statSync(pidFile, { throwIfNoEntry: false })?.size) await sleep(20);
      const commandLine = `/proc/${Number(fs.readFileSync(pidFile))}/cmdline`;
      const isRunning = () => fs.promises.readFile(commandLine, 'utf8').then(Boolean, () => false);
      expect(await isRunning()).to.equal(true);
      harness.kill('SIGKILL');
      for (let tries = 0; tries < 250 && (await isRunning()); tries += 1) await sleep(20);
      expect(await isRunning()).to.equal(false);
    });
  });

  describe('of a minor version', () => {
    const stable = (minor) => `/m/release/stable-${minor}.txt`;
    const callerFor = (kubernetes, flags) => ({
      settings: readSettings({ kubernetes, mirror, ...flags }),
      signal: new AbortController().signal,
      say: (text) => progress.push(text),
      status() {},
    });
    const versionsFor = async (...asked) => (await releasesOf(callerFor(...asked))).map(({ version }) => version);
    const putInCache = (version) =>
      write(`cache/binaries/${process.platform}-${process.arch}/kubernetes-${version}/x`, '');

    it('are those of its newest release, whatever the cache has', async () => {
      files.set(stable('1.36'), 'v1.36.5\n').set(stable('1.32'), 'v1.32.13');
      putInCache('1.36.1');
      expect(await versionsFor('1.36,v1.32')).to.eql(['1.36.5', '1.32.13']);
      expect(progress[0]).to.equal('Kubernetes 1.36 stands for 1.36.5, its newest release.');
    });

    it('are fetched once if that release is named too, and a release alone asks nothing', async () => {
      files.set(stable('1.34'), 'v1.34.3');
      expect(await fetchAhead(callerFor('1.34,1.34.3'))).to.have.length(1);
      expect(shelf()).to.eql(['etcd', 'kubernetes-1.34.3']);
      requests = [];
      await fetchAhead(callerFor('1.34.3'));
      expect(requests).to.eql([]);
    });

    it('are the newest in the cache with no network, or else the usual release', async () => {
      for (const version of ['1.36.9', '1.36.10', '1.36.11-rc.0', '1.37.0']) putInCache(version);
      await once(server.close(), 'close');
      expect(await versionsFor('1.36,1.32', { mirror: `${mirror}?token=s3cret` })).to.eql(['1.36.10', '1.32.3']);
      expect(progress[0])
        .to.match(/may not be its newest release: .*ECONNREFUSED/)
        .and.not.include('s3cret');
    });

    it('are the newest on conda-forge if the host has no answer', async () => {
      const pkgs = ['1.35.2', '1.35.10', '1.35.0'].map((version) => ({ name: 'kubernetes-server', version }));
      write('path/micromamba', printing(JSON.stringify({ result: { pkgs } })));
      expect(await versionsFor('1.35')).to.eql(['1.35.10']);
    });

    it('are refused if nothing names a release of it, and skipped inside a range', async () => {
      files.set(stable('1.35'), '<html>').set(stable('1.36'), 'v1.37.1');
      for (const minor of ['1.35', '1.36', '1.38']) {
        const error = await versionsFor(minor).catch((thrown) => thrown);
        expect(error).to.be.instanceOf(InputError);
        expect(error.message).to.include(`stable-${minor}.txt`).and.include('all three numbers');
      }
      const inRange = await releasesOf(callerFor('1.34.3..1.36.1'));
      expect(inRange.map(({ unavailable }) => unavailable !== undefined)).to.eql([false, true, false]);
    });

    it('wait for a busy host if there is nothing else', async () => {
      files.set(
        stable('1.37'),
        inTurn(busy, (response) => response.end('v1.37.2')),
      );
      expect(await versionsFor('1.37')).to.eql(['1.37.2']);
    });

    it('are not looked for where a maintainer’s build gives the version', async () => {
      const binaries = path.dirname(write('build/kube-apiserver', printing('Kubernetes v1.36.0-rc.1')));
      expect([await versionsFor('1.36', { binaries }), requests]).to.eql([['1.36.0-rc.1'], []]);
    });
  });

  describe('in a maintainer’s folder', () => {
    it('give the version, and what is lacking comes from that release', async () => {
      const apiServer = write('build/bin/kube-apiserver', printing('Kubernetes v1.34.3-7+5f2c91a-dirty'));
      for (const folder of ['build', 'build/bin']) {
        const found = await find({ version: '1.25.3', folder: path.relative('.', path.join(root, folder)) });
        expect(found).to.include({ apiServer, version: '1.34.3-7+5f2c91a-dirty' });
        expect([found.scheduler, found.etcd].map(says)).to.eql([
          'Kubernetes v1.34.3 kube-scheduler',
          'etcd Version: 3.5.21',
        ]);
      }
    });

    it('need nothing else if all four are there', async () => {
      for (const program of [...KUBERNETES, 'etcd']) write(`build/${program}`, printing('Kubernetes v1.36.0-rc.1'));
      expect((await find({ folder: path.join(root, 'build') })).version).to.equal('1.36.0-rc.1');
      expect(requests).to.eql([]);
    });

    it('take the version that was asked for if they were built without one', async () => {
      write('build/kube-controller-manager', printing('Kubernetes v0.0.0-master+$Format:%H$'));
      expect((await find({ folder: path.join(root, 'build') })).version).to.equal('1.34.3');
    });

    it('are refused, before any download, if the folder is wrong', async () => {
      const refusalOf = (name) => refusal({ folder: path.join(root, name) });
      write('broken/kube-apiserver', '#!/bin/sh\necho no such library >&2; exit 1');
      write('mute/kube-apiserver', printing('hello'));
      fs.chmodSync(write('plain/etcd', ''), 0o644);
      expect(await refusalOf('nowhere')).to.include('does not exist');
      expect(await refusalOf('mute/kube-apiserver')).to.include('is not a folder');
      expect(await refusalOf('path')).to.include('holds no control-plane program');
      expect(await refusalOf('broken')).to.include('no such library');
      expect(await refusalOf('mute')).to.include('printed "hello"');
      expect(await refusalOf('plain')).to.include('chmod +x');
      expect(requests).to.eql([]);
    });
  });
});
