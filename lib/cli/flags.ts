import { Option } from 'commander';

/** An option that `EVICTEST_<FLAG>` can also set. An empty variable is unset, and so is a switch set to 0 or false. */
export function flag(spelling: string, help: string): Option {
  const option = new Option(spelling, help);
  const variable = `EVICTEST_${option.name().toUpperCase().replaceAll('-', '_')}`;
  const value = process.env[variable] ?? '';
  const unset = value === '' || (option.isBoolean() && /^(0|false|no|off)$/i.test(value));
  return unset ? option : option.env(variable);
}
