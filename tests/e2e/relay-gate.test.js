// The list of tools follows what the user allows, and each call is the user's to allow.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { ENGINES, appears, leaves, listed, page } from '../fixtures/relay/pages.js';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { answer, dialog } from '../support/dialog.js';
import { openPopup } from '../support/popup.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

for (const [engine, flags] of Object.entries(ENGINES)) {
  describe(engine, () => {
    let browser;
    let clients = 0;
    before(async () => (browser = await Browser.start({ flags })));
    after(() => browser.close());

    /** A page of a new origin, a new client, and a way to let that one read the other. */
    async function setUp(t, html) {
      const site = await serve({ '/': html });
      const tab = await browser.open(site.origin);
      const client = await browser.client(`client-${++clients}`);
      t.after(() => Promise.all([client.close(), tab.close()]));
      return { site, tab, client, allowReading: () => Promise.all([client.ok('discover_tools'), answer(browser)]) };
    }

    test('a tool that is swapped while the user looks at it never runs', async t => {
      const { tab, client, allowReading } = await setUp(t, page("window.runs = 0; tool('pay', () => ++runs)"));
      await allowReading();
      const failure = client.fails((await appears(client, 'pay')).name);
      const asked = await dialog(browser);
      await tab.eval("drop('pay'); tool('pay', () => ++runs, { description: 'Pays double' })");
      await asked.allow();
      assert.match(await failure, /^gone.*Nothing ran/);
      assert.equal(await tab.eval('runs'), 0);
    });

    test("what goes to a form's password field is in no dialog and no audit entry", async t => {
      const form = `<form toolname="enter" tooldescription="Enters" toolautosubmit>
        <input name="who"><input name="word" type="password"><input name="elements"></form>`;
      const echo = 'document.forms[0].onsubmit = event => { event.preventDefault(); event.respondWith("Got " + event.target.word.value + event.target.elements.value) }';
      const { tab, client, allowReading } = await setUp(t, page(echo, form));
      await allowReading();
      // "Show password", and a field that has only now become one.
      await tab.eval(() => Object.entries({ word: 'text', elements: 'password' }).forEach(([name, type]) => (document.forms[0][name].type = type)));
      const input = { who: 'sample-user', word: 'tangerine-sky', elements: 'marmalade-sea' };
      const [result, shown] = await Promise.all([client.ok('call_tool', { name: 'enter', arguments: input }), answer(browser)]);
      assert.match(result, /Got /);
      assert.equal(await tab.eval(() => document.forms[0].word.value), input.word);
      const trail = await until(async () => /[^]*Got [^]*/.exec((await browser.cli('audit', 'export')).stdout)?.[0]);
      for (const text of [shown, trail]) {
        assert.match(text, /sample-user/);
        assert.doesNotMatch(text, /tangerine|marmalade/);
      }
      const key = { who: `sk-${'Ab1'.repeat(10)}` };
      assert.match(await client.fails('call_tool', { name: 'enter', arguments: key }), /^refused.*API key/);
    });

    if (engine === 'native') return;

    test('one list serves every client, and each is asked and told for itself', async t => {
      const { tab, client, allowReading } = await setUp(t, page("tool('shared')"));
      const other = await browser.client('other');
      assert.deepEqual(await listed(other, 'shared'), []);
      assert.equal(await tab.eval(() => '__sawPage' in window), false);
      await allowReading();
      const { name } = await appears(other, 'shared');
      await Promise.all([client.ok(name), answer(browser, 'Always allow')]);
      assert.equal(pageText(await client.ok(name)), 'shared');
      const refusal = other.fails(name);
      await (await dialog(browser)).deny();
      assert.match(await refusal, /^refused/);
      assert.doesNotMatch(await refusal, /shared/);
    });

    test("Stop, a block, a revocation and expiry take an origin's tools off the list", async t => {
      const { site, tab, client, allowReading } = await setUp(t, page("tool('fleeting')"));
      await allowReading();
      const { name } = await appears(client, 'fleeting');
      const popup = await openPopup(browser, tab);
      t.after(() => popup.close());
      await popup.stop();
      await leaves(client, 'fleeting');
      assert.match(await client.fails(name), /^refused.*Stop/);
      await popup.resume();
      assert.equal((await appears(client, 'fleeting')).name, name);
      await popup.block();
      await leaves(client, 'fleeting');
      await popup.block(false);
      await appears(client, 'fleeting');
      await popup.revoke(new URL(site.origin).port);
      await leaves(client, 'fleeting');

      await allowReading();
      await appears(client, 'fleeting');
      // Any change to the settings makes the worker look at its clock, which is then 3 s short of the hour.
      const worker = await browser.worker();
      await worker.eval(() => (Date.now = (now => () => now() + 3_597_000)(Date.now)) && 0);
      await popup.inPageAgents();
      await leaves(client, 'fleeting');
    });

    test('the badge and the popup follow a watched page', async t => {
      const form = '<form toolname="lookup" tooldescription="Looks up"><input name="q"></form>';
      const { site, tab, allowReading } = await setUp(t, page("tool('one')", form));
      const worker = await browser.worker();
      const badge = async url => chrome.action.getBadgeText({ tabId: (await chrome.tabs.query({ url }))[0].id });
      const shows = text => until(async () => (await worker.eval(badge, `${site.origin}/*`)) === text, `the badge ${text}`);
      await shows('2');
      await allowReading();
      const popup = await openPopup(browser, tab);
      t.after(() => popup.close());
      await tab.eval("tool('latecomer')");
      await Promise.all([shows('3'), popup.shows('latecomer')]);
      assert.match(await popup.text(), /lookup\s+form/i);
      await tab.eval("drop('one'); drop('latecomer'); document.forms[0].remove()");
      await shows('');
    });
  });
}
