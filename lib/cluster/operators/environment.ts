import { InputError } from '../../support/input-error.js';
import { maskSecret } from '../../support/masking.js';
import type { Container } from './container.js';
import type { Command } from './operator.js';

/** What a program needs to be found, to load and to keep its own files. Nothing else of the caller's is passed on. */
const TO_START = ['PATH', 'TMPDIR', 'USER', 'LOGNAME', 'LANG', 'LC_ALL', 'LC_CTYPE', 'TZ', 'LD_LIBRARY_PATH'];
/** In a Deployment, these name folders of its image. */
const OF_THE_IMAGE = ['PATH', 'LD_LIBRARY_PATH'];
/** `${NAME}`, or `$${`, which stands for the text `${`. */
export const REFERENCE = /\$\$\{|\$\{([a-z_]\w*)\}/gi;

/** The values of the caller's variables that an operator's `env` names. Throws if one is not set. */
export function valuesFromCaller(operator: string, { env }: Command): Map<string, string> {
  const names = Object.values(env).flatMap((text) => [...text.matchAll(REFERENCE)].flatMap(([, name]) => name ?? []));
  return new Map(
    names
      .filter((name) => name !== 'KUBECONFIG')
      .map((name) => {
        const value = process.env[name];
        if (typeof value === 'string') return [name, value];
        throw new InputError(
          `The "env" of the operator ${operator} has \${${name}}, and that variable is not set. Set it, or remove it from the settings file.`,
        );
      }),
  );
}

/** The command as it is started, with its whole environment. From now on, what it takes from the caller is masked. */
export function completeCommand(
  operator: string,
  command: Command,
  ours: { HOME: string; KUBECONFIG: string },
  fromPod: Pick<Container, 'args' | 'env'> = { args: [], env: {} },
): Command {
  const taken = valuesFromCaller(operator, command);
  for (const value of taken.values()) maskSecret(value);
  const expand = (text: string) =>
    text.replace(REFERENCE, (_, name?: string) => (name ? (taken.get(name) ?? ours.KUBECONFIG) : '${'));
  const own = Object.fromEntries(Object.entries(command.env).map(([name, text]) => [name, expand(text)]));
  const inherited = Object.entries(process.env).filter(([name]) => TO_START.includes(name));
  const direct = [own.no_proxy ?? own.NO_PROXY, '127.0.0.1'].filter(Boolean).join();
  return {
    ...command,
    args: [...command.args.map((word) => word.replaceAll('${KUBECONFIG}', () => ours.KUBECONFIG)), ...fromPod.args],
    env: {
      // Python keeps what it prints to a pipe until it has a few pages, and a kill would lose those.
      PYTHONUNBUFFERED: '1',
      ...Object.fromEntries(inherited),
      ...Object.fromEntries(Object.entries(fromPod.env).filter(([name]) => !OF_THE_IMAGE.includes(name))),
      ...ours,
      ...own,
      no_proxy: direct,
      NO_PROXY: direct,
    },
  };
}
