// Calls that find nothing warm: in a new tab, after the worker was stopped, and from a new process.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pythonManual } from '../support/apps.js';
import { hostOf, isRunning, run, stopWorker } from '../support/host.js';
import { openTab } from '../support/outline.js';
import { STRICT_CSP } from '../support/site.js';
import { until } from '../support/wait.js';
import { CALLS } from './calls.js';
import { inTurns, mapValues, timed } from './measure.js';
import { alone } from './row.js';
import { saw } from './subjects/saw.js';

const PAGE = { '/': '<!doctype html><h1>Sample heading</h1>' };
const READ_HEADING = { code: 'document.querySelector("h1").textContent' };
const SOON = { most: 50 };

export async function newTab(stage) {
  const [plain, strict] = await Promise.all([stage.serve(PAGE), stage.serve(PAGE, { headers: STRICT_CSP })]);
  const { browser, client } = await stage.subject(saw, [plain, strict]);
  const cases = {
    'run code': [plain, 'saw_execute_code_mode', READ_HEADING],
    observe: [plain, 'observe'],
    'observe, strict CSP': [strict, 'observe'],
  };
  const all = mapValues(cases, ([site, tool, input]) => async () => {
    const page = await openTab(browser, client, site.origin);
    const { value, ms } = await timed(() => client.ok(tool, { tab: page.tab, ...input }));
    assert.match(value, /Sample heading/);
    await page.close();
    return { ms };
  });
  const figures = await stage.inTurns(all, { runs: 7, warmUp: 1 });
  for (const [name, result] of Object.entries(figures('ms'))) stage.add(alone(`First call in a new tab: ${name}`, 'ms', result, SOON));
}

/** Stops the worker, and waits until its host has gone too. */
export async function endWorker(browser) {
  const host = await hostOf(browser);
  await stopWorker(browser);
  await until(() => !isRunning(host), 'the host to end');
}

export async function wake(stage) {
  const subject = await stage.subject(saw, [await stage.serve(PAGE)]);
  const call = CALLS.code(subject);
  await call(0);
  const us = async n => {
    // The alarm that wakes the worker rings each second. This spreads the stops over that second.
    await sleep((n * 400) % 1000);
    await endWorker(subject.browser);
    const began = Date.now();
    const { ms } = await call(n);
    const worker = await subject.browser.worker();
    const started = await worker.eval('performance.timeOrigin');
    await worker.cdp.send('Target.detachFromTarget', { sessionId: worker.sessionId });
    return { ms, awake: began + ms - started };
  };
  const figures = await stage.inTurns({ us }, { runs: 5 });
  const beside = { "from the worker's start": figures('awake').us };
  stage.add(alone('First call after Chrome stopped the worker', 'ms', figures('ms').us, { ...SOON, beside }));
}

/** Chrome stops a worker that has been idle for 30 s, unless it has a port open to a host. */
export async function idle(stage) {
  const site = await stage.serve(PAGE);
  const calls = await Promise.all([1, 2, 3].map(async () => CALLS.code(await stage.subject(saw, [site]))));
  for (const call of calls) await call(0);
  // By then the debugger has been dropped too.
  await sleep(80_000);
  const figures = await inTurns({ us: n => calls[n - 1](n) }, { runs: calls.length });
  stage.add(alone('First call after 80 s with none', 'ms', figures('ms').us, SOON));
}

/** Takes turns at `saw-bridge call`, from its start to its exit. */
export const fromShell = (browser, tool, input, expected) => async () => {
  const { value, ms } = await timed(() => browser.cli('call', ...browser.selector, tool, JSON.stringify(input)));
  assert.ok(value.code === 0 && value.stdout.includes(expected), value.stdout + value.stderr);
  return { ms };
};

export async function cli(stage) {
  const manual = await stage.keep(pythonManual());
  const { browser, page } = await stage.subject(saw, [manual]);
  await page.goto(manual.url);
  // Node takes a while to start any program, and that is in the figure.
  const nothing = async () => timed(() => run('true', [], {}));
  const code = fromShell(browser, 'saw_execute_code_mode', READ_HEADING, 'Built-in Types');
  const observe = fromShell(browser, 'observe', {}, 'Built-in Types');
  const times = (await stage.inTurns({ code, observe, nothing }, { runs: 20, warmUp: 3 }))('ms');
  stage.add(
    alone('saw-bridge call, whole process: run code', 'ms', times.code, { most: 15, beside: { 'an empty program': times.nothing } }),
    alone('saw-bridge call, whole process: observe stdtypes.html', 'ms', times.observe),
  );
}
