import { profiled, seconds } from './measure.js';

export async function benchMassEviction() {
  const [rows, cpu] = [[], []];
  for (const [id, pods] of [
    ['mass-eviction', 500],
    ['mass-eviction-5000', 5000],
  ]) {
    const { results, megabytes, cpuMs } = await profiled(['run', id]);
    const { verdict, evictions, remarks } = results[id];
    const rate = /([\d.]+) a second/.exec(remarks.join())?.[1];
    cpu.push(cpuMs);
    rows.push({
      what: `\`${id}\``,
      target: `${pods} judged, in 400 MB`,
      measured: `${verdict}: ${evictions.length} judged, ${rate} a second, ${megabytes} MB`,
      met: verdict === 'pass' && evictions.length === pods && megabytes <= 400,
    });
  }
  const measured = `${(cpu[1] / cpu[0]).toFixed(1)} times: ${cpu.map(seconds).join(' to ')}`;
  return [
    ...rows,
    {
      what: "the harness's CPU time, for ten times the pods",
      target: '10 times',
      measured,
      met: cpu[1] <= 10 * cpu[0],
    },
  ];
}
