import type { Result } from '../../history/results.js';
import type { Job } from '../../run/attempt/attempt.js';
import { timeScaleOf } from '../../settings/time-scale.js';
import type { TestCluster } from '../../run/cluster/test-cluster.js';
import type { Timing } from '../../steps/plan.js';
import type { Step } from '../../steps/schema.js';
import type { StepList } from '../../steps/step-runner.js';
import { StepValidator } from '../../steps/step-validator.js';
import { Changes } from '../../support/changes.js';
import { sleep } from '../../support/clock.js';
import { compile } from '../../steps/operation.js';

/** More histories would take too long to make their steps at the same moment. */
export const MOST_IN_A_GROUP = 36;
/** Histories that are asked for together arrive within this. */
const GATHER_MS = 50;

/** Whether every history under way would feel this step. A list may have one. */
export function isFeltByAll(step: Step): boolean {
  return !!compile(step).isFeltByAll;
}

type Attempt = (job: Job) => Promise<Result>;

interface Member {
  /** The indexes of the steps before which it waits for the others: its first taint, and the fault. */
  stops: [number, number];
  /** The time from the first of those to the second. */
  leadMs: number;
  /** At how many of its stops it has arrived. */
  arrivals: number;
  run: (attempt: Attempt, group: readonly Member[]) => Promise<void>;
}

/**
 * A history with a restart or a cut watch needs the cluster to itself. To save the time that this takes, those with the
 * same fault run as a group, and their steps are lined up so that one fault serves them all.
 */
export class SharedFaults {
  /** The groups that have not started, by their fault. */
  readonly #gathering = new Map<string, Member[]>();
  readonly #changes = new Changes();

  constructor(private readonly testCluster: TestCluster) {}

  attempt(steps: readonly Step[], jobWith: (beforeStep: StepList['beforeStep']) => Job): Promise<Result> {
    const { settings } = this.testCluster.runEnv;
    return new Promise((resolve, reject) => {
      const member: Member = {
        ...stopsOf(steps, { ...settings, timeScale: timeScaleOf({}, settings).factor }),
        arrivals: 0,
        run: async (attempt, group) => {
          try {
            resolve(await attempt(jobWith((index) => this.#keepInLine(member, index, group))));
          } catch (error) {
            reject(error);
          }
          this.#arrive(member, Infinity);
        },
      };
      this.#join(JSON.stringify(steps.find(isFeltByAll)), member);
    });
  }

  #join(fault: string, member: Member): void {
    const open = this.#gathering.get(fault);
    if (open && open.length < MOST_IN_A_GROUP) return void open.push(member);
    const group = [member];
    this.#gathering.set(fault, group);
    const runAll = async (attempt: Attempt) => {
      await sleep(GATHER_MS);
      if (this.#gathering.get(fault) === group) this.#gathering.delete(fault);
      await Promise.all(group.map((one) => one.run(attempt, group)));
    };
    // If the cluster has stopped, each attempt says so in the usual way.
    this.testCluster.alone(runAll).catch(() => runAll((job) => this.testCluster.attempt(job)));
  }

  async #keepInLine(member: Member, index: number, group: readonly Member[]): Promise<void> {
    const { signal } = this.testCluster;
    const meet = (count: number) => {
      this.#arrive(member, count);
      return this.#changes.until(() => group.every(({ arrivals }) => arrivals >= count), signal);
    };
    if (index === member.stops[0]) {
      await meet(1);
      await sleep(Math.max(...group.map(({ leadMs }) => leadMs)) - member.leadMs, signal);
    }
    if (index === member.stops[1]) await meet(2);
  }

  #arrive(member: Member, count: number): void {
    member.arrivals = Math.max(member.arrivals, count);
    this.#changes.notify();
  }
}

/** No timer runs before the first taint, so a wait there changes nothing. */
function stopsOf(steps: readonly Step[], timing: Timing): Pick<Member, 'stops' | 'leadMs'> {
  const fault = steps.findIndex(isFeltByAll);
  const first = steps.findIndex((step, index) => !!compile(step).startsTimers || index === fault);
  const timeOf = (index: number) => {
    const validator = new StepValidator(timing);
    for (const step of steps.slice(0, index)) validator.add(step);
    return validator.forecast.now;
  };
  return { stops: [first, fault], leadMs: timeOf(fault) - timeOf(first) };
}
