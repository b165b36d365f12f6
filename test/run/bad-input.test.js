import { expect } from 'chai';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith, processesWith, scriptWith } from '../support/cli.js';

const file = (name, content) => join(folderWith({ [name]: content }), name);
const onPath = (programs) => ({ PATH: folderWith(programs) });
const WORKS = '#!/bin/sh\nexit 0\n';

const DIES = '#!/bin/sh\n[ "$1" = --version ] && exec echo Kubernetes v1.34.3\necho "bad build" >&2; exit 7\n';

const CASES = [
  ['an unknown id', ['retaintt'], /no scenario "retaintt"\. Did you mean "retaint"/],
  ['an unknown suite', ['--suite', 'race'], /Did you mean "races"/],
  ['an unknown flag', ['--clutser', 'kind'], /unknown option.*\n.*--cluster/],
  // "1.34" stands for the newest release of 1.34.
  ['half a version that is too old', ['--kubernetes', '1.9'], /--kubernetes: .*all three numbers/],
  ['a duration with no unit', ['--lag-budget', '2'], /--lag-budget: "2" has no unit/],
  ['a fractional time scale', ['--time-scale', '1.5'], /--time-scale: .*whole number/],
  ['a shard out of range', ['--shard', '5/4'], /--shard: /],
  ['a bad variable', [], /--repeat: "many"/, { EVICTEST_REPEAT: 'many' }],
  ['a grep that selects nothing', ['--grep', 'no-such-thing'], /--grep "no-such-thing" selects no scenario/],
  ['a grep that is no regular expression', ['--grep', '('], /--grep: Invalid regular expression/],
  ['an unknown reporter', ['--reporter', 'jsno'], /--reporter: "jsno" is not one of .*Did you mean "json"/],
  ['a module that is no reporter', ['--reporter', 'node:os'], /--reporter: node:os does not start/],
  ['a missing file', ['gone.ts'], /no file gone\.ts/],
  ['a script that does not parse', [scriptWith('scenario((')], /mine\.ts does not load/],
  [
    'a top-level await that never settles',
    [scriptWith('await new Promise(() => {});')],
    /does not load: an await at its top level/,
  ],
  ['a script that exits as it loads', [scriptWith('process.exit(0);')], /does not load: .*may not call process\.exit/],
  ['a script with no scenario', [scriptWith('')], /defines no scenario/],
  ['a misspelt need', [scriptWith("scenario('a', { needs: { node: 2 } }, () => {});")], /Did you mean "nodes"/],
  [
    'one id twice',
    [scriptWith("scenario('a', {}, () => {}); scenario('a', {}, () => {});")],
    /Two scenarios have the id "a"/,
  ],
  ['an output folder that cannot be made', ['--out', join(file('taken', ''), 'out')], /Cannot write to .*--out/],
  [
    'an existing cluster that is not named',
    ['--cluster', 'existing'],
    /never used unasked/,
    { KUBECONFIG: file('config', '') },
  ],
  ['no consent to any node', ['--kubeconfig', 'any'], /Say which nodes/],
  [
    'a kubeconfig for the embedded cluster',
    ['--cluster', 'embedded', '--kubeconfig', 'any'],
    /goes with --cluster existing/,
  ],
  [
    'a broken kubeconfig',
    ['--kubeconfig', file('config', 'users:\n- user: {token: s3cret\n'), '--simulated-nodes'],
    /^(?![^]*s3cret)[^]*Cannot read the kubeconfig/,
  ],
  ['no kind', ['--cluster', 'kind'], /kind is not on the PATH/, onPath({})],
  ['no Docker', ['--cluster', 'kind'], /docker is not on the PATH/, onPath({ kind: WORKS })],
  [
    'no Docker engine',
    ['--cluster', 'kind'],
    /No Docker engine answers/,
    onPath({ kind: WORKS, docker: '#!/bin/sh\necho cannot connect >&2; exit 1\n' }),
  ],
  [
    'a control-plane program that dies as it starts',
    ['untolerated', '--binaries', folderWith({ 'kube-controller-manager': DIES })],
    /kube-controller-manager exited with status 7[^]*bad build/,
  ],
];

describe('bad input to run', () => {
  for (const [what, args, message, env] of CASES) {
    it(`${what} exits 2 with the cause, and leaves nothing`, async () => {
      const { exitCode, stderr, temp } = await evictest(['run', ...args], { env });
      expect(stderr)
        .to.match(message)
        .and.not.match(/^\s+at .*:\d+/m);
      expect([exitCode, readdirSync(temp), await processesWith(temp)]).to.deep.equal([2, [], []]);
    });
  }
});
