// Each part is killed in turn, in real Chromium.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { answer } from '../support/dialog.js';
import { descendants, hostOf, isRunning, stopWorker } from '../support/host.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

let browser, client, site;
const socket = () => join(browser.env.SAW_BRIDGE_HOME, 'profiles/a/socket');
const visits = name => site.requests.filter(request => request === `GET /${name}`).length;
const visit = name => ({ code: `(await fetch('/${name}')).status` });
const connected = () => until(async () => (await browser.cli('doctor')).code === 0, 'the connection');

before(async () => {
  site = await serve({ '/': '<title>Sample</title>' });
  browser = await Browser.start();
  await browser.open(site.origin);
  client = await browser.client();
  await connected();
  await Promise.all([client.ok('saw_execute_code_mode', { code: '1' }), answer(browser, '15 minutes')]);
  const tool = { name: 'kept', description: 'Is kept.', code: '1' };
  await Promise.all([client.ok('saw_suggest_and_register_tool', tool), answer(browser)]);
});

after(async () => {
  site.close();
  await browser.close();
});

const KILLS = {
  host: async () => process.kill(await hostOf(browser), 'SIGKILL'),
  worker: () => stopWorker(browser),
};

for (const [part, kill] of Object.entries(KILLS)) {
  test(`the ${part} is killed in mid-call: nothing runs twice, and the grant holds`, async t => {
    site.routes[`/${part}`] = () => {};
    const lost = client.fails('saw_execute_code_mode', visit(part));
    await until(() => visits(part));
    await kill();
    assert.match(await lost, /^outcome unknown/);
    const start = performance.now();
    await connected();
    assert.equal(pageText(await client.ok('saw_execute_code_mode', visit('after'))), '404');
    t.diagnostic(`the next call was answered ${Math.round(performance.now() - start)} ms after the kill`);
    assert.equal(visits(part), 1);
  });
}

test('the server is killed: another of the same client has its grant', async () => {
  process.kill(client.sdk.transport.pid, 'SIGKILL');
  client = await browser.client();
  assert.equal(pageText(await client.ok('saw_execute_code_mode', { code: '6 * 7' })), '42');
});

test('the browser is killed: its host goes, and no grant, tool or audit entry does', async () => {
  const trail = (await browser.cli('audit', 'export')).stdout;
  const host = await hostOf(browser);
  const helpers = descendants(browser.process.pid);
  browser.process.kill('SIGKILL');
  await once(browser.process, 'exit');
  await until(() => !isRunning(host) && !helpers.some(({ pid }) => isRunning(pid)), 'every process to end');
  assert.ok(!existsSync(socket()));
  assert.ok((await client.sdk.listTools()).tools.some(tool => tool.name.includes('kept')));

  await browser.launch();
  await browser.open(site.origin);
  await connected();
  assert.equal(pageText(await client.ok('saw_execute_code_mode', { code: '6 * 7' })), '42');
  assert.ok((await client.sdk.listTools()).tools.some(tool => tool.name.includes('kept')));
  const longer = (await browser.cli('audit', 'export')).stdout;
  assert.ok(trail.includes('/host') && trail.includes('/worker') && longer.startsWith(trail) && longer !== trail);
  assert.equal((await browser.cli('audit', 'verify')).code, 0);
});
