const CAPACITY = { cpu: '256', memory: '1Ti', 'ephemeral-storage': '1Ti', pods: '1000' };

export function simulatedStatus(ready: boolean, kubeletVersion: string): object {
  const time = new Date();
  const condition = (type: string, holds: boolean, reason: string) => {
    return { type, status: holds ? 'True' : 'False', reason, lastHeartbeatTime: time, lastTransitionTime: time };
  };
  const pressures = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) =>
    condition(type, false, 'Simulated'),
  );
  const nodeInfo = { kubeletVersion: `v${kubeletVersion}`, operatingSystem: 'linux', architecture: 'amd64' };
  const conditions = [condition('Ready', ready, ready ? 'KubeletReady' : 'KubeletNotReady'), ...pressures];
  return { capacity: CAPACITY, allocatable: CAPACITY, conditions, nodeInfo };
}
