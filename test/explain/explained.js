import { accountsOf } from '#lib/commands/explain/account.js';
import { cancellationsOf } from '#lib/commands/explain/cancellations.js';
import { incidentOf } from '#lib/commands/explain/incident.js';
import { readEvidence } from '#lib/commands/explain/input/read-evidence.js';
import { statementOf } from '#lib/commands/explain/steps/statement.js';
import { judge } from '#lib/model/judge.js';
import { fold } from '#lib/report/histories.js';
import { expect } from 'chai';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';
import { folderOfLogs } from './compare.js';

const NO_COLOURS = new Proxy({}, { get: () => (text) => text });

/** What `explain` makes of these files of entries, or of one log. `steps` is the text of a step file. */
export async function explained(files, { steps, ...question } = {}) {
  const { clusters } = await readEvidence([
    folderOfLogs(files.entries instanceof Array ? { 'audit.log': files.entries } : files),
  ]);
  const statement = steps && statementOf(join(folderWith({ 'steps.yaml': steps }), 'steps.yaml'), 2000);
  const usual = { id: 'incident', title: '', replay: '', kubernetes: '1.32.3', lagBudgetMs: 2000, clockSkewMs: 3000 };
  const incident = incidentOf(clusters[0], { ...usual, steps: statement, ...question });
  const { timeline, outcomes } = fold(incident.entries);
  const result = judge(timeline, outcomes);
  return {
    ...result,
    incident,
    timeline,
    kinds: result.violations.map(({ kind }) => kind),
    account: accountsOf({ incident, timeline, outcomes, result }, NO_COLOURS).join('\n\n'),
    harms: cancellationsOf(incident, timeline, outcomes, result.violations).map(({ harm }) => harm),
  };
}

export function expectOpen({ verdict, reason, violations }, words) {
  expect([verdict, violations]).to.deep.equal(['inconclusive', []]);
  expect(reason).to.match(words);
}
