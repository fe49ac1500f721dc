// The library as the user keeps it: grants, history, files, and the folder on disk.
import assert from 'node:assert/strict';
import { mkdir, readFile, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { shop } from '../fixtures/shop.js';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { answer, dialog, dialogs } from '../support/dialog.js';
import { REGISTER, library, libraryOk, toolFile, writeSample } from '../support/library.js';
import { openPopup } from '../support/popup.js';
import { until } from '../support/wait.js';

let site, browser, client, page;
async function connect() {
  page = await browser.open(`${site.origin}/new`);
  // A new connection has no memory of a profile that has gone.
  await client?.close();
  client = await browser.client();
  await until(async () => !(await client.call('discover_tools', { query: 'a' })).isError, 'the connection');
}
before(async () => {
  site = await shop();
  browser = await Browser.start();
  await connect();
});
after(() => browser.close());

/** Makes a call and allows its question. Gives its result and what was shown. */
const allowed = (tool, input, choice) => Promise.all([client.ok(tool, input), answer(browser, choice)]);
const save = (name, code, choice) => allowed(REGISTER, { name, description: 'A sample.', code }, choice);
const asksAndGives = async name => pageText((await allowed('call_tool', { name }))[0]);
const names = async () => JSON.parse(await libraryOk(browser, 'list', '--json')).map(tool => tool.name);
const folder = () => join(browser.env.SAW_BRIDGE_HOME, 'library');
const fileOf = async name => join(folder(), (await readdir(folder())).find(file => file.includes(`-${name}-`)));

test('an update shows a diff and ends the grant, and so does a rollback', async () => {
  await save('count', 'const n = 1;\nreturn n', 'Always allow');
  assert.equal(pageText(await client.ok('call_tool', { name: 'count' })), '1');
  const [, shown] = await save('count', 'const n = 2;\nreturn n');
  assert.match(shown, /-const n = 1;\n+\+const n = 2;/);
  assert.equal(await asksAndGives('count'), '2');
  assert.match(await libraryOk(browser, 'show', 'count'), /--back 1[^]*\+const n = 1;/);
  await libraryOk(browser, 'rollback', 'count');
  assert.equal(await asksAndGives('count'), '1');
  assert.match((await library(browser, 'rollback', 'count', '--back', '9')).stderr, /has 2 earlier versions/);
});

test('a consequential step asks every time, unless the separate choice was ticked', async () => {
  const steps = [
    { action: 'fill', target: { role: 'textbox', name: 'Item' }, value: '{{item}}' },
    { action: 'click', target: { role: 'button', name: 'Save order' } },
  ];
  const tool = { name: 'order', description: 'Orders.', steps };
  const order = { name: 'order', arguments: { item: 'Kettle' } };
  await allowed(REGISTER, tool, 'Always allow');
  const denied = client.fails('call_tool', order);
  const asked = await dialog(browser);
  assert.match(await asked.text(), /sends a form/);
  await asked.deny();
  assert.match(await denied, /^refused: Step 2/);
  assert.equal(site.orders.length, 0);

  const saving = client.ok(REGISTER, tool);
  const again = await dialog(browser);
  await again.choose('Always allow');
  await again.choose('consequential');
  await Promise.all([again.allow(), saving]);
  await client.ok('call_tool', order);
  assert.equal(site.orders.length, 1);
});

test('an import is reviewed whole and carries no grant; a broken one changes nothing', async () => {
  await save('moved', '"first"', 'Always allow');
  const text = await libraryOk(browser, 'export', 'moved');
  await libraryOk(browser, 'delete', 'moved');
  await until(async () => !(await client.sdk.listTools()).tools.some(tool => tool.name.startsWith('moved')));

  const good = toolFile(site.origin, 'good');
  for (const [content, place] of [
    [text.replace('"moved",', '"moved"'), /tools\.json: .*line 5 column 3/],
    [[good, { ...good, name: 'bad', code: undefined, steps: [{ action: 'clik' }] }], /Tool 2: Step 1: .*clik/],
    [[good, { ...good, name: 'bad', inputSchema: { type: 'object', required: 1 } }], /Tool 2: The inputSchema/],
  ]) {
    const { code, stderr } = await library(browser, 'import', await writeSample(browser, content));
    assert.deepEqual([code, await dialogs(browser)], [1, 0]);
    assert.match(stderr, place);
  }
  const path = await writeSample(browser, `\ufeff${text.replaceAll('\n', '\r\n')}`);
  const denied = library(browser, 'import', path);
  await (await dialog(browser)).deny();
  assert.match((await denied).stderr, /denied/);
  assert.deepEqual(await names(), ['count', 'order']);

  const [said, shown] = await Promise.all([libraryOk(browser, 'import', path), answer(browser)]);
  assert.match(said, /Imported 1 tool/);
  assert.match(shown, /import 1 tool[^]*"first"/);
  assert.equal(await asksAndGives('moved'), '"first"');
  assert.match(await client.fails('library import', { text }), /Only the user/);
});

test('the popup lists, shows, exports, imports, rolls back and deletes', async t => {
  const popup = await openPopup(browser, page);
  t.after(() => popup.close());
  await popup.section('library');
  await popup.fill('#tool-search', 'moved');
  const rows = count => popup.page.until(wanted => document.querySelectorAll('.saved').length === wanted, count);
  const open = async text => {
    await popup.page.click('.saved summary');
    await popup.shows(text);
  };
  await rows(1);
  await open('first');

  const downloadPath = join(browser.folder, 'downloads');
  await browser.cdp.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath });
  await popup.page.click('.saved .export');
  const text = await until(() => readFile(join(downloadPath, 'moved.json'), 'utf8').catch(() => ''));
  assert.equal(text, await libraryOk(browser, 'export', 'moved'));

  const { result } = await popup.page.send('Runtime.evaluate', { expression: 'document.querySelector("#import-file")' });
  const files = [await writeSample(browser, text.replace('first', '<b>second</b>'))];
  await popup.page.send('DOM.setFileInputFiles', { files, objectId: result.objectId });
  assert.match(await answer(browser), /\+"<b>second<\/b>"/);
  await popup.shows('Imported 1 tool');
  await open('<b>second</b>');
  if (process.env.SAW_SCREENS) await popup.page.screenshot(join(process.env.SAW_SCREENS, 'library.png'));
  await popup.page.click('.roll-back');
  await popup.page.click('#confirm');
  await popup.shows('Rolled back moved');
  await open('first');
  await popup.page.click('.saved .danger');
  await popup.page.click('#confirm');
  await rows(0);
  await until(async () => !(await names()).includes('moved'));
});

test('what is deleted or edited while no browser runs holds, and a broken file harms no other', async () => {
  for (const name of ['deleted', 'edited', 'broken']) await save(name, `"${name}"`, 'Always allow');
  await browser.quit();
  await libraryOk(browser, 'delete', 'deleted');
  const listed = (await client.sdk.listTools()).tools.map(tool => tool.name).join();
  assert.deepEqual([/edited_/.test(listed), /deleted_/.test(listed)], [true, false]);
  const [edited, broken] = await Promise.all(['edited', 'broken'].map(fileOf));
  await writeFile(edited, (await readFile(edited, 'utf8')).replace('\\"edited\\"', '\\"by hand\\"'));
  await writeFile(broken, '{\n  "version": 1,,');
  await rm(await fileOf('count'));
  const { code, stdout, stderr } = await library(browser, 'list');
  assert.deepEqual([code, /edited/.test(stdout)], [1, true]);
  assert.match(stderr, /-broken-.*line 2/);

  await browser.launch();
  await connect();
  const [result, shown] = await allowed('call_tool', { name: 'edited' });
  assert.equal(pageText(result), '"by hand"');
  assert.match(shown, /came from the library's folder[^]*by hand/);
  assert.equal(pageText(await client.ok('call_tool', { name: 'broken' })), '"broken"');
  assert.equal(await readFile(broken, 'utf8'), '{\n  "version": 1,,');
  await rm(broken);
  assert.deepEqual(await names(), ['count', 'edited', 'order']);
});

test('a new installation has the tools without their grants, and two profiles share changes', async t => {
  const second = await Browser.start({ host: false });
  t.after(() => second.close());
  await second.quit();
  await rm(second.profile, { recursive: true });
  await mkdir(second.profile);
  second.env.SAW_BRIDGE_HOME = browser.env.SAW_BRIDGE_HOME;
  assert.equal((await second.cli('install', '--browser-profile', second.profile, '--yes')).code, 0);
  await second.launch();
  const popup = await openPopup(second);
  await popup.section('library');
  await popup.shows('edited');
  assert.deepEqual(await popup.grants(), []);

  await popup.section('library');
  await save('shared', '1');
  await popup.shows('shared');
  await popup.fill('#tool-search', 'edited');
  await popup.page.until(() => document.querySelectorAll('.saved').length === 1);
  for (const control of ['.saved summary', '.saved .danger', '#confirm']) await popup.page.click(control);
  const own = await openPopup(browser, page);
  await own.section('library');
  await own.page.until(() => document.body.innerText.includes('shared') && !document.body.innerText.includes('edited'));
});

test('a stored record that cannot be read takes no other with it', async () => {
  const worker = await browser.worker();
  await worker.eval(() => new Promise(done => {
    indexedDB.open('saw-bridge').onsuccess = ({ target: { result } }) =>
      (result.transaction('tools', 'readwrite').objectStore('tools').put('{"record"', 'a').onsuccess = done);
  }).then(() => true));
  await browser.quit();
  await browser.launch();
  await connect();
  assert.equal(await asksAndGives('shared'), '1');
  const popup = await openPopup(browser, page);
  await popup.section('library');
  await popup.shows('1 stored tool in this browser could not be read');
});
