// A call runs at most once, and only on the page that the user saw.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pageText } from '../support/client.js';
import { answer, dialog, dialogs } from '../support/dialog.js';
import { BUMP, CODE, COUNTER, gateTests, killWorker, trail } from '../support/gate.js';
import { openPopup } from '../support/popup.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const world = gateTests();
const IMPATIENT = { args: ['--pending-after', '1'] };
const noDialog = () => until(async () => (await dialogs(world.browser)) === 0, 'the dialog to go');

async function pending(client, input = BUMP) {
  const text = await client.ok(CODE, input);
  assert.match(text, /^pending:/);
  return JSON.parse(/{.*}/.exec(text)[0]);
}

/** Follows a call through any number of `pending` answers. */
async function settle(client, tool, input) {
  const { text } = await client.call(tool, input);
  return text.startsWith('pending:') ? settle(client, tool, input) : text;
}

test('an approval after `pending` runs the call only on resume, and only for its own client', async t => {
  const { browser, client, runs } = await world.setUp(t, IMPATIENT);
  const call = await pending(client);
  await answer(browser);
  assert.match(await (await browser.client('another')).fails('resume', call), /^not found/);
  assert.equal(await runs(), 0);
  assert.equal(pageText(await settle(client, 'resume', call)), '1');
  assert.match(await client.fails('resume', call), /^not found/);
  assert.equal(await runs(), 1);
});

test('an identical retry joins the pending call, also from a new connection', async t => {
  const { browser, client, name, runs } = await world.setUp(t, IMPATIENT);
  const call = await pending(client);
  assert.deepEqual(await pending(client), call);
  await client.close();
  await answer(browser);
  assert.equal(pageText(await settle(await browser.client(name), CODE, BUMP)), '1');
  assert.equal(await dialogs(browser), 0);
  assert.equal(await runs(), 1);
});

test('a retry of a call that is still running does not run it again', async t => {
  const { browser, page, client, runs } = await world.setUp(t, IMPATIENT);
  const slow = { code: 'runs++; return new Promise(done => (window.finish = done))' };
  const call = await pending(client, slow);
  await answer(browser);
  assert.deepEqual(await pending(client, slow), call);
  await page.until('window.finish');
  assert.deepEqual(await pending(client, slow), call);
  await page.eval("finish('done')");
  assert.equal(pageText(await settle(client, CODE, slow)), '"done"');
  assert.equal(await runs(), 1);
});

test('a reply that was kept does not leave after Stop', async t => {
  const { browser, page, client, name } = await world.setUp(t, IMPATIENT);
  const call = await pending(client, { code: 'new Promise(done => (window.finish = done))' });
  await answer(browser);
  assert.match(await client.ok('resume', call), /^pending/);
  await page.until('window.finish');
  await page.eval("finish('Private words')");
  await until(async () => (await trail(browser)).some(entry => entry.caller?.client === name && entry.event === 'finished'));
  const popup = await openPopup(browser, page);
  await popup.stop();
  assert.doesNotMatch(await client.fails('resume', call), /Private/);
  await popup.resume();
});

test('a denial after `pending` is what resume gets', async t => {
  const { browser, client, runs } = await world.setUp(t, IMPATIENT);
  const call = await pending(client);
  await (await dialog(browser)).deny();
  assert.match(await settle(client, 'resume', call), /^refused: The user denied/);
  assert.equal(await runs(), 0);
});

test('a question that nobody answers ends in a refusal, whatever is selected', async t => {
  const { browser, client, runs } = await world.setUp(t);
  const worker = await browser.worker();
  // Holds the two-minute timer, so that the test can let it run out.
  await worker.eval(() => {
    const real = setTimeout;
    globalThis.setTimeout = (callback, time) => {
      if (time !== 120_000) return real(callback, time);
      Object.assign(globalThis, { setTimeout: real, runOut: callback });
      return 0;
    };
  });
  const result = client.fails(CODE, BUMP);
  await (await dialog(browser)).choose('15 minutes');
  await worker.eval('runOut()');
  assert.match(await result, /^refused: Nobody answered/);
  await noDialog();
  const again = client.fails(CODE, BUMP);
  await (await dialog(browser)).deny();
  await again;
  assert.equal(await runs(), 0);
});

test('a call that is cancelled, or whose client goes, takes its dialog with it', async t => {
  const { browser, client, name, runs } = await world.setUp(t);
  const controller = new AbortController();
  const cancelled = assert.rejects(client.call(CODE, BUMP, { signal: controller.signal }));
  await dialog(browser);
  controller.abort();
  await cancelled;
  await noDialog();

  const dropped = client.call(CODE, BUMP).catch(() => {});
  await dialog(browser);
  await client.close();
  await dropped;
  await noDialog();
  assert.equal(await runs(), 0);
  const events = async () => (await trail(browser)).filter(entry => entry.caller?.client === name).map(entry => entry.event);
  await until(async () => (await events()).length === 2);
  assert.deepEqual(await events(), ['refused', 'refused']);
});

test('navigating while the question shows withdraws it', async t => {
  const { browser, page, client, runs } = await world.setUp(t);
  const other = await serve({ '/': COUNTER });
  const result = client.fails(CODE, BUMP);
  await dialog(browser);
  await page.goto(other.origin);
  assert.match(await result, /^gone/);
  await noDialog();
  assert.equal(await runs(), 0);
});

for (const [where, elsewhere] of [['another origin', true], ['the same address', false]]) {
  test(`navigating to ${where} between approval and run runs nothing`, async t => {
    const { browser, site, page, client, runs } = await world.setUp(t, IMPATIENT);
    const call = await pending(client);
    await answer(browser);
    await page.goto(elsewhere ? (await serve({ '/': COUNTER })).origin : site.origin);
    assert.match(await settle(client, 'resume', call), /^gone/);
    assert.equal(await runs(), 0);
  });
}

test('a killed worker forgets what was pending, and keeps its grants', async t => {
  const { browser, site, page, name, client, allowed, runs } = await world.setUp(t);
  await allowed('discover_tools', {});
  const impatient = await browser.client(name, IMPATIENT.args);
  const call = await pending(impatient);
  await answer(browser);
  const waiting = client.fails(CODE, { code: 'window.runs += 10' });
  await dialog(browser);

  await killWorker(browser);
  assert.match(await waiting, /^outcome unknown/);
  await noDialog();
  await page.goto(site.origin + '/#awake');
  await until(async () => !(await client.call('discover_tools')).isError, 'the worker to be back');
  assert.match(await impatient.fails('resume', call), /^not found/);
  assert.equal(await runs(), 0);
  assert.equal((await browser.cli('audit', 'verify')).code, 0);
});

test('a worker that traps starts again, with its grants', async t => {
  const { browser, client, allowed, runs } = await world.setUp(t);
  await allowed(CODE, BUMP, '15 minutes');
  // As for every user who has loaded the extension unpacked.
  const settings = await browser.open('chrome://extensions');
  await settings.eval('chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true })');
  await settings.close();
  const worker = await browser.worker();
  await worker.eval("setTimeout(() => { throw new WebAssembly.RuntimeError('unreachable') })");
  await until(async () => (await browser.targets()).every(({ targetId }) => targetId !== worker.targetId));
  await until(async () => !(await client.call(CODE, { code: '0' })).isError, 'the worker to be back');
  assert.equal(await runs(), 1);
});
