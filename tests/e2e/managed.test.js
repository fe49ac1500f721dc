// An administrator's rules, from a real policy file. The browser gets a mount namespace of its own,
// so that the file is not the machine's.
import assert from 'node:assert/strict';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { Browser } from '../support/browser.js';
import { BUMP, CODE, COUNTER } from '../support/gate.js';
import { serve } from '../support/site.js';

const EXTENSION = 'abgkcchjjcfhabklddkafdcifphalkjk';
const site = await serve({ '/': `${COUNTER}<button onclick="runs++">Count</button>` }, { host: 'app.corp.test' });
const others = await Promise.all(['hr.corp.test', 'localhost'].map(host => serve({ '/': COUNTER }, { host })));
const CLICK = { steps: [{ action: 'click', target: { css: 'button' } }] };

/** `--allow` is the widest thing that can be set locally. */
async function managed(t, rules) {
  const etc = await mkdtemp(join(tmpdir(), 'saw-policy-'));
  await mkdir(join(etc, 'policies/managed'), { recursive: true });
  await writeFile(join(etc, 'policies/managed/saw.json'), JSON.stringify({ '3rdparty': { extensions: { [EXTENSION]: rules } } }));
  const launcher = ['unshare', '--map-root-user', '--mount', 'sh', '-c', `mount --bind ${etc} /etc/chromium && exec "$0" --no-sandbox "$@"`];
  const browser = await Browser.start({ allow: [site, ...others].map(({ origin }) => origin), launcher });
  t.after(() => browser.close().then(() => rm(etc, { recursive: true })));
  // Chrome hands a new installation its rules a moment after starting it.
  await (await browser.worker()).until(async () => Object.keys(await chrome.storage.managed.get(null)).length);
  const page = await browser.open(site.origin);
  const client = await browser.client();
  const refuses = async (tool, input, what) => {
    assert.match(await client.fails(tool, input), new RegExp(`^refused: An administrator has switched off ${what}`));
  };
  return { browser, client, refuses, runs: () => page.eval('runs') };
}

test('code is switched off, and origins are restricted', async t => {
  const rules = { disableCode: true, allowedOrigins: ['*.corp.test'], blockedOrigins: ['hr.corp.test'] };
  const { browser, client, refuses, runs } = await managed(t, rules);
  await refuses(CODE, BUMP, 'running code');
  await refuses('saw_suggest_and_register_tool', { name: 'bump', description: 'Counts.', ...BUMP }, 'running code');
  await client.ok('act', CLICK);
  assert.equal(await runs(), 1);
  for (const other of others) {
    await refuses('tabs', { action: 'open', url: other.origin }, 'this site');
    assert.deepEqual(other.requests, []);
    await browser.open(other.origin);
    assert.ok(!(await client.ok('tabs', { action: 'list' })).includes(other.origin));
  }
});

test('input is switched off, and with it code', async t => {
  const { client, refuses, runs } = await managed(t, { disableInput: true });
  await client.ok('observe');
  await refuses('act', CLICK, 'acting on pages');
  await refuses(CODE, BUMP, 'acting on pages');
  assert.equal(await runs(), 0);
});

for (const [rule, what] of [['disableReading', 'reading pages'], ['disableBridge', 'SAW Bridge']]) {
  test(`${what} is switched off`, async t => {
    const { refuses } = await managed(t, { [rule]: true });
    for (const tool of ['observe', 'tabs', 'screenshot']) await refuses(tool, {}, what);
  });
}
