import { evictest, folderWith } from '../support/cli.js';
import { huntAround, withoutEvicts } from '../support/hunt-around.js';
import { keepAsEvidence } from './evidence.js';
import { SLOW_RETAINT } from './iterate.js';

const LOST = 'kubernetes/kubernetes#107543';

export async function benchAroundRetaint() {
  const [cwd, rows] = [folderWith({ 'retaint.yaml': SLOW_RETAINT }), []];
  for (const [version, hasIt] of Object.entries({ '1.32.3': true, '1.34.3': false })) {
    const args = ['hunt', 'retaint.yaml', '--time-scale', 'auto', '--kubernetes', version];
    const { run, exitCode, out } = await evictest(args, { cwd });
    if (exitCode !== 0) keepAsEvidence(out);
    const causes = run.findings.map(({ cause }) => cause);
    rows.push({
      what: `a hunt around a retaint of 185 s, on ${version}`,
      target: `${hasIt ? 'the' : 'no'} lost eviction, nothing unexplained, 180 s`,
      measured: `${run.seconds} s, exit status ${exitCode}: ${causes.join(', ')}`,
      met: exitCode === 0 && causes.includes(LOST) === hasIt && run.seconds <= 180,
    });
  }
  return rows;
}

export async function benchAroundOperator() {
  const { run, exitCode, out, trials, perHour } = await huntAround(withoutEvicts());
  if (exitCode !== 0) keepAsEvidence(out);
  return [
    {
      what: "a hunt around the example operator's failover, with no `evicts`",
      target: 'no finding, 1,000 trials an hour, 600 s',
      measured: `${trials.length} trials in ${run.seconds} s, ${perHour} an hour, ${run.findings.length} findings`,
      met: exitCode === 0 && perHour >= 1000 && run.seconds <= 600,
    },
  ];
}
