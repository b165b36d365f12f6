import Mocha from 'mocha';
import type { Settings } from '../run/settings/settings.js';
import { Batch, type SuiteMember } from './batch.js';
import { Bridge } from './bridge.js';

/** For the `run` command, which prints its own lines as verdicts come. Answers with the exit status. */
export async function runWithMocha(members: readonly SuiteMember[], settings: Settings): Promise<number> {
  const root = new Mocha().suite;
  const bridge = new Bridge((selected) => Promise.resolve(new Batch(selected, settings, true)));
  for (const member of members) {
    bridge.add(member, (title, body) => {
      const test = new Mocha.Test(title, body);
      root.addTest(test);
      return test;
    });
  }
  const runner = new Mocha.Runner(root);
  bridge.attach(runner);
  await new Promise((resolve, reject) => {
    runner.on('fail', (runnable, error: Error) => runnable instanceof Mocha.Hook && reject(error));
    runner.run(resolve);
  });
  return bridge.exitStatus ?? 2;
}
