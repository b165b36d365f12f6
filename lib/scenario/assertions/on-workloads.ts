import type { PodLife } from '../../model/history/lives.js';
import { sleep } from '../../support/clock.js';
import { inSeconds } from '../../support/duration.js';
import type { TestNode } from '../node.js';
import type { Workload } from '../workload.js';
import { conclude, timeToConverge } from './conclude.js';
import { describePods } from './objections.js';
import { aboutSubject, livePodsOf, subjectOf } from './subject.js';

export async function runOn(workload: Workload, nodes: TestNode | TestNode[], inTime?: string): Promise<void> {
  const { runtime } = workload;
  const subject = subjectOf(workload);
  const wanted = [nodes]
    .flat()
    .map(({ name }) => name)
    .sort();
  const holds = () => {
    const pods = livePodsOf(subject);
    const used = [...new Set(pods.map(({ node }) => node?.name))].sort();
    const single = workload.kind !== 'DaemonSet' || pods.length === used.length;
    return single && pods.every(({ phase }) => phase === 'Running') && used.join() === wanted.join();
  };
  const isWellPlaced = ({ phase, node }: PodLife) => phase === 'Running' && wanted.includes(node?.name ?? '');
  const passed = await runtime.until(holds, timeToConverge(runtime, inTime));
  const observed =
    describePods(
      subject,
      livePodsOf(subject).sort((a, b) => Number(isWellPlaced(a)) - Number(isWellPlaced(b))),
    ) || 'it has no pod';
  conclude(runtime, {
    check: 'runOn',
    passed,
    ...aboutSubject(subject),
    expected: `to run on exactly ${wanted.join(', ') || 'no node'}`,
    observed,
  });
}

/** A workload's status is not recorded, so this one reads. The server leaves out a counter that is 0. */
export async function status(workload: Workload, field: string, wanted: number, inTime?: string): Promise<void> {
  const { runtime } = workload;
  const subject = subjectOf(workload);
  const deadline = timeToConverge(runtime, inTime);
  const read = async () => (await workload.read<{ status?: Record<string, unknown> }>()).status?.[field] ?? 0;
  let value = await read();
  for (; value !== wanted && runtime.now() < deadline(); value = await read()) await sleep(100, runtime.signal);
  const observed = `it is ${JSON.stringify(value)} at ${inSeconds(runtime.now())}`;
  conclude(runtime, {
    check: 'status',
    passed: value === wanted,
    subject: subject.label,
    expected: `to report ${field} ${wanted}`,
    observed,
    about: { workload: subject.workload, field, value: wanted },
  });
}
