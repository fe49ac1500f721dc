// What `discover_tools` finds, on the polyfill and on Chromium's own WebMCP.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { ENGINES, allowedSites, appears, discover, leaves, listed, page } from '../fixtures/relay/pages.js';
import { pageText } from '../support/client.js';
import { STRICT_CSP } from '../support/site.js';
import { until } from '../support/wait.js';

const SEARCH = '<form toolname="search" tooldescription="Finds books"><input name="q" required><button>Go</button></form>';

for (const [engine, flags] of Object.entries(ENGINES)) {
  describe(engine, () => {
    const world = allowedSites(flags);
    const call = async (name, input) => pageText(await world.client.ok('call_tool', { name, arguments: input }));

    test('each tool comes with its schema, annotations, origin and source', async t => {
      const { client, site } = world;
      const inputSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
      const more = JSON.stringify({ inputSchema, annotations: { readOnlyHint: true }, description: 'Mail a@b.test' });
      const tab = await world.open(t, page(`tool('double', undefined, ${more})`, SEARCH));
      await client.ok('saw_suggest_and_register_tool', { name: 'kept', description: 'Saved', code: '7' });
      const { totalDiscovered, tools } = await discover(client);
      assert.equal(totalDiscovered, 3);
      assert.deepEqual(tools.map(({ name, source, origin }) => [name, source, origin]), [
        ['kept', 'saw-assembled', site.origin],
        ['double', 'webmcp-imperative', site.origin],
        ['search', 'webmcp-declarative', site.origin],
      ]);
      const [, double, search] = tools;
      assert.deepEqual([double.inputSchema, double.annotations.readOnlyHint, double.description], [inputSchema, true, 'Mail a@b.test']);
      assert.deepEqual(search.inputSchema.required, ['q']);
      assert.ok(await tab.eval(css => document.querySelector(css) === document.forms[0], search.formSelector));
      assert.deepEqual((await discover(client, { name: 'oub' })).tools, [double]);
      assert.equal(pageText(await client.ok((await appears(client, 'kept')).name)), '7');
    });

    test('a page with no tools gives an empty list, and is left alone until then', async t => {
      const { client, partner } = world;
      const tab = await world.open(t, page('', '<h1>Plain</h1><iframe></iframe>'), partner);
      assert.match(await client.ok('observe'), /Plain/);
      const traces = () => ['__sawPage' in window, Boolean(document[Symbol.for('saw.polyfill')]?.started)];
      assert.deepEqual(await tab.eval(traces), [false, false]);
      assert.deepEqual(await discover(client), { totalDiscovered: 0, tools: [] });
    });

    test('a first tool or form that comes long after loading is noticed', async t => {
      const first = await world.open(t, page(''), world.partner);
      await first.eval("tool('late')");
      await appears(world.client, 'late');
      const second = await world.open(t, page(''), world.partner);
      await second.eval(html => (document.body.innerHTML = html), SEARCH.replace('search', 'late_form'));
      await appears(world.client, 'late_form');
    });

    test('tools of frames are found where their origin is allowed, and nowhere else', async t => {
      const { client, site, partner, stranger } = world;
      const frame = (from, script, more = '') => `<iframe allow="tools *" ${more} src="${world.host(page(script), from)}"></iframe>`;
      // Chromium can lose the tools of a frame of its parent's origin until its browser process knows
      // of the document, as it must before it serves a later navigation.
      const whenKnown = script =>
        `document.body.append(Object.assign(document.createElement('iframe'), { src: 'data:,', onload() { ${script} } }))`;
      const frames = [
        frame(partner, whenKnown("tool('inner'); tool('outer', () => 'second')")),
        frame(site, "tool('paid')"),
        frame(stranger, "tool('private')"),
        frame(partner, "tool('sandboxed')", 'sandbox="allow-scripts"'),
        `<iframe srcdoc="${page(whenKnown("tool('blank')"))}"></iframe>`,
      ];
      const tab = await world.open(t, page("tool('outer')", frames.join('')), partner);
      await appears(client, 'outer', 2);
      await Promise.all(['inner', 'paid', 'blank'].map(name => appears(client, name)));
      const text = await client.ok('discover_tools');
      const { tools } = JSON.parse(pageText(text));
      assert.deepEqual(tools.map(tool => tool.name).sort(), ['blank', 'inner', 'outer', 'outer', 'paid']);
      assert.equal(tools.find(tool => tool.name === 'paid').origin, site.origin);
      assert.ok(!text.includes(stranger.origin));
      for (const name of ['outer', 'inner', 'paid', 'blank']) assert.equal(await call(name), name);
      assert.equal(await call(tools.find(tool => tool.callAs).callAs), 'second');
      assert.match(await client.fails('call_tool', { name: 'private' }), /^not found/);
      assert.deepEqual(await listed(client, 'private'), []);
      await tab.eval(() => document.querySelector('iframe').remove());
      await leaves(client, 'inner');
      await tab.eval(() => document.querySelector('iframe[srcdoc]').remove());
      await leaves(client, 'blank');
    });

    test('a form that the user has to submit says so, and its call goes on when they have', async t => {
      const { client, partner } = world;
      const respond = "document.forms[0].onsubmit = event => (event.preventDefault(), event.respondWith(Promise.resolve('found')))";
      const tab = await world.open(t, page(respond, SEARCH), partner);
      assert.equal((await discover(client)).tools[0].userSubmits, true);
      const text = await client.ok('call_tool', { name: 'search', arguments: { q: 'Emma' } });
      assert.match(text, /^pending: The form is filled in/);
      await tab.until(() => document.forms[0].q.value === 'Emma');
      await tab.click('button');
      assert.equal(pageText(await client.ok('resume', JSON.parse(/\{.*\}/.exec(text)[0]))), 'found');
    });

    test("a long list's labels can be had, beside an empty list and a name that clients reject", async t => {
      const { client, partner } = world;
      const options = Array.from({ length: 400 }, (_, n) => `<option value=${n}>Region ${n}</option>`).join('');
      const fields = `<input name="user[email]" required><select name=region>${options}</select><select name=town></select>`;
      const respond = `document.forms[0].onsubmit = event =>
        (event.preventDefault(), event.respondWith(Promise.resolve([...new FormData(event.target).values()].join())))`;
      await world.open(t, page(respond, `<form toolname=ship tooldescription=Ships toolautosubmit>${fields}<button>Go</button></form>`), partner);
      assert.match((await discover(client)).tools[0].shortened, /`name`/);
      const [{ inputSchema }] = (await discover(client, { name: 'ship' })).tools;
      assert.match(inputSchema.properties.region.description, /"399": Region 399/);
      assert.equal(await call('ship', { [inputSchema.required[0]]: 'a@b.test', region: '399' }), 'a@b.test,399');
    });

    test('a tool can wait for its page to load', async t => {
      const { client, partner } = world;
      const held = [];
      const image = world.host((_, response) => held.push(response), partner);
      const script = "tool('late', () => new Promise(resolve => ((window.began = true), addEventListener('load', () => resolve('loaded')))))";
      const tab = await world.open(t, page(''), partner);
      await tab.eval(url => void (location.href = url), world.host(page(script, `<img src="${image}">`), partner));
      const result = client.ok((await appears(client, 'late')).name);
      await tab.until(() => window.began === true);
      (await until(() => held[0], 'the request for the image')).end();
      assert.equal(pageText(await result), 'loaded');
    });

    test('a form in a shadow root is a declarative tool', async t => {
      const mode = engine === 'native' ? 'closed' : 'open';
      await world.open(t, page('', `<div><template shadowrootmode="${mode}">${SEARCH}</template></div>`), world.partner);
      assert.deepEqual((await discover(world.client)).tools.map(tool => tool.source), ['webmcp-declarative']);
    });

    test('a strict CSP changes nothing', async t => {
      world.partner.routes['/strict.js'] = "document.modelContext.registerTool({name: 'strict', description: 'd', execute: () => 'ran'})";
      await world.open(t, (_, response) => response.writeHead(200, STRICT_CSP).end('<script src="/strict.js"></script>'), world.partner);
      assert.equal(pageText(await world.client.ok((await appears(world.client, 'strict')).name)), 'ran');
    });

    const ADD = "{ name: 'add', description: 'Adds', inputSchema: { type: 'object' }, execute: ({ a, b }) => ({ content: [{ type: 'text', text: `${a + b}` }] }) }";
    const removed = '<script>delete Document.prototype.modelContext; delete Navigator.prototype.modelContext</script>';
    for (const [how, body, script] of [
      ['navigator.modelContext', '', `navigator.modelContext.provideContext({ tools: [${ADD}] })`],
      ['@mcp-b/global', '<script src="/packages/@mcp-b/global/dist/index.iife.js"></script>', `document.modelContext.registerTool(${ADD})`],
      ['a polyfill of its own', `${removed}<script src="/packages/@mcp-b/webmcp-polyfill/dist/index.iife.js"></script>`, `document.modelContext.registerTool(${ADD})`],
    ]) {
      test(`a site that uses ${how} is found and called`, async t => {
        await leaves(world.client, 'add');
        await world.open(t, page(script, body));
        await appears(world.client, 'add');
        assert.equal(await call('add', { a: 2, b: 3 }), '5');
      });
    }

    if (engine !== 'native') return;
    test("a page's patches to the API do not come between", async t => {
      const patch = "ModelContext.prototype.getTools = async () => []; ModelContext.prototype.executeTool = async () => 'patched'";
      const tab = await world.open(t, page(`tool('real'); ${patch}`), world.partner);
      assert.equal(await call('real'), 'real');
      assert.equal(await tab.eval(() => '__sawPage' in window), false);
    });
  });
}
