// Many clients call into many tabs of two profiles while parts are killed at random.
//
//   node tests/bench/soak.js [--calls 100000] [--kills 200] [--tabs 50] [--clients 8] [--seed 1]
//
// Fails on an answer that is wrong, crossed, doubled or lost. Linux only.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { answer } from '../support/dialog.js';
import { descendants, hostOf, isRunning, stopWorker } from '../support/host.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const DEFAULTS = { calls: 100_000, kills: 200, tabs: 50, clients: 8, seed: 1 };
const options = Object.fromEntries(Object.keys(DEFAULTS).map(name => [name, { type: 'string' }]));
const size = { ...DEFAULTS };
for (const [name, value] of Object.entries(parseArgs({ options }).values)) size[name] = Number(value);

let state = size.seed;
const pick = items => items[(state = (state * 48271) % 2147483647) % items.length];

// The page itself reports a call that it has seen before.
const site = await serve({
  '/': `<script>
    const seen = new Set(), name = crypto.randomUUID().slice(0, 8);
    const execute = async ({ id }) => {
      if (seen.has(id)) await fetch('/doubled?' + id);
      seen.add(id);
      return 'call ' + id + ' in ' + name;
    };
    document.modelContext.registerTool({ name: 'echo', description: 'Echoes.', inputSchema: { type: 'object' }, execute });
  </script>`,
});

const browsers = [];
const clients = [];
const tally = { answered: 0, unknown: 0, notRun: 0, wrong: 0, crossed: 0, lost: 0 };
const kills = { host: 0, worker: 0, server: 0, browser: 0 };
const recovery = { host: [], worker: [], server: [], browser: [] };
const memory = [];
const pageOf = new Map();
let [handles, made] = [[], 0];

const letter = browser => 'ab'[browsers.indexOf(browser)];
const echo = (client, tab, id) => client.call('call_tool', { tab, name: 'echo', arguments: { id } });
const megabytes = pid => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

async function openTabs(browser) {
  for (let n = 0; n < size.tabs / 2; n++) await browser.open(site.origin);
}

async function listHandles(client) {
  const lines = (await client.call('tabs')).text.split('\n').filter(line => line.includes(site.origin));
  return lines.flatMap(line => /^[ab]\d+/.exec(line) ?? []);
}

async function callInTurn(index) {
  while (made < size.calls) {
    const [id, tab, client] = [++made, pick(handles), await clients[index]];
    const result = await echo(client, tab, id).catch(error => ({ isError: true, text: String(error) }));
    const [, echoed, page] = (!result.isError && /call (\d+) in (\w+)/.exec(pageText(result.text))) || [];
    if (page && !pageOf.has(tab)) pageOf.set(tab, page);
    let kind = 'wrong';
    if (page) kind = Number(echoed) === id && pageOf.get(tab) === page ? 'answered' : 'crossed';
    else if (/stopped answering|timed out|^pending/.test(result.text)) kind = 'lost';
    else if (client.killed || /^outcome unknown/.test(result.text)) kind = 'unknown';
    else if (/^unavailable/.test(result.text) && browsers.some(browser => browser.restarting)) kind = 'notRun';
    else if (/^(not found|gone)/.test(result.text) && isStale(tab)) kind = 'notRun';
    tally[kind]++;
    if (kind === 'notRun') await sleep(500);
    if (['wrong', 'crossed', 'lost'].includes(kind)) console.error(kind, id, tab, result.text);
  }
}

const isStale = tab => !handles.includes(tab) || browsers.some(b => b.restarting && tab.startsWith(letter(b)));

const KILL = {
  host: async browser => process.kill(await hostOf(browser), 'SIGKILL'),
  worker: stopWorker,
  async server() {
    // The first server is spared, to show its memory over the whole run.
    const index = pick([...clients.keys()].slice(1));
    const client = await clients[index];
    client.killed = true;
    process.kill(client.sdk.transport.pid, 'SIGKILL');
    await (clients[index] = browsers[0].client());
  },
  async browser(browser) {
    const helpers = descendants(browser.process.pid);
    browser.restarting = true;
    browser.process.kill('SIGKILL');
    await once(browser.process, 'exit');
    await until(() => !helpers.some(({ pid }) => isRunning(pid)), "the browser's processes to end");
    await browser.launch();
    await openTabs(browser);
    handles = await until(async () => {
      const listed = await listHandles(await clients[0]);
      return listed.length >= size.tabs && listed;
    }, 'the tabs');
    browser.restarting = false;
  },
};

async function killInTurn() {
  for (let n = 1; n <= size.kills; n++) {
    while (made < (n * size.calls) / (size.kills + 1)) await sleep(10);
    const [browser, client] = [pick(browsers), await clients[0]];
    const part = n % 25 === 0 ? 'browser' : pick(['host', 'worker', 'server']);
    const host = await hostOf(browser);
    memory.push({ server: megabytes(client.sdk.transport.pid), host: megabytes(host) });
    const start = performance.now();
    await KILL[part](browser);
    if (part !== 'server') await until(() => !isRunning(host), 'the host to end');
    const tab = handles.find(handle => handle.startsWith(letter(browser)));
    await until(async () => !(await echo(client, tab, `probe ${n} ${performance.now()}`)).isError, 'a call to work');
    recovery[part].push(Math.round(performance.now() - start));
    kills[part]++;
    if (n % 5 === 0) console.error(`${made} calls, ${n} kills`, JSON.stringify(tally));
  }
}

try {
  browsers.push(await Browser.start(), await Browser.start());
  await browsers[1].quit();
  browsers[1].env.SAW_BRIDGE_HOME = browsers[0].env.SAW_BRIDGE_HOME;
  await browsers[1].launch();
  for (let n = 0; n < size.clients; n++) clients.push(await browsers[0].client());
  for (const browser of browsers) await openTabs(browser);
  const always = browser => answer(browser, 'lways');
  const listing = listHandles(clients[0]);
  for (const browser of browsers) await always(browser);
  handles = await listing;
  for (const browser of browsers) {
    const tab = handles.findLast(handle => handle.startsWith(letter(browser)));
    // One question to read the site, and one to call its tool.
    await Promise.all([echo(clients[0], tab, 0), always(browser).then(() => always(browser))]);
  }

  const start = performance.now();
  await Promise.all([killInTurn(), ...[...clients.keys()].map(callInTurn)]);
  const seconds = Math.round((performance.now() - start) / 1000);
  const doubled = site.requests.filter(request => request.includes('/doubled')).length;
  const verified = await browsers[0].cli('audit', 'verify');
  const spread = times => (times.length ? [times.sort((a, b) => a - b)[times.length >> 1], times.at(-1)] : []);
  const quarters = part => [0, 1, 2, 3].map(q => {
    const samples = memory.slice((q * memory.length) >> 2, ((q + 1) * memory.length) >> 2);
    return Math.max(...samples.map(sample => sample[part])).toFixed(1);
  });
  console.log({ size, seconds, ...tally, doubled, kills });
  console.log('ms from a kill to a working call, median and worst:', Object.entries(recovery).map(([part, times]) => `${part} ${spread(times)}`));
  console.log('peak MB in each quarter:', { server: quarters('server'), host: quarters('host') });
  console.log(verified.stdout);
  assert.deepEqual([tally.wrong, tally.crossed, tally.lost, doubled, verified.code], [0, 0, 0, 0, 0]);
} finally {
  made = Infinity;
  for (const browser of browsers) await browser.close();
}
