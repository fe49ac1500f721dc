import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Browser } from '../support/browser.js';

test('the first-run page follows the set-up, one step at a time', async t => {
  const browser = await Browser.start({ host: false, welcome: true });
  t.after(() => browser.close());
  const page = await browser.find('/welcome.html');
  const says = (selector, text) => page.until((css, words) => document.querySelector(css).innerText.includes(words), selector, text);

  await says('.hops .down', 'Not connected');
  await says('#next', 'saw-bridge install');
  assert.equal((await browser.cli('install', '--browser-profile', browser.profile, '--yes')).code, 0);
  await says('#next', 'Start or restart your MCP client');
  await browser.client('cursor');
  await says('#next', 'give Cursor the prompt below');

  await page.click('#copy');
  await says('main', 'Copied.');

  await says('#user-scripts', 'off');
  const extensionId = await page.eval(() => chrome.runtime.id);
  await page.click('#settings');
  const settings = await browser.find(`chrome://extensions/?id=${extensionId}`);
  await settings.until(() => Boolean(chrome.developerPrivate));
  await settings.eval(change => chrome.developerPrivate.updateExtensionConfiguration(change), { extensionId, userScriptsAccess: true });
  await says('#user-scripts', 'It is on');
});
