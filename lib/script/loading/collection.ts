import type { Scenario } from '../scenario.js';

let collected: Scenario[] | undefined;

/** Hands a scenario to whoever is loading its file. False if nobody is, as when Mocha loads it. */
export function offer(scenario: Scenario): boolean {
  collected?.push(scenario);
  return collected !== undefined;
}

/** Starts gathering the scenarios that get defined. What it returns stops that, and gives them. */
export function startCollecting(): () => Scenario[] {
  const [outer, own] = [collected, [] as Scenario[]];
  collected = own;
  return () => {
    collected = outer;
    return own;
  };
}

export function isCollecting(): boolean {
  return collected !== undefined;
}
