import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest } from '../support/cli.js';
import { huntAround, withoutEvicts } from '../support/hunt-around.js';

/** The example operator, whose webhook refuses the deletion of a Store while `condition` holds. */
function guarding(condition) {
  const cwd = withoutEvicts({
    'deploy.yaml': [['[CREATE, UPDATE]', '[DELETE]']],
    'webhook.mjs': [
      ['const MOST_REPLICAS', 'let asked = 0;\nconst MOST_REPLICAS'],
      ['request.object.spec.replicas <= MOST_REPLICAS', `!(${condition})`],
    ],
  });
  writeFileSync(
    join(cwd, 'leaves.yaml'),
    'steps: [create: store.yaml, { expect: ready, pod: deployment/main-gateway }]',
  );
  return cwd;
}

describe("an operator's webhook that refuses the undo", () => {
  it('is asked again, and the next scenario runs', async () => {
    const { exitCode, run, all } = await evictest(['run', 'leaves.yaml', '--repeat', '2'], {
      cwd: guarding('++asked % 3'),
    });
    expect([exitCode, run.results.length], all).to.eql([0, 2]);
  });

  it('ends a run with the cause, if it never gives in', async () => {
    const { exitCode, all } = await evictest(['run', 'leaves.yaml', '--repeat', '2'], { cwd: guarding('true') });
    expect(exitCode, all).to.equal(2);
    expect(all).to.match(/could not be undone.*stores.storage.example.com" denied/);
  });

  it('costs a hunt only that control plane', async () => {
    const flags = ['--for', '1s', '--shrink-for', '0', '--control-planes', '1'];
    const { run, trials, all } = await huntAround(guarding('++asked > 3'), flags);
    expect([run.errors, trials.length > 0], all).to.eql([[], true]);
    expect(all).to.include('Each such one is replaced');
  });
});
