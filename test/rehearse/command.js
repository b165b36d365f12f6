import { evictest, folderWith } from '../support/cli.js';

/** Runs it in a new folder with these files. `answers` has `disruption outcome` for each workload's problems, by its name. */
export async function rehearse(files, ...args) {
  const cwd = folderWith(files);
  const outcome = await evictest(['rehearse', ...args], { cwd });
  const { problems = [] } = outcome.run ?? {};
  const answers = {};
  for (const { name, disruption, outcome: what } of problems)
    answers[name] = [...(answers[name] ?? []), `${disruption} ${what}`].sort();
  const problem = (name, disruption) => problems.find((one) => one.name === name && one.disruption === disruption);
  return { ...outcome, cwd, answers, problem };
}

export const LOSSES = (outcome) => [`node-loss ${outcome}`, `zone-loss ${outcome}`];
