import { expect, scenario } from 'evictest';

const GPU = 'example.com/gpu';

scenario(
  'device-extended-resource',
  {
    title: 'a device taint evicts a pod that asks for its device as an extended resource',
    suite: 'devices',
    seconds: 8,
    needs: { devices: true, minVersion: '1.34.0', featureGates: { DRAExtendedResource: true } },
    provokes: 'kubernetes/kubernetes#141290',
  },
  async (t) => {
    const device = await t.device();
    const containers = [{ name: 'main', image: 'registry.k8s.io/pause:3.10', resources: { limits: { [GPU]: 1 } } }];
    await t.create({
      apiVersion: 'resource.k8s.io/v1',
      kind: 'DeviceClass',
      metadata: { name: 'gpu.example.com' },
      spec: { extendedResourceName: GPU },
    });
    // The scheduler's watches are not ordered with each other.
    await t.waitBudget();
    const [pod] = await t.create(
      { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'trainer' }, spec: { containers } },
      { scheduled: true, wait: true },
    );
    if (!pod) throw new Error('The pod was not created.');

    await device.taint('unhealthy:NoExecute', { by: 'driver' });
    await expect(pod).to.be.evicted();
  },
);
