// The audit trail: what it holds, what it never holds, and that nothing runs without it.
import assert from 'node:assert/strict';
import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { answer, dialog } from '../support/dialog.js';
import { BUMP, CODE, COUNTER, gateTests, trail } from '../support/gate.js';
import { openPopup } from '../support/popup.js';
import { until } from '../support/wait.js';

const world = gateTests();
const entriesOf = async name => (await trail(world.browser)).filter(entry => entry.caller?.client === name);

test('it says what was done, for whom, by which grant, with what result and in what time', async t => {
  const { site, client, name, allowed } = await world.setUp(t);
  await allowed(CODE, BUMP, '15 minutes');
  await client.fails(CODE, { code: 'document.cookie' });
  await allowed('saw_suggest_and_register_tool', { name: 'bump', description: 'Counts.', ...BUMP });
  await allowed('discover_tools', {}, 'Just this once');
  const entries = await until(async () => (await entriesOf(name)).length >= 12 && entriesOf(name));
  assert.deepEqual(
    entries.map(({ event, by, outcome }) => [event, event === 'refused' ? '' : (by?.replace(/\d+/, 'N') ?? outcome)].join(' ').trim()),
    [
      ...['granted the user', 'allowed the user', 'finished ok'],
      ...['allowed grant N: Run code', 'refused', 'finished refused'],
      ...['allowed the user', 'assembled', 'finished ok'],
      ...['allowed the user', 'discovered', 'finished ok'],
    ],
  );
  assert.ok(entries.every(entry => entry.origin === site.origin));
  assert.ok(entries[1].detail.includes(BUMP.code));
  assert.equal(entries[1].call, entries[2].call);
  assert.ok(entries[2].ms > 0);
  assert.match(entries[4].by, /reached for cookies/);
});

test('a call that cannot be recorded does not run, and the chain stays whole', async t => {
  const { browser, client, allowed, runs } = await world.setUp(t);
  await allowed(CODE, BUMP, '15 minutes');
  const worker = await browser.worker();
  await worker.eval(() => {
    const { put } = IDBObjectStore.prototype;
    globalThis.repair = () => (IDBObjectStore.prototype.put = put);
    IDBObjectStore.prototype.put = () => {
      throw new DOMException('The disk is full.', 'QuotaExceededError');
    };
  });
  assert.match(await client.fails(CODE, BUMP), /^unavailable: The extension's storage failed/);
  assert.equal(await runs(), 1);
  await worker.eval('repair()');
  await client.ok(CODE, BUMP);
  assert.equal((await browser.cli('audit', 'verify')).code, 0);
});

test('a password appears nowhere, and the trail outlives the browser', async t => {
  const [inArguments, inCode, typed] = ['Zq7-argument "pw"', 'Zq7-in-code', 'Zq7-typed'];
  const html = `${COUNTER}<label>Password <input type=password autocomplete=off></label><script>
    const signIn = (user, word) => word;
    document.modelContext.registerTool({ name: 'sign_in', description: 'Signs in.', execute: input => 'Hello ' + input.password });</script>`;
  const { browser, page, client, name, allowed } = await world.setUp(t, { html });
  await allowed('discover_tools', {}, 'Work on this site, always');
  const called = client.ok('call_tool', { name: 'sign_in', arguments: { user: 'al', password: inArguments } });
  assert.doesNotMatch(await answer(browser), /Zq7/);
  await called;
  await allowed(CODE, { code: `signIn('al', '${inCode}')` });
  const filled = client.ok('act', { steps: [{ action: 'fill', target: { css: 'input' }, value: typed }] });
  assert.doesNotMatch(await answer(browser), /Zq7/);
  assert.doesNotMatch(await filled, /Zq7/);
  const refused = client.fails(CODE, { code: `signIn('al', '${inCode}-2')` });
  await (await dialog(browser)).deny();
  await refused;

  const popup = await openPopup(browser, page);
  const rows = (await popup.rows({ open: true })).join('\n');
  assert.match(rows, /sign_in/);
  assert.doesNotMatch(rows, /Zq7/);
  // Chrome may compress its database, so that is searched through its API too.
  const stored = await (await browser.worker()).eval(async () => {
    const result = request => new Promise(done => (request.onsuccess = () => done(request.result)));
    const db = await result(indexedDB.open('saw-bridge'));
    const stores = [...db.objectStoreNames].map(store => result(db.transaction(store).objectStore(store).getAll()));
    return JSON.stringify(await Promise.all([...stores, chrome.storage.local.get(), chrome.storage.session.get()]));
  });
  assert.match(stored, /sign_in/);
  assert.doesNotMatch(stored, /Zq7/);
  const before = await entriesOf(name);
  await browser.quit();

  const files = await readdir(browser.folder, { recursive: true, withFileTypes: true });
  const contents = await Promise.all(files.filter(file => file.isFile()).map(async file => [file.name, await readFile(join(file.parentPath, file.name))]));
  const holding = text => contents.filter(([, bytes]) => bytes.includes(text) || bytes.includes(text, 0, 'utf16le')).map(([file]) => file);
  assert.notDeepEqual(holding('call the tool sign_in'), []);
  assert.deepEqual(holding('Zq7-'), []);
  assert.deepEqual(await entriesOf(name), before);

  await browser.launch();
  const reopened = await browser.open(before[0].origin);
  await client.ok('discover_tools');
  assert.match((await (await openPopup(browser, reopened)).rows()).join('\n'), /sign_in/);
  await until(async () => (await entriesOf(name)).length > before.length);
  assert.equal((await browser.cli('audit', 'verify')).code, 0);
});
