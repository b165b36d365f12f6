const json = JSON.stringify;

const DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'stores.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Store', plural: 'stores' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

/** A distribution's configuration in `conf`, and scenarios that pass only if each part of it has reached the cluster. */
export const distribution = ({ gracePeriod }) => ({
  'conf/qa.yaml': `
featureGates: { DRADeviceTaints: true }
apiServerFlags:
  - --admission-control-config-file=admission.json
  - --default-not-ready-toleration-seconds=42
controllerManagerFlags: ['--node-monitor-grace-period=${gracePeriod}', '--node-monitor-period=500ms', '--controllers=*,-job-controller']
schedulerFlags: [--config=scheduler.json]
setup: [setup]
accept: [{ issue: 'kubernetes/kubernetes#108982', reason: TICKET-123, until: 2999-01-01 }]
`,
  'conf/admission.json': json({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'AdmissionConfiguration',
    plugins: [{ name: 'PodSecurity', path: 'pod-security.json' }],
  }),
  'conf/pod-security.json': json({
    apiVersion: 'pod-security.admission.config.k8s.io/v1',
    kind: 'PodSecurityConfiguration',
    defaults: { enforce: 'baseline' },
    exemptions: { namespaces: ['kube-system', 'local-path-storage'] },
  }),
  'conf/scheduler.json': json({
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    clientConnection: { kubeconfig: '/no/such/kubeconfig' },
    profiles: [{ schedulerName: 'default-scheduler' }, { schedulerName: 'ours' }],
  }),
  // In the wrong order on purpose.
  'conf/setup/a.json': json({
    apiVersion: 'example.com/v1',
    kind: 'Store',
    metadata: { name: 'main', namespace: 'shop' },
  }),
  'conf/setup/b.json': json(DEFINITION),
  'conf/setup/c.json': json({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }),
  'conf/setup/d.json': json({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default', labels: { a: 'b' } } }),

  'flags.mjs': `
import { expect, scenario } from 'evictest';

scenario('flags', { needs: { workloads: true } }, async (t) => {
  const { api } = t.runtime;
  const containers = [{ name: 'main', image: 'registry.k8s.io/pause:3.10' }];
  const podWith = (name, spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { containers, ...spec } });

  const { body } = await api.transport.exchange({ method: 'GET', path: '/metrics', timeoutMs: 10000 });
  expect(/name="DRADeviceTaints".*} (\\d)/.exec(body)[1], 'the gate').to.equal('1');
  const refusal = await api.create('/api/v1/namespaces/shop/pods', podWith('host', { hostPID: true })).catch(String);
  expect(String(refusal)).to.include('violates PodSecurity "baseline');
  expect((await api.get('/apis/example.com/v1/namespaces/shop/stores/main')).kind).to.equal('Store');
  expect((await api.get('/api/v1/namespaces/default')).metadata.labels.a).to.equal('b');
  await t.create({ apiVersion: 'example.com/v1', kind: 'Store', metadata: { name: 'mine' } });

  const template = { spec: { containers, restartPolicy: 'Never' } };
  await api.create('/apis/batch/v1/namespaces/shop/jobs', { metadata: { name: 'idle' }, spec: { template } });
  const [pod] = await t.create(podWith('web', { schedulerName: 'ours' }), { scheduled: true, wait: true });
  await expect(pod).to.haveToleration('node.kubernetes.io/not-ready:NoExecute for 42s');
  // Longer than the shortest grace period here, so a node with no heartbeat would fail.
  await expect(pod).to.keepRunning('3s');
  expect((await api.get('/apis/batch/v1/namespaces/shop/jobs/idle')).status, 'with no Job controller').to.eql({});
});`,
  // The edit must come after the controller has set its timer, and more than a lag budget before that timer ends.
  'extended.yaml': `
steps:
  - { run: web, tolerates: ['a:NoExecute for 8s'] }
  - taint: a:NoExecute
  - wait: budget
  - tolerate: a:NoExecute for 60s
`,
});
