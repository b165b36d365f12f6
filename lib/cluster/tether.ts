import { execa, type Options, type ResultPromise } from 'execa';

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
  const subprocess = execa('/bin/sh', ['-c', SCRIPT, 'sh', file, ...args], {
    ...options,
    detached: true,
    stdin: 'pipe',
  });
  subprocess.once('exit', () => subprocess.stdin.destroy());
  return subprocess as unknown as ResultPromise<Settings>;
}
