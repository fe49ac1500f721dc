import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { Browser, ROOT } from '../support/browser.js';
import { dialog } from '../support/dialog.js';
import { press } from '../support/keys.js';
import { openPopup } from '../support/popup.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const site = await serve({ '/*': join(ROOT, 'examples/dashboard') });
const browser = await Browser.start();
after(() => browser.close());
const page = await browser.open(site.origin);
const client = await browser.client();
const popup = await openPopup(browser, page);

const run = code => client.call('saw_execute_code_mode', { code });
const grantCode = () => popup.addGrant({ origin: site.origin, choice: 'Run code' });
const rowsBecome = check => until(async () => check(await popup.rows()), String(check));

test('it shows each hop, who is connected, and the tools of this site as text', async () => {
  for (const text of ['Connected, version', 'Claude Desktop', site.origin, 'reset_filters']) await popup.shows(text);
  await page.eval(() => document.modelContext.registerTool({ name: 'late', description: '<b>bold\u202e', execute() {} }));
  const again = await openPopup(browser, page);
  await again.shows('<b>bold⟨U+202E⟩');
  await again.close();
});

test('a bad grant is explained and keeps what was typed', async () => {
  for (const [client, origin, error] of [
    ['', site.origin, "Give the client's id"],
    ['cli', 'example.test', 'is not an http(s) address'],
    ['cli', 'https://*.example.test', 'has a wildcard'],
  ]) {
    await popup.submitGrant({ client, origin, choice: 'Read this site, always' });
    await popup.shows(error);
    assert.equal(await popup.page.eval(() => document.querySelector('#grant-origin').value), origin);
  }
  assert.deepEqual(await popup.grants(), []);
});

test('grants are added, searched, revoked after a confirmation, and cleared', async () => {
  await grantCode();
  await popup.addGrant({ client: 'cursor', origin: ' https://other.test/path ', choice: 'Work on this site, always' });
  await popup.addGrant({ client: 'cli', choice: 'List tabs for an hour' });
  assert.match((await run('dashboard.filterByScore(7.4)')).text, /\b7\b/);
  const grants = await popup.grants();
  assert.match(grants[1], /^Work on this site https:\/\/other.test Cursor · always/);
  assert.match(grants[2], /^Run code .* Claude Desktop · 15 min left/);

  await popup.fill('#grant-search', 'CURSOR other');
  assert.deepEqual(await popup.grants(), [grants[1]]);
  await popup.page.click('.grant button');
  await popup.page.click('#cancel');
  await popup.page.until(() => !document.querySelector('dialog'));
  await popup.fill('#grant-search', '');
  assert.equal((await popup.grants()).length, 3);
  await popup.revoke('Cursor');
  assert.doesNotMatch((await popup.grants()).join(), /Cursor/);
  await popup.clear();
  await popup.shows('No grants');
});

test('Stop, the master switch and Block each refuse a granted call until undone', async () => {
  await grantCode();
  for (const [hold, release, refusal] of [
    [() => popup.stop(), () => popup.resume(), /pressed Stop/],
    [() => popup.setEnabled(false), () => popup.setEnabled(true), /switched off/],
    [() => popup.block(), () => popup.block(false), /blocked this site/],
  ]) {
    await hold();
    assert.match((await run('1')).text, refusal);
    await release();
    if (!(await popup.grants()).length) await grantCode();
    assert.match((await run('6 * 7')).text, /42/);
  }
});

test("a site's switches can be undone from any other page", async () => {
  await popup.inPageAgents();
  const elsewhere = await browser.open((await serve({ '/': '<p>Elsewhere' })).origin);
  const other = await openPopup(browser, elsewhere);
  await other.shows(site.origin);
  await other.page.click('#other-sites .in-page-agents');
  await popup.page.until(() => document.querySelector('#site .in-page-agents').ariaChecked === 'false');
  await other.close();
  await elsewhere.close();
});

test('the drawer is live, shows a call as one row, and filters, searches and pages', async () => {
  await popup.rows();
  await run('"<u>marker" + 1');
  await rowsBecome(rows => /^Done run code .*Claude Desktop · saw_execute_code_mode · http.* ms$/.test(rows[0]));
  await popup.page.click('.entry summary');
  for (const text of ['"<u>marker" + 1', 'Allowed by', '<u>marker1']) await popup.shows(text);

  for (let call = 0; call < 40; call++) await run(`${call}`);
  await popup.section('status');
  const firstPage = (await popup.rows()).length;
  assert.ok(firstPage < 40, `${firstPage} rows`);
  await popup.page.click('#older');
  await rowsBecome(rows => rows.length > 41);

  await popup.fill('#trail-search', 'MARKER');
  await rowsBecome(rows => rows.length === 1);
  await popup.fill('#trail-search', '');
  await popup.select('#trail-kind', 'Grants');
  await rowsBecome(rows => rows.join().includes('other.test') && rows.every(row => /^(Granted|Revoked)/.test(row)));
  await popup.page.click('#only-here');
  await rowsBecome(rows => rows.length && rows.every(row => row.includes(site.origin)));
});

test('a client that was refused three times shows as paused, and can be resumed', async () => {
  const cursor = await browser.client('cursor');
  for (let refusals = 0; refusals < 3; refusals++) {
    const result = cursor.fails('saw_execute_code_mode', { code: '1' });
    await (await dialog(browser)).deny();
    await result;
  }
  await popup.shows('Cursor is paused');
  await popup.unpause('Cursor');
  const result = cursor.ok('saw_execute_code_mode', { code: '1' });
  await (await dialog(browser)).allow();
  await result;
});

test('the sections answer to arrow keys, and every control has a name', async () => {
  await popup.section('status');
  for (const section of ['grants', 'activity', 'library', 'status']) {
    await press(popup.page, 'ArrowRight');
    await popup.page.until(id => document.activeElement.id === id && document.activeElement.ariaSelected === 'true', `tab-${section}`);
    const { nodes } = await popup.page.send('Accessibility.getFullAXTree');
    const controls = nodes.filter(node => /^(button|switch|tab|searchbox|combobox|checkbox)$/.test(node.role?.value));
    assert.ok(controls.length > 5);
    assert.deepEqual(controls.filter(node => !node.name.value), []);
  }
});

test('the toolbar popup is about the active tab, and opens as a full page', async () => {
  await popup.close();
  // Until its window has gone, that is the current one, and it has no toolbar.
  const worker = await browser.worker();
  await worker.until(async () => (await chrome.windows.getAll()).every(({ type }) => type === 'normal'));
  await until(async () => (await browser.targets()).every(({ url }) => !url.includes('/popup.html')));
  await page.send('Page.bringToFront');
  await worker.until(async () => (await chrome.windows.getLastFocused()).focused);
  await worker.eval(() => chrome.action.openPopup());
  const toolbar = await browser.find('/popup.html');
  await toolbar.until(origin => document.querySelector('#site').innerText.includes(origin), site.origin);
  // The popup closes on this click, and may never acknowledge it.
  toolbar.click('#full-page').catch(() => {});
  const full = await browser.find('/popup.html?tab=');
  await full.until(() => document.querySelector('.full #site').innerText.includes('reset_filters'));
});
