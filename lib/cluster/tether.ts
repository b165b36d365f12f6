import { execa, type Options, type ResultPromise } from 'execa';
import { InputError } from '../support/input-error.js';

// The program runs in a process group of its own, beside a shell that reads a pipe from the harness. However the
// harness ends, even by SIGKILL, the kernel closes that pipe, and the shell kills the group.
const SCRIPT = `
exec 3<&0
"$@" </dev/null 3<&- &
program=$!
(read -r _ <&3; kill -9 0) >/dev/null 2>&1 &
wait $program 2>/dev/null`;

/**
 * Runs a program that cannot outlive the harness, and that Ctrl-C does not reach before the harness has acted.
 * It has no standard input. `kill()` and `cancelSignal` end its children too. A missing program exits with 127.
 */
export function tethered<Settings extends Options>(
  file: string,
  args: readonly string[],
  options?: Settings,
): ResultPromise<Settings> {
  if (process.platform === 'win32')
    throw new InputError(
      'evictest cannot start a cluster on Windows. Run it inside WSL: https://learn.microsoft.com/windows/wsl/install',
    );
  const subprocess = execa('/bin/sh', ['-c', SCRIPT, 'sh', file, ...args], {
    ...options,
    detached: true,
    stdin: 'pipe',
  });
  subprocess.once('exit', () => subprocess.stdin.destroy());
  return subprocess as unknown as ResultPromise<Settings>;
}
