import { expect } from 'chai';
import fc from 'fast-check';
import { hasUnknownPreStop, startTimesOf, stopMsOf, whyNeverReady } from '#lib/input/pod-times.js';
import { sleepMsOf } from '#lib/input/sleeps.js';

const sh = (script) => ['/bin/sh', '-c', script];
const probe = (initialDelaySeconds, more) => ({ tcpSocket: { port: 80 }, initialDelaySeconds, ...more });
const sleep = (seconds) => ({ exec: { command: ['sleep', `${seconds}`] } });
const named = (containers, prefix) => containers.map((one, index) => ({ name: `${prefix}${index}`, ...one }));
const spec = (containers, initContainers = []) => ({
  containers: named([containers].flat(), 'c'),
  initContainers: named(initContainers, 'init'),
});

describe('how long a command sleeps', () => {
  for (const [command, seconds] of [
    [['sleep', '30'], 30],
    [['/bin/sleep', '1m', '5s'], 65],
    [['/usr/bin/env', 'sleep', '0.5'], 0.5],
    [['busybox', 'sleep', '2'], 2],
    [['sleep', 'infinity'], Infinity],
    [['bash', '-ec', 'sleep 3'], 3],
    [['bash', '-o', 'pipefail', '-c', '--', 'sleep 3'], 3],
    [sh('sleep 20 && nginx -s quit'), 20],
    [sh('sleep 5 && kill -SIGTERM $(pidof vault)'), 5],
    [sh('curl -s localhost/drain >/dev/null 2>&1 || true; sleep 10; exec sleep 5'), 15],
    [sh('set -e\n# sleep 99\necho "wait; sleep 7"\nsleep "4" > /dev/null\n'), 4],
    [sh('T=6; sleep $T; sleep ${UNSET:-2}'), 8],
    [sh('drain || exit 1; sleep 3'), 3],
    [sh('bash -c "sleep 3"'), 3],
    [sh('while pgrep app; do sleep 1; done; sleep 2'), 2],
    [sh('until nslookup db; do echo waiting; sleep 2; done'), 0],
    [sh('if [ -f /busy ]; then sleep 30; fi'), 0],
    [sh('if [ -f /idle ]; then exit 0; fi; sleep 30'), 0],
    [sh('[ -f /busy ] && sleep 30'), 0],
    [sh('case $MODE in a) sleep 1;; b) sleep 2;; esac'), 0],
    [sh('pause() { sleep 9; }; true'), 0],
    [sh('sleep 30 &'), 0],
    [sh('(sleep 30; stop) &'), 0],
    [sh('stop || sleep 30'), 0],
    [sh('sleep $((RANDOM % 30))'), 0],
    [['sleep 30'], 0],
    [['/wait-shutdown'], 0],
  ])
    it(`${JSON.stringify(command)}: ${seconds} s`, () => expect(sleepMsOf(command)).to.equal(seconds * 1000));

  it('answers with a length for any script', () => {
    const word = fc.constantFrom('sleep', '1', 'if', 'fi', ';', '&&', '(', ')', '"', "'", '$(', '\\', '\n', '#', '>');
    fc.assert(
      fc.property(fc.array(word), (words) => sleepMsOf(sh(words.join(' '))) >= 0),
      { seed: 1 },
    );
  });
});

describe('when a pod runs and is ready', () => {
  const sidecar = (fields) => ({ restartPolicy: 'Always', ...fields });
  const postStart = (seconds) => ({ lifecycle: { postStart: sleep(seconds) } });
  for (const [name, given, running, ready] of [
    ['no probe', spec({}), 0, 0],
    ['a probe with no delay', spec({ readinessProbe: probe(0, { periodSeconds: 30 }) }), 0, 0],
    ['a liveness probe', spec({ livenessProbe: probe(300) }), 0, 0],
    ['two delays, which overlap', spec({ startupProbe: probe(20), readinessProbe: probe(15) }), 0, 20],
    ['successes in a row', spec({ readinessProbe: probe(5, { successThreshold: 3 }) }), 0, 25],
    [
      'successes after the startup probe',
      spec({ startupProbe: probe(20), readinessProbe: probe(0, { successThreshold: 2, periodSeconds: 4 }) }),
      0,
      24,
    ],
    ['the slowest container', spec([{ readinessProbe: probe(5) }, { readinessProbe: probe(40) }]), 0, 40],
    [
      'init containers',
      spec({ readinessProbe: probe(5) }, [{ command: ['sleep'], args: ['10'] }, { args: sh('sleep 2') }]),
      12,
      17,
    ],
    ['a variable', spec({}, [{ command: ['sleep', '$(T)'], env: [{ name: 'T', value: '8' }] }]), 8, 8],
    ['postStart hooks in turn', spec([{ ...postStart(4), readinessProbe: probe(6) }, postStart(3)]), 7, 7],
    ["a sidecar's startup probe", spec({ readinessProbe: probe(5) }, [sidecar({ startupProbe: probe(10) })]), 10, 15],
    [
      "a sidecar's readiness probe",
      spec({}, [sidecar({ readinessProbe: probe(10), command: ['sleep', '1d'] })]),
      0,
      10,
    ],
    ['a port with a name', spec({ ports: [{ name: 'http' }], readinessProbe: { httpGet: { port: 'http' } } }), 0, 0],
    [
      "another container's port",
      spec([{ ports: [{ name: 'http' }] }, { readinessProbe: { httpGet: { port: 'http' } } }]),
      0,
      Infinity,
    ],
    ['a liveness probe with no such port', spec({ livenessProbe: { httpGet: { port: 'http' } } }), 0, 0],
    ['a command that fails', spec({ readinessProbe: { exec: { command: sh('exit 1') } } }), 0, Infinity],
    ['a spec that the server will refuse', { containers: [null, { lifecycle: 1, env: 'a' }], initContainers: 3 }, 0, 0],
  ])
    it(name, () => expect(startTimesOf(given)).to.include({ runningMs: running * 1000, readyMs: ready * 1000 }));

  it('names the probe that can never pass', () => {
    expect(whyNeverReady(spec({ startupProbe: { tcpSocket: { port: 'web' } } }))).to.match(
      /startupProbe .* c0 .*"web"/,
    );
  });
});

describe('when a pod has stopped', () => {
  const hooks = (...all) => spec(all.map((preStop) => ({ lifecycle: { preStop } })));

  it('is after its longest preStop hook', () => {
    expect(stopMsOf(hooks(sleep(5), { sleep: { seconds: 12 } }))).to.equal(12_000);
  });

  it('is no later than its grace period, or the one of its deletion', () => {
    expect([undefined, 3, 0].map((grace) => stopMsOf(hooks(sleep(60)), grace))).to.eql([30_000, 3000, 0]);
  });

  it('is not known for a hook that does something else', () => {
    expect([hooks({ httpGet: { port: 80 } }), hooks(sleep(1)), spec({})].map(hasUnknownPreStop)).to.eql([
      true,
      false,
      false,
    ]);
  });
});
