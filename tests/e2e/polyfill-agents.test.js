// What an MCP client gets from pages that bring their own polyfill, and from Chromium's faults.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { ENGINES, allowedSites, appears, leaves, page } from '../fixtures/relay/pages.js';
import { pageText } from '../support/client.js';

/** Polyfills of earlier drafts, which do not look for an API. Each keeps its tools in `tools`. */
const OWN = {
  'assigned to navigator': "navigator.modelContext = own",
  'defined, with its tools in a member': "define(navigator, { ...own, tools })",
  'defined, with listTools and callTool': `define(navigator, {
    ...own,
    listTools: () => [...tools.values()].map(({ name, description }) => ({ name, description })),
    callTool: call => tools.get(call.name).execute(call.arguments),
  })`,
  'defined, with modelContextTesting': `define(Navigator.prototype, own);
    navigator.modelContextTesting = {
      listTools: () => [...tools.values()].map(({ name, description }) => ({ name, description, inputSchema: '{"type":"object"}' })),
      executeTool: async (name, json) => tools.get(name).execute(JSON.parse(json)),
    }`,
  'defined on the document': 'define(document, { ...own, tools }); define(navigator, document.modelContext)',
  'that passes its tools on later': `navigator.modelContext = {
    async registerTool(tool) {
      own.registerTool(tool);
      await 0;
      await document.modelContext.registerTool(tool, (tool.controller = new AbortController()));
    },
    unregisterTool: name => (tools.get(name).controller.abort(), own.unregisterTool(name)),
  }`,
};

const withOwn = install => `
  const tools = new Map();
  const own = { registerTool: tool => void tools.set(tool.name, tool), unregisterTool: name => void tools.delete(name) };
  const define = (holder, value) => Object.defineProperty(holder, 'modelContext', { value, configurable: true });
  const add = name => (navigator.modelContext.registerTool({ name, description: 'd', execute: ({ x }) => name + x }));
  ${install};
  const first = add('early');`;

for (const [engine, flags] of Object.entries(ENGINES)) {
  describe(engine, () => {
    const world = allowedSites(flags);
    const call = async (name, input) => pageText(await world.client.ok('call_tool', { name, arguments: input }));

    for (const [how, install] of Object.entries(OWN)) {
      test(`a page's own polyfill, ${how}, keeps working and its tools are seen`, async t => {
        await leaves(world.client, 'late');
        const tab = await world.open(t, `<!doctype html><script>${withOwn(install)}</script>`);
        await appears(world.client, 'early');
        assert.equal(await call('early', { x: 1 }), 'early1');
        await tab.eval("Promise.all([first, add('late')]).then(() => navigator.modelContext.unregisterTool('early'))");
        await Promise.all([appears(world.client, 'late'), leaves(world.client, 'early')]);
        assert.equal(await call('late', { x: 2 }), 'late2');
        assert.deepEqual(await tab.eval('[...tools.keys()]'), ['late']);
      });
    }

    test('a polyfill that comes long after loading is noticed', async t => {
      await leaves(world.client, 'early');
      const tab = await world.open(t, page(''));
      const src = world.host(withOwn(OWN['defined, with its tools in a member']));
      await tab.eval(src => void document.body.append(Object.assign(document.createElement('script'), { src })), src);
      await appears(world.client, 'early');
    });

    test('a first tool or form in a blank frame that came later is noticed', async t => {
      for (const [name, add] of Object.entries({
        scripted: "frames[0].document.modelContext.registerTool({ name: 'scripted', description: 'd', execute() {} })",
        written: "frames[0].document.body.innerHTML = '<form toolname=written tooldescription=d></form>'",
      })) {
        const tab = await world.open(t, page(''));
        // The second frame's load shows that Chromium's browser process knows of the first.
        await tab.eval(() => {
          document.body.innerHTML = '<iframe></iframe><iframe src="data:,"></iframe>';
          return new Promise(resolve => (document.body.lastChild.onload = () => resolve()));
        });
        await tab.eval(add);
        await appears(world.client, name);
      }
    });

    const form = controls => page('', `<form toolname=f tooldescription=d toolautosubmit
      onsubmit="event.preventDefault(); event.respondWith([...new FormData(this).values()].join())">${controls}</form>`);

    test('a form gets every digit of a number', async t => {
      await world.open(t, form('<input name=a type=number step=any><input name=b type=number><input name=c type=number>'));
      assert.equal(await call('f', { a: 12345.678, b: 12345678901, c: 7 }), '12345.678,12345678901,7');
    });

    if (engine === 'native') return;
    test('options in a group are chosen rightly, and a result cut inside a character arrives', async t => {
      const tab = await world.open(t, form('<select name=s multiple><option>a<optgroup><option>x<option>y</select>'));
      assert.equal(await call('f', { s: ['y'] }), 'y');
      await tab.eval("tool('cut', () => 'whole \\u{1f600}'.slice(0, -1))");
      await appears(world.client, 'cut');
      assert.match(await call('cut'), /^whole /);
    });
  });
}
