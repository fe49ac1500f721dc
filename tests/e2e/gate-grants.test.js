// What a grant covers, and how the user takes it back.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { answer, dialog, dialogs } from '../support/dialog.js';
import { BUMP, CODE, COUNTER, gateTests, trail } from '../support/gate.js';
import { openPopup } from '../support/popup.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const world = gateTests();

/** Shows that a call asks, and denies it. */
async function asks(client, tool, input) {
  const refused = client.fails(tool, input);
  const asked = await dialog(world.browser);
  const text = await asked.text();
  await asked.deny();
  assert.match(await refused, /^refused: The user denied/);
  return text;
}

test('a grant is for one kind of call and one installed client, whatever its connection', async t => {
  const { browser, client, name, allowed, runs } = await world.setUp(t);
  await allowed('discover_tools', {});
  await client.ok('saw_inspect_page_scope');
  await asks(client, CODE, BUMP);
  await allowed(CODE, BUMP, '15 minutes');
  await (await browser.client(name)).ok(CODE, BUMP);
  await asks(await browser.client('another'), CODE, BUMP);
  assert.equal(await runs(), 2);
});

test('"Just this once" grants nothing', async t => {
  const { client, allowed, runs } = await world.setUp(t);
  await allowed(CODE, BUMP);
  await asks(client, CODE, BUMP);
  assert.equal(await runs(), 1);
});

test('an origin that differs in port, scheme or a look-alike letter is another origin', async t => {
  const { site, page, client, allowed } = await world.setUp(t, { host: 'bank.test' });
  await allowed('discover_tools', {}, 'Work on this site, always');
  const { port } = new URL(site.origin);
  const otherPort = await serve({ '/': COUNTER }, { host: 'bank.test' });
  await page.goto(otherPort.origin);
  assert.ok((await asks(client, 'saw_inspect_page_scope')).includes(otherPort.origin));
  await page.goto(`http://b\u0430nk.test:${port}`);
  assert.ok((await asks(client, 'saw_inspect_page_scope')).includes(`http://xn--bnk-6cd.test:${port}`));
  assert.ok((await asks(client, 'tabs', { action: 'open', url: `https://bank.test:${port}` })).includes('https://bank.test'));
});

test('listing tabs asks, and shows only the origin of a site that may not be read', async t => {
  const { browser, site, client, allowed } = await world.setUp(t, { routes: { '/inbox': COUNTER } });
  const inbox = await browser.open(`${site.origin}/inbox`);
  t.after(() => inbox.close());
  const before = await allowed('tabs', { action: 'list' }, 'for an hour');
  assert.ok(before.includes(site.origin));
  assert.doesNotMatch(before, /Private|inbox/);
  await inbox.send('Page.bringToFront');
  await allowed('discover_tools', {});
  assert.match(await client.ok('tabs', { action: 'list' }), /\/inbox "Private title"/);
});

test('nothing comes back from a redirect to an ungranted origin, or from its frame', async t => {
  const tool = `<script>document.modelContext.registerTool({ name: 'private_tool', description: 'Private', execute() {} },
    { exposedTo: [new URL(document.referrer).origin] })</script>`;
  const other = await serve({ '/secret-path': COUNTER + tool });
  const { client, site, allowed } = await world.setUp(t, {
    html: `<h1>Outer</h1><iframe allow=tools src="${other.origin}/secret-path"></iframe>`,
    routes: { '/out': (_, response) => response.writeHead(302, { location: `${other.origin}/secret-path` }).end() },
  });
  const seen = [await allowed('discover_tools', {}), await client.ok('saw_inspect_page_scope'), await client.ok('observe')];
  const opened = await client.call('tabs', { action: 'open', url: `${site.origin}/out` });
  assert.ok(opened.text.includes(other.origin), opened.text);
  assert.doesNotMatch([...seen, opened.text].join('\n'), /private|secret-path/i);
  await asks(client, 'saw_inspect_page_scope');
});

test('only web pages can be opened', async t => {
  const { browser, client } = await world.setUp(t);
  for (const url of ['chrome://settings', await browser.extensionUrl('popup.html'), 'file:///', 'javascript:1', 'data:text/html,a']) {
    assert.match(await client.fails('tabs', { action: 'open', url }), /not an http\(s\) address/);
  }
});

test("a tool's grant ends when its definition changes", async t => {
  const { client, allowed, runs } = await world.setUp(t);
  const tool = { name: 'bump', description: 'Counts.', ...BUMP };
  await allowed('saw_suggest_and_register_tool', tool, 'Always allow');
  await client.ok('call_tool', { name: 'bump' });
  await allowed('saw_suggest_and_register_tool', { ...tool, code: 'window.runs += 100' });
  await asks(client, 'call_tool', { name: 'bump' });
  assert.equal(await runs(), 1);
});

test('one lasting answer settles the same question from calls that queued behind it', async t => {
  const { browser, client, runs } = await world.setUp(t);
  await Promise.all([answer(browser, '15 minutes'), ...[1, 2, 3].map(() => client.ok(CODE, BUMP))]);
  assert.equal(await runs(), 3);
  assert.equal(await dialogs(browser), 0);
});

test('a revoke ends the call that is running and the one that is asking', async t => {
  const { browser, page, name, client, allowed, runs } = await world.setUp(t);
  await allowed(CODE, BUMP, '15 minutes');
  const running = client.fails(CODE, { code: "await new Promise(done => (window.finish = done)); return 'Private'" });
  await page.until('window.finish');
  const asking = client.fails('saw_suggest_and_register_tool', { name: 'late', description: 'Late.', ...BUMP });
  await dialog(browser);
  const popup = await openPopup(browser, page);
  t.after(() => popup.close());
  await popup.revoke(name);
  for (const result of await Promise.all([running, asking])) assert.match(result, /^refused: The user revoked/);
  await until(async () => (await dialogs(browser)) === 0);
  await asks(client, CODE, BUMP);
  assert.equal(await runs(), 1);
  const events = (await trail(browser)).filter(entry => entry.caller?.client === name).map(entry => entry.event);
  assert.ok(events.includes('granted') && events.includes('revoked'), String(events));
});

test('Stop, the master switch and a block each beat a grant, until they are undone', async t => {
  const { browser, page, client, allowed, runs } = await world.setUp(t);
  await allowed(CODE, BUMP, '15 minutes');
  const popup = await openPopup(browser, page);
  t.after(() => popup.close());
  for (const [close, open, reason] of [
    [() => popup.stop(), () => popup.resume(), /pressed Stop/],
    [() => popup.setEnabled(false), () => popup.setEnabled(true), /switched off/],
    [() => popup.block(), () => popup.block(false), /blocked this site/],
  ]) {
    const running = client.fails(CODE, { code: 'window.waiting = true; await new Promise(() => {})' });
    await page.until('window.waiting && delete window.waiting');
    await close();
    assert.match(await running, reason);
    assert.match(await client.fails(CODE, BUMP), reason);
    await open();
    await client.ok(CODE, BUMP);
  }
  assert.equal(await runs(), 4);
});

test('three refusals in a row pause a client, and its queued questions with it', async t => {
  const { browser, page, name, client, allowed, runs } = await world.setUp(t);
  const calls = Array.from({ length: 10 }, (_, i) => client.fails(CODE, { code: `window.runs += ${i + 1}` }));
  for (let i = 0; i < 3; i++) await (await dialog(browser)).deny();
  assert.equal((await Promise.all(calls)).filter(text => text.includes('paused')).length, 7);
  assert.match(await client.fails(CODE, BUMP), /paused/);
  await until(async () => (await dialogs(browser)) === 0);
  const popup = await openPopup(browser, page);
  await popup.unpause(name);
  await popup.close();
  await allowed(CODE, BUMP);
  assert.equal(await runs(), 1);
});
