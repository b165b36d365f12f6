import type { TestCluster } from '../../run/cluster/test-cluster.js';
import type { Needs } from '../../script/needs.js';
import type { Head } from '../../steps/head.js';
import type { Timing } from '../../steps/plan.js';
import type { Step } from '../../steps/schema.js';

/** The steps are the same whatever the run's flags, and `--time-scale` stretches them like any others. */
export const PLAIN_TIMING: Timing = { timeScale: 1, lagBudgetMs: 2000, timeoutMs: Infinity };

/** What the cluster lets a step do. */
export interface Offer {
  nodes: number;
  faults: boolean;
}

/** The program that is hunted in. It is all that the search, the shrinker and the findings know about that program. */
export interface HuntTarget {
  /** For the sentence "Hunting in …". The taint controller goes without saying. */
  name?: string;
  /** What to say before the hunt. */
  notices: string[];
  /** What each list of steps, and so each finding's file, asks of its cluster. */
  needs?: Head['needs'];
  /** What the cluster is wired and checked for, as if a scenario with each of these needs would run on it. */
  clusterNeeds: Needs[];
  /** What its steps are forecast with. */
  timing: Timing;
  /** No generated history comes near this at a time scale of 1. */
  longestMs: number;
  /** If the user has described the program: the histories that must pass if that is right, and what to do if not. */
  description?: { simplest: Step[][]; advice: string };
  on(testCluster: TestCluster): StepSource;
}

export interface StepSource {
  offer: Offer;
  /** The steps of one history. They depend on these two and on what the cluster offers, and on nothing else. */
  generate(seed: number, number: number): Step[];
}
