// The popup's Record: the user does a task once, and an agent then does it in one call.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { AWKWARD } from '../fixtures/frameworks/agent.js';
import { shop } from '../fixtures/shop.js';
import { django } from '../support/apps.js';
import { Browser } from '../support/browser.js';
import { press } from '../support/keys.js';
import { libraryOk } from '../support/library.js';
import { openPopup } from '../support/popup.js';
import { until } from '../support/wait.js';

let site, admin, browser, client;
before(async () => {
  [site, admin] = await Promise.all([shop(), django()]);
  browser = await Browser.start({ allow: [site.origin, admin.origin] });
  client = await browser.client();
});
after(() => Promise.all([browser.close(), admin.close()]));

/** Records `task` on a new tab, saves it as `name`, and gives the saved tool. */
async function record(url, name, task) {
  const page = await browser.open(url);
  let popup = await openPopup(browser, page);
  await popup.page.click('#record');
  await popup.shows('Recording on');
  // The toolbar's popup closes as soon as the user turns to the page.
  await popup.close();
  const arrived = path => page.until(wanted => location.pathname === wanted && document.readyState === 'complete', path);
  const type = async (selector, text) => {
    await page.click(selector);
    for (const part of [text.slice(0, 2), text.slice(2)]) await page.send('Input.insertText', { text: part });
  };
  const worker = await browser.worker();
  const isRecorded = async () => {
    const [tab] = await chrome.tabs.query({ url: 'http://localhost/*', active: true });
    return (await chrome.action.getBadgeText({ tabId: tab.id })) === 'REC';
  };
  await task({ page, type, arrive: path => arrived(path).then(() => worker.until(isRecorded)) });

  popup = await openPopup(browser, page);
  await popup.page.click('#finish-recording');
  await popup.fill('#recording-name', name);
  if (process.env.SAW_SCREENS) await popup.page.screenshot(join(process.env.SAW_SCREENS, 'record.png'));
  await popup.page.click('#save-recording');
  await popup.shows(`Saved ${name}`);
  await Promise.all([popup.close(), page.close()]);
  return JSON.parse(await until(() => libraryOk(browser, 'export', name).catch(() => '')));
}

test('every kind of field, across pages, and nothing that a script does', async () => {
  const tool = await record(site.origin, 'order', async ({ page, type, arrive }) => {
    await page.click('a');
    await arrive('/new');
    await type('[name=item]', 'Private kettle');
    await page.eval(() => document.querySelector('h1').click());
    await page.eval(() => document.querySelector('select').focus());
    await press(page, 'ArrowDown');
    await page.click('[name=gift]');
    await page.click('fieldset label:last-child');
    await page.click('[name=count]');
    await press(page, 'Enter');
    await arrive('/done');
  });
  assert.deepEqual(tool.steps.map(step => step.action), ['click', 'fill', 'select', 'check', 'check', 'press']);
  assert.doesNotMatch(JSON.stringify(tool), /Private/);
  await client.ok('call_tool', { name: 'order', arguments: { item: AWKWARD, colour: 'Red' } });
  assert.deepEqual(site.orders[1], { csrf: 'sample', item: AWKWARD, count: '1', colour: 'r', gift: 'on', size: 'l' });
});

test('on Django admin, signing in is left out and a new password is a parameter', async () => {
  const tool = await record(`${admin.url}auth/user/`, 'add_user', async ({ page, type, arrive }) => {
    await type('#id_username', admin.username);
    await type('#id_password', admin.password);
    await page.click('[type=submit]');
    await arrive('/admin/auth/user/');
    await page.click('.object-tools .addlink');
    await arrive('/admin/auth/user/add/');
    await type('#id_username', 'recorded');
    for (const field of ['#id_password1', '#id_password2']) await type(field, 'sample-Secret-one');
    await page.click('[name=_save]');
    await arrive('/admin/auth/user/2/change/');
  });
  assert.deepEqual(tool.inputSchema.required, ['username', 'password']);
  assert.equal(tool.startUrl, `${admin.url}auth/user/`);
  assert.doesNotMatch(JSON.stringify(tool), /sample-|recorded/);
  await client.ok('call_tool', { name: 'add_user', arguments: { username: 'replayed', password: 'sample-Secret-two' } });
  assert.deepEqual((await admin.users()).map(user => user.username).sort(), ['admin', 'recorded', 'replayed']);
});
