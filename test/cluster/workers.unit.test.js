import { chooseWorkers } from '#lib/cluster/kind/workers.js';
import { expect } from 'chai';

const GIB = 2 ** 30;
const ROOMY = { freeBytes: 15 * GIB, inotifyInstances: 512, inotifyWatches: 524_288 };

describe("the default number of kind's workers", () => {
  for (const [what, machine, useful, workers, reason] of [
    ['a roomy machine', ROOMY, 50, 8, 'the most by default'],
    ['few scenarios', ROOMY, 3, 3, 'the scenarios can use no more'],
    ['one scenario', ROOMY, 1, 2, 'the scenarios can use no more'],
    ['little memory', { ...ROOMY, freeBytes: 5.4 * GIB }, 50, 4, '5.4 GiB of memory'],
    ['hardly any memory', { ...ROOMY, freeBytes: GIB }, 50, 2, '1.0 GiB of memory'],
    ['the usual limit on inotify instances', { ...ROOMY, inotifyInstances: 128 }, 50, 2, 'max_user_instances is 128'],
    ['twice that limit', { ...ROOMY, inotifyInstances: 256 }, 50, 8, 'the most by default'],
    ['the old limit on inotify watches', { ...ROOMY, inotifyWatches: 8192 }, 50, 2, 'max_user_watches is 8192'],
    ['an engine in a virtual machine', undefined, 50, 2, 'limits are unknown'],
  ]) {
    it(`is ${workers} for ${what}`, () => {
      const choice = chooseWorkers(machine, useful);
      expect(choice.workers).to.equal(workers);
      expect(choice.reason).to.include(reason);
    });
  }
});
