import { ROLES } from '#lib/cluster/existing/permissions.js';
import { settingsJsonSchema } from '#lib/settings/file/schema.js';
import { stepsJsonSchema } from '#lib/steps/schema.js';
import { execa } from 'execa';
import { dump } from 'js-yaml';
import { MAIN } from '../support/cli.js';
import { optionsPage } from './options-page.js';
import { scenarioReferences } from './scenario-references.js';

const NOTICE = 'Written by `npm run docs`. Do not edit.';
const ROLE_PURPOSES = {
  evictest: 'The catalogue on real nodes. Your own manifests also need "create" on their kinds.',
  'evictest-simulated-nodes': 'With the role above, for --simulated-nodes.',
  'evictest-devices': 'With the two roles for --simulated-nodes, for scenarios that use devices.',
  'evictest-rehearse': 'For "evictest rehearse", by itself. It reads no Secret, and changes nothing.',
  'evictest-watch': 'For "evictest watch", by itself.',
  'evictest-watch-devices': 'Optional, with evictest-watch: "evictest watch" then judges device taints too.',
  'evictest-watch-leader': 'Optional, with evictest-watch: "evictest watch" then sees how long a restart took.',
  'evictest-workloads':
    'Optional, for "evictest run" and "evictest watch": a change in the scale of a workload is then seen.',
};

const print = async (...args) => (await execa(process.execPath, [MAIN, ...args], { extendEnv: false })).stdout;

async function catalogue() {
  const scenarios = JSON.parse(await print('list', '--json'));
  const headings = { core: 'core', races: 'races', devices: 'devices', nightly: 'Only in nightly', scale: 'scale' };
  const sections = Object.entries(headings).map(([suite, heading]) => {
    const rows = scenarios
      .filter(({ suites }) => suites[0] === suite)
      .map(({ id, title }) => `| \`${id}\` | ${title} |`);
    return `## ${heading}\n\n| id | what should happen |\n| --- | --- |\n${rows.join('\n')}\n`;
  });
  return [`# The catalogue\n\n${NOTICE}\n\n\`nightly\` is every scenario but those of \`scale\`.\n`, ...sections].join(
    '\n',
  );
}

function roles() {
  const documents = Object.entries(ROLES).map(([name, rules]) => {
    const document = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name },
      rules,
    };
    return `# ${ROLE_PURPOSES[name]}\n${dump(document, { flowLevel: 3, noRefs: true, quotingType: '"' })}`;
  });
  return `# ${NOTICE}\n${documents.join('---\n')}`;
}

/** The pages of the manual that come from the code, by path. */
export async function references() {
  return {
    'docs/reference/options.md': optionsPage(NOTICE),
    ...scenarioReferences(),
    'docs/catalogue.md': await catalogue(),
    'docs/clusterrole.yaml': roles(),
    'docs/settings.schema.json': `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
    'docs/steps.schema.json': `${JSON.stringify(stepsJsonSchema(), null, 2)}\n`,
  };
}
