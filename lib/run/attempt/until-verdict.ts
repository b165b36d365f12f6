import type { Result } from '../../history/results.js';
import type { TestCluster } from '../cluster/test-cluster.js';
import type { HistoryNames } from '../output-folder.js';
import type { Job } from './attempt.js';
import { FurtherAttempts } from './further-attempts.js';
import { retryInconclusive } from './retry.js';

interface Attempts {
  /** The run's output folder. */
  folder: string;
  names: HistoryNames;
  /** How the names of its histories begin. */
  stem: string;
  attempt: (place: Pick<Job, 'history' | 'coverage'>) => Promise<Result>;
  /** Asked before an inconclusive attempt is followed by another. */
  mayRetry: (last: Result) => boolean;
}

/** Makes as many attempts as one result takes: until every workload is met, and again if it is inconclusive. */
export async function untilVerdict(
  testCluster: Pick<TestCluster, 'signal' | 'fail'>,
  { folder, names, stem, attempt, mayRetry }: Attempts,
): Promise<Result> {
  const [history, place] = [names.next(stem), { folder, signal: testCluster.signal }];
  const further = new FurtherAttempts({ ...place, keepAs: (count) => names.next(`${stem}.part${count}`) });
  const once = () => further.run(() => attempt({ history, coverage: further.coverage }));
  const giveUp = (error: unknown) => {
    testCluster.fail(error);
    return undefined;
  };
  const last = await retryInconclusive(await once(), {
    ...place,
    keepAs: (count) => names.next(`${stem}.attempt${count}`),
    again: async (result) => (mayRetry(result) ? once().catch(giveUp) : undefined),
  });
  return further.resultWith(last);
}
