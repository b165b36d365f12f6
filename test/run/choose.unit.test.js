import { expect } from 'chai';
import { relative } from 'node:path';
import { gridOf } from '#lib/report/grid.js';
import { versionChangesOf } from '#lib/report/terminal/summary.js';
import { releasesOf } from '#lib/run/cluster/releases.js';
import { scenarioFilesIn } from '#lib/settings/scenario-files.js';
import { readSettings } from '#lib/settings/settings.js';
import { ended, failing, passing } from '../report/histories.js';
import { judged, runOf } from '../report/runs.js';
import { POD, stepFile } from '../steps/load.js';
import { evictest, folderWith } from '../support/cli.js';

describe('--kubernetes', () => {
  it('picks a release with a node image for a minor version on kind, and says which', async () => {
    const [settings, said] = [readSettings({ cluster: 'kind', kubernetes: '1.32,1.34.0,1.36' }), []];
    const releases = await releasesOf({ settings, say: (text) => said.push(text) });
    expect(releases.map(({ version }) => version)).to.deep.equal(['1.32.3', '1.34.0', '1.36.4']);
    expect(said).to.deep.equal(['Kubernetes 1.32 stands for 1.32.3.', 'Kubernetes 1.36 stands for 1.36.4.']);
  });

  it('takes each minor version of a range', () => {
    const minors = (range) => readSettings({ kubernetes: range }).versions.map((one) => Number(one.split('.')[1]));
    expect(minors('1.25..1.34')).to.deep.equal([25, 26, 27, 28, 29, 30, 31, 32, 33, 34]);
    expect([minors('v1.33.2..1.36'), minors('1.34..1.34')]).to.deep.equal([[33, 34, 35, 36], [34]]);
    expect(() => minors('1.34..1.25')).to.throw('older one first');
  });

  it('says where the verdict changes, and passes over a version that was skipped', () => {
    const histories = [
      ...['1.29.4', '1.32.3'].map((kubernetes) => failing({ kubernetes })),
      ended('skipped', 'no build', { kubernetes: '1.30.3' }),
      passing({ kubernetes: '1.33.4' }),
      ...['1.29.4', '1.33.4'].map((kubernetes) => passing({ id: 'steady', kubernetes })),
    ];
    expect(versionChangesOf(gridOf(runOf(histories.map((entries) => judged(entries)))))).to.deep.equal([
      'The verdict of untolerated changes: fail from 1.29.4 to 1.32.3, then pass on 1.33.4.',
    ]);
  });
});

describe('a folder of scenarios', () => {
  const GOOD = {
    'a.yaml': stepFile('create: pod.yaml'),
    'pod.yaml': POD,
    'more/b.ts': "import { scenario } from 'evictest';\nscenario('b', {}, () => console.log('b'));",
    'more/helper.ts': 'export const one = 1;',
    'chart/values.yaml': 'replicas: 1',
    'chart/templates/pod.yaml': 'apiVersion: v1\nkind: {{ .Values.kind }}\n{{- end }}',
    'evictest.yaml': 'repeat: 2',
    'reports/old/results.json': '{}',
    'reports/old/a.yaml': stepFile('run: a'),
  };

  it('is listed without its manifests, settings and reports', async () => {
    const { stdout, stderr } = await evictest(['list', '.', '--json'], { cwd: folderWith(GOOD) });
    expect(JSON.parse(stdout).map(({ file }) => file)).to.deep.equal(['a.yaml', 'more/b.ts']);
    expect(stderr).to.include('chart/values.yaml');
  });

  it('is not listed together with a suite', async () => {
    const { stderr, exitCode } = await evictest(['list', '.', '--suite', 'core'], { cwd: folderWith(GOOD) });
    expect([stderr.includes('not both'), exitCode]).to.deep.equal([true, 2]);
  });

  it('never passes over a step file with a mistake in it', () => {
    const broken = {
      'tab.yaml': 'steps:\n\t- run: a',
      'spelling.yaml': 'step:\n  - kubectl cordon a',
      'list.yaml': '- run: a\n- taint: a:NoExecute',
      'spaces.yaml': 'steps:\u00A0\n\u00A0\u00A0- run: a',
      'comma.json': '{\n  "steps": [{ "run": "a" } { "wait": "1s" }]\n}',
    };
    const folder = folderWith({ ...broken, 'pod.yaml': POD });
    expect(scenarioFilesIn(folder).scenarios.map((file) => relative(folder, file))).to.have.members(
      Object.keys(broken),
    );
  });
});
