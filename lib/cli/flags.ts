import { Option } from 'commander';
import { isOff, valueInEnvironment, variableOf } from '../settings/environment.js';

const withVariable = new WeakSet<Option>();

/** An option that `EVICTEST_<FLAG>` can also set. An empty variable is unset, and so is a switch set to 0 or false. */
export function flag(spelling: string, help: string): Option {
  const option = new Option(spelling, help);
  withVariable.add(option);
  const value = valueInEnvironment(option.attributeName());
  const unset = value === undefined || (option.isBoolean() && isOff(value));
  return unset ? option : option.env(variableOf(option.attributeName()));
}

/** Whether `flag` made it. */
export function hasVariable(option: Option): boolean {
  return withVariable.has(option);
}
