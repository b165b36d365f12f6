import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { outcomesOf } from '../support/expected-verdicts.js';

describe('the catalogue, with other versions, flags and workloads', () => {
  it('shows the bugs of 1.25.3 and of 1.18.8, and ends with a grid', async () => {
    const ids = ['lost-eviction', 'statefulset-lost-eviction', 'partial-untaint', 'taint-erased', 'daemonset-surge'];
    ids.push(
      'job-work-redone',
      'daemonset-pod-succeeded',
      'drain-blocked',
      'drain-paced',
      'device-untolerated-by-rule',
      // These versions do not start with its feature gate.
      'device-extended-resource',
    );
    const { run, stdout, all, exitCode } = await evictest(['run', ...ids, '--kubernetes', '1.25.3,1.18.8']);
    const on = (version) =>
      Object.values(outcomesOf(run.results.filter(({ kubernetes }) => kubernetes === version))).map((outcome) =>
        outcome.replace('kubernetes/kubernetes', ''),
      );

    expect(on('1.25.3'), all).to.deep.equal([
      '#107543',
      '#107543',
      'pass',
      '#128304',
      '#118823',
      'pass',
      '#117018',
      'pass',
      'pass',
      'skipped',
      'skipped',
    ]);
    expect(on('1.18.8'), all).to.deep.equal([
      '#107543',
      '#107543',
      '#90794',
      '#128304',
      'skipped',
      '#96363',
      '#117018',
      'pass',
      'pass',
      'skipped',
      'skipped',
    ]);
    expect(stdout).to.match(/^\s*partial-untaint\s+.*(pass.*known|known.*pass)/m);
    expect(stdout).to.include('fixed in 1.33.0').and.include('the eviction was lost');
    expect(exitCode).to.equal(0);
  });

  it("default-tolerations fails with the plugin off, and reports a cluster's own seconds", async () => {
    const [off, own] = await Promise.all(
      ['--disable-admission-plugins=DefaultTolerationSeconds', '--default-not-ready-toleration-seconds=42'].map(
        async (flag) => {
          const cluster = await startCluster({ apiServerFlags: [flag] });
          return evictest([
            'run',
            'default-tolerations',
            '--kubeconfig',
            cluster.kubeconfig,
            '--simulated-nodes',
          ]).finally(cluster.stop);
        },
      ),
    );
    expect([off.exitCode, own.exitCode], off.all + own.all).to.deep.equal([1, 0]);
    expect(own.stdout).to.include('not-ready for 42 s');
  });

  describe("with the user's own workloads", () => {
    const workload = (kind, name, tolerations) =>
      JSON.stringify({
        apiVersion: 'apps/v1',
        kind,
        metadata: { name },
        spec: {
          template: {
            spec: {
              containers: [{ name: 'main', image: 'example.invalid/x', env: [{ name: 'PASSWORD', value: 'hunter2' }] }],
              tolerations,
            },
          },
        },
      });
    const xyz = { key: 'xyz', value: 'true', effect: 'NoSchedule' };
    let outcome;
    before(async () => {
      const manifests = folderWith({
        'exporter.json': workload('Deployment', 'metrics-exporter', [xyz]),
        'core.json': workload('StatefulSet', 'object-core', [xyz]),
        'plugin.json': workload('DaemonSet', 'csi-plugin', [{ operator: 'Exists' }]),
        'provider.json': workload('Deployment', 'provider-server', [{ ...xyz, key: 'example.com/storage' }]),
      });
      outcome = await evictest(['run', 'toleration-propagation', '--manifests', manifests]);
    });

    it('toleration-propagation names the one Deployment that was left out', () => {
      const [{ observed }, ...others] = outcome.results['toleration-propagation'].violations;
      expect(observed).to.match(/^at [\d.]+ s, Deployment provider-server \(pod [\w-]+\) lacks xyz=true:NoSchedule$/);
      expect([others, outcome.exitCode]).to.deep.equal([[], 1]);
    });

    it('saves the logs of a failed run, with no key, token or password in any file', () => {
      const files = readdirSync(outcome.out, { recursive: true, withFileTypes: true }).filter((entry) =>
        entry.isFile(),
      );
      expect(files.map(({ name }) => name)).to.include.members([
        'kube-controller-manager.log',
        'junit_nightly.xml',
        'index.html',
      ]);
      for (const { parentPath, name } of files) {
        expect(readFileSync(join(parentPath, name), 'utf8'), name).not.to.match(
          /hunter2|PRIVATE KEY|Bearer |\b[0-9a-f]{48}\b/,
        );
      }
    });
  });
});
