import { expect } from 'chai';
import { load } from 'js-yaml';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scriptWithoutCredentials, withoutCredentials } from '#lib/run/handover/credentials.js';
import { handOver } from '#lib/run/handover/handover.js';
import { inputsOfScript, pathInScript } from '#lib/scenario/script-inputs.js';
import { POD, stepFile } from '../steps/load.js';
import { folderWith } from '../support/cli.js';

describe("a report's copy of the user's files", () => {
  it('has no credential', () => {
    const documents = [
      { kind: 'Secret', data: { a: 'hunter2' }, stringData: { b: 'hunter2' } },
      { env: [{ name: 'DB', value: 'hunter2' }], parameters: [{ name: 'db.password', value: 'hunter2' }] },
      { args: ['--db-password=hunter2', '--token', 'hunter2', 'postgres://app:hunter2@db'] },
      { kind: 'ConfigMap', data: { 'app.ini': 'user=app\npassword = "hunter2"', apiKey: 'hunter2' } },
      { spec: { pem: '-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----' } },
      { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{"data":{"a":"hunter2"}}' } },
      { mirror: 'https://hunter2@mirror.example/', headers: ['Authorization: Bearer hunter2hunter2'] },
    ];
    for (const document of documents) expect(JSON.stringify(withoutCredentials(document))).not.to.include('hunter2');
  });

  it('has no comment, as one can hold a credential', () => {
    const file = join(folderWith({ 'pod.yaml': `# stringData: { a: hunter2 }\n${POD}` }), 'pod.yaml');
    const folder = folderWith();
    const copy = readFileSync(join(folder, handOver({ folder, run: {} }, [file])(file)), 'utf8');
    expect(copy).not.to.include('hunter2');
    expect(load(copy)).to.deep.equal(load(POD));
  });

  it('has no credential that a script quotes, and keeps what the script computes', () => {
    for (const [source, copy] of [
      ["const dbPassword = 'hun\\'ter2';", "const dbPassword = 'removed';"],
      ['login({ "token": "hunter2", user: "qa" });', 'login({ "token": "removed", user: "qa" });'],
      [
        "const env = [{ name: 'DB_PASSWORD', value: 'hunter2' }];",
        "const env = [{ name: 'DB_PASSWORD', value: 'removed' }];",
      ],
      ["run(['--api-key=hunter2', 'https://qa:hunter2@db']);", "run(['--api-key=removed', 'https://removed@db']);"],
      ["headers.set('a', 'Bearer hunter2hunter2');", "headers.set('a', 'Bearer removed');"],
      ['use(`-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----`);', 'use(`removed`);'],
      ["say(ok ? 'check the credentials' : 'all is well');"],
      ['const token = process.env.TOKEN, secret = `${token}!`, flag = `--token=${token}`;'],
      ["await node.taint('secret=true:NoExecute'); find('token=', 'a'); // Basic scheduling"],
    ])
      expect(scriptWithoutCredentials(source)).to.equal(copy ?? source);
  });

  it('keeps all that bears on an eviction', () => {
    const document = {
      steps: [{ taint: 'secret=true:NoSchedule' }, { untaint: 'token:NoExecute-' }],
      tolerations: [{ key: 'secret', value: 'true' }],
      volumes: [{ secret: { secretName: 'tls' } }],
      env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }],
      automountServiceAccountToken: false,
    };
    expect(withoutCredentials(document)).to.deep.equal(document);
  });

  it('keeps the layout of files from elsewhere, and makes an absolute path relative', () => {
    const [manifests, folder] = [folderWith({ 'pod.yaml': POD }), folderWith()];
    const steps = join(folderWith({ 'a.yaml': stepFile(`create: ${manifests}/pod.yaml`) }), 'a.yaml');
    const pathOf = handOver({ folder, run: {} }, [steps, join(manifests, 'pod.yaml')]);
    const [, path] = /create: (.*)/.exec(readFileSync(join(folder, pathOf(steps)), 'utf8'));
    expect(readFileSync(join(folder, pathOf(steps), '..', path), 'utf8')).to.equal(POD);
  });

  it("leaves out a kubeconfig, and overwrites none of the user's own files", () => {
    const secret = 'apiVersion: v1\nkind: Secret\nstringData: { a: hunter2 }\n';
    const cwd = folderWith({ 'a.yaml': secret, 'out/a.yaml': 'mine', 'qa.yaml': 'kind: Config\nclusters: []' });
    const [before, runs] = [process.cwd(), [{}, {}]];
    process.chdir(cwd);
    try {
      for (const [index, folder] of ['.', 'out'].entries())
        handOver({ folder, run: runs[index] }, [join(cwd, 'a.yaml'), join(cwd, 'qa.yaml')]);
    } finally {
      process.chdir(before);
    }
    expect(runs).to.deep.equal([{ inputs: [] }, { inputs: ['evictest-inputs/a.yaml'] }]);
    expect(['a.yaml', 'out/a.yaml'].map((name) => readFileSync(join(cwd, name), 'utf8'))).to.deep.equal([
      secret,
      'mine',
    ]);
  });

  it('loses a file that the next run of dev does not use', () => {
    const [files, session] = [folderWith({ 'a.yaml': POD, 'b.yaml': POD }), { folder: folderWith(), run: {} }];
    handOver(session, [join(files, 'a.yaml'), join(files, 'b.yaml')]);
    handOver(session, [join(files, 'a.yaml')]);
    expect(readdirSync(join(session.folder, 'evictest-inputs'))).to.deep.equal(['a.yaml']);
    expect(readdirSync(files)).to.have.length(2);
  });

  it('keeps a copy that the next run of dev reads', () => {
    const [file, session] = [join(folderWith({ 'a.yaml': POD }), 'a.yaml'), { folder: folderWith(), run: {} }];
    const copy = join(session.folder, handOver(session, [file])(file));
    handOver(session, [copy]);
    expect(readFileSync(copy, 'utf8')).to.equal(POD);
  });

  it('has the modules and manifests that a script names', () => {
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
  it("counts from the script's folder, and under plain Mocha first from the working folder", () => {
    const folder = folderWith({ 'package.json': '{}', 'only-here.yaml': POD });
    const file = join(folder, 'a.spec.js');
    expect(pathInScript({ file }, 'package.json')).to.equal(join(folder, 'package.json'));
    expect(pathInScript({ file, isFromMocha: true }, 'package.json')).to.equal(join(process.cwd(), 'package.json'));
    expect(pathInScript({ file, isFromMocha: true }, 'only-here.yaml')).to.equal(join(folder, 'only-here.yaml'));
  });
});
