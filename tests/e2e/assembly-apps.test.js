// On apps that others wrote: from inspection to a saved tool, using only what results showed. After
// a restart of the browser, each task is one call.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { realApps } from '../bench/inspect.js';
import { AWKWARD, agent, pathOf } from '../fixtures/frameworks/agent.js';
import { Browser } from '../support/browser.js';
import { REGISTER, libraryOk, suggestions } from '../support/library.js';

const PASSWORD = 'sample-Secret-for-a-new-user';

let real, browser;
before(async () => {
  real = await realApps();
  browser = await Browser.start({ allow: real.origins });
});
after(async () => {
  await browser?.close();
  await real?.close();
});

function pick(all, fits) {
  return all.find(fits) ?? assert.fail(`nothing fits ${fits} in ${JSON.stringify(all)}`);
}

function refOf(outline, pattern) {
  return pick([...outline.matchAll(/\[(\w+\d) ([^\]]*)\]/g)], match => pattern.test(match[2]))[1];
}

describe('an agent saves tools', () => {
  const on = (name, assemble) =>
    test(name, async () => {
      const page = await real.open(browser, name);
      const own = await agent(browser);
      await assemble(own, tool => own.client.ok(REGISTER, tool));
      await page.close();
    });

  on('Django admin', async ({ client, inspect }, save) => {
    const form = pathOf(await inspect(), /^@form.*: search, GET/);
    assert.match(await save({ name: 'find_user', form }), /Saved find_user\(query\)/);
    const add = refOf(await client.ok('observe', { query: 'add user' }), /^link "Add user"/i);
    const page = await client.ok('act', { steps: [{ action: 'click', target: { ref: add } }] });
    const fill = (name, value) => ({ action: 'fill', target: { ref: refOf(page, name) }, value });
    const steps = [fill(/^textbox "Username/, 'first'), fill(/^textbox "Password"/, PASSWORD), fill(/confirmation/, PASSWORD)];
    await client.ok('act', { steps: [...steps, { action: 'click', target: { ref: refOf(page, /^button "Save"/) } }] });
    const last = pick(await suggestions(client), tool => tool.last);
    assert.match(await save({ ...last, name: 'add_user' }), /Saved add_user\(username, password\)/);
  });

  on('Swagger UI', async ({ client }, save) => {
    const click = async (outline, name) => client.ok('act', { steps: [{ action: 'click', target: { ref: refOf(outline, name) } }] });
    await click(await client.ok('observe'), /^button "get .*books".*collapsed|^button.*List books/i);
    await click(await client.ok('observe', { query: 'Try it out' }), /^button "Try it out"/);
    const outline = await client.ok('observe');
    await client.ok('act', { steps: [{ action: 'fill', target: { ref: refOf(outline, /^textbox "author"/) }, value: 'Author A' }] });
    await click(outline, /^button "Execute"/);
    const last = pick(await suggestions(client), tool => tool.last);
    assert.match(await save({ ...last, name: 'books_by' }), /Saved books_by\(author\)/);
  });

  on('Mailpit', async ({ client }, save) => {
    await save(pick(await suggestions(client), tool => tool.form && tool.name === 'search'));
  });

  on('Monaco', async ({ client }, save) => {
    await save(pick(await suggestions(client, { name: 'setValue' }), tool => tool.path?.endsWith('.setValue(text)')));
  });

  on('map and chart', async ({ client, inspect }, save) => {
    await save(pick(await suggestions(client), tool => tool.name === 'set_view'));
    const [report, chart] = [await inspect(), /Chart\.js chart/];
    const at = line => `(await saw.at(${JSON.stringify(pathOf(report, line, chart))}))`;
    const code = `${at(/\.data: .*datasets/)}.labels[0] = args.label;\n${at(/\.update\(/)}();`;
    const inputSchema = { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] };
    await save({ name: 'relabel', description: 'Renames the first bar.', inputSchema, code });
  });
});

describe('after a restart, with no tab open', () => {
  let client, listed;
  before(async () => {
    await browser.quit();
    // It fetches its list once, before there is a browser.
    client = await browser.client('a-week-later');
    listed = (await client.sdk.listTools()).tools.map(tool => tool.name);
    await browser.launch();
  });

  /** Calls a tool by its listed name, and gives the result and the app's tab. */
  async function once(t, app, name, input) {
    const own = pick(listed, it => new RegExp(`^${name}_[0-9a-f]{6}$`).test(it));
    const began = performance.now();
    const text = await client.ok(own, input);
    const tokens = countTokens(own + JSON.stringify(input) + text);
    t.diagnostic(`${name}: ${tokens} tokens, ${Math.round(performance.now() - began)} ms\n${text}`);
    assert.ok(tokens <= 300, `${tokens} tokens:\n${text}`);
    return { text, page: await browser.find(real.apps[app].origin) };
  }

  test('Django admin', async t => {
    const app = real.apps['Django admin'];
    const signIn = await browser.open(app.url);
    await app.signIn(signIn);
    await signIn.close();
    const added = await once(t, 'Django admin', 'add_user', { username: 'second', password: `${PASSWORD}-2` });
    assert.match(added.text, /second.*added successfully/);
    assert.deepEqual((await app.users()).map(user => user.username).sort(), ['admin', 'first', 'second']);
    const { page } = await once(t, 'Django admin', 'find_user', { query: AWKWARD });
    assert.equal(await page.eval(() => new URLSearchParams(location.search).get('q')), AWKWARD);
    // The header has this name too.
    assert.match((await once(t, 'Django admin', 'find_user', { query: 'admin' })).text, /admin@example\.com/);
    await once(t, 'Django admin', 'find_user', { query: 'second' });
    assert.deepEqual(await page.eval(() => [...document.querySelectorAll('.field-username')].map(it => it.innerText)), ['second']);
    assert.doesNotMatch(await libraryOk(browser, 'export'), /Secret|first"/);

    await page.eval(() => document.querySelector('#logout-form').submit());
    await page.until(() => location.pathname.includes('logout'));
    assert.match(await client.fails('call_tool', { name: 'find_user', arguments: { query: 'a' } }), /Ask the user to sign in/);
  });

  test('Swagger UI', async t => {
    for (const author of ['Author B', AWKWARD]) {
      await once(t, 'Swagger UI', 'books_by', { author });
      const request = real.apps['Swagger UI'].requests.findLast(line => line.startsWith('GET /api/books'));
      assert.equal(new URLSearchParams(request.split('?')[1]).get('author'), author);
    }
  });

  test('Mailpit', async t => {
    const { page, text } = await once(t, 'Mailpit', 'search', { query: 'Lunch' });
    assert.match(text, /Lunch on Friday/);
    const shown = await page.eval(() => [...document.querySelectorAll('.message')].map(it => it.innerText));
    assert.equal(shown.length, 1);
    assert.match(shown[0], /Lunch on Friday/);
  });

  test('Monaco', async t => {
    const { page } = await once(t, 'Monaco', 'set_value', { text: AWKWARD });
    assert.equal(await page.eval('editor.getValue()'), AWKWARD);
  });

  test('map and chart', async t => {
    const { page } = await once(t, 'map and chart', 'relabel', { label: AWKWARD });
    assert.equal(await page.eval('chart.scales.x.ticks[0].label'), AWKWARD);
    await once(t, 'map and chart', 'set_view', { latLng: [40, 2], zoom: 12 });
    await page.until('map.getZoom() === 12 && Math.round(map.getCenter().lat) === 40');
  });
});
