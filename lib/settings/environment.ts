/** The variable that stands for a flag: `EVICTEST_LAG_BUDGET` for `lagBudget`. */
export function variableOf(flag: string): string {
  return `EVICTEST_${flag.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

/** An empty variable counts as unset, as CI systems pass inputs that were left blank. */
export function valueInEnvironment(flag: string): string | undefined {
  const value = process.env[variableOf(flag)]?.trim();
  return value === '' ? undefined : value;
}

/** Whether this is one of the ways to turn a switch off. */
export function isOff(text: string): boolean {
  return /^(false|0|no|off)$/i.test(text);
}
