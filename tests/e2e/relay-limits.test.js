// A page that goes past a limit loses what is past it, and nobody else loses anything.
import assert from 'node:assert/strict';
import { afterEach, before, describe, test } from 'node:test';
import { allowedSites, appears, discover, leaves, listed, page } from '../fixtures/relay/pages.js';
import { pageText } from '../support/client.js';
import { serve } from '../support/site.js';

describe('limits', () => {
  const world = allowedSites();
  const call = (name, input) => world.client.call('call_tool', { name, arguments: input });
  const withSchema = (name, schema) => `tool('${name}', undefined, { inputSchema: ${schema} });`;

  before(() => world.browser.open(world.host(page("tool('bystander')"), world.partner)));
  afterEach(async () => {
    const { name } = await appears(world.client, 'bystander');
    assert.equal(pageText(await world.client.ok(name)), 'bystander');
  });

  test('a page that is watched while it loads still finishes loading', async t => {
    const slow = await serve({ '/slow': (_, response) => appears(world.client, 'early').then(() => response.end()) });
    const tab = await world.open(t, `${page("tool('early')")}<img src="${slow.origin}/slow">`);
    assert.equal(await tab.eval('document.readyState'), 'complete');
  });

  test('10,000 tools are counted, and each can be reached', async t => {
    const { client } = world;
    const tab = await world.open(t, page("window.all = Promise.all(Array.from({ length: 10000 }, (_, i) => tool('t' + i)))"));
    await tab.eval('all.then(() => {})');
    const text = await client.ok('discover_tools');
    const { totalDiscovered, tools, leftOut } = JSON.parse(pageText(text));
    assert.deepEqual([totalDiscovered, tools.length + leftOut.count], [10_000, 10_000]);
    assert.ok(text.length < 40_000);
    assert.equal((await discover(client, { name: 't9999' })).tools.length, 1);
    assert.equal(pageText((await call('t9999')).text), 't9999');
    await appears(client, 't0');
    assert.equal((await client.sdk.listTools()).tools.length, 40);
  });

  test('a description of a million characters and a huge result are cut', async t => {
    await world.open(t, page("tool('wordy', () => '語'.repeat(2e7), { description: '語'.repeat(1e6) })"));
    const { description } = await appears(world.client, 'wordy');
    assert.ok(Buffer.byteLength(description) <= 2048 && description.endsWith('…\n</untrusted>'));
    assert.ok((await discover(world.client)).tools[0].description.length < 1000);
    const { text, isError } = await call('wordy');
    assert.ok(!isError && Buffer.byteLength(text) < 40_000);
    assert.match(text, /the start of over \d+ bytes/);
  });

  test('a deeply nested result passes as text', async t => {
    const result = `{"content":[],"structuredContent":${'['.repeat(10_000)}${']'.repeat(10_000)}}`;
    await world.open(t, page(`tool('deep', () => '${result}')`));
    assert.equal(pageText((await call('deep')).text), result);
  });

  test('a hopeless schema withholds its own tool, and says why', async t => {
    const chain = link => `{ $ref: '#/$defs/0', $defs: { ...Array.from({ length: 22 }, (_, i) => (${link})({ $ref: '#/$defs/' + (i + 1) })), 22: {} } }`;
    const cases = {
      huge: ["{ description: 'x'.repeat(1e6) }", /over 64000 bytes/],
      deep: ['Array(60).fill().reduce(not => ({ not }), {})', /levels deep/],
      deeper: ['Array(900).fill().reduce(not => ({ not }), {})', /no usable JSON/],
      cycle: ["{ $ref: '#/$defs/a', $defs: { a: { $ref: '#/$defs/b' }, b: { $ref: '#/$defs/a' } } }", /leads back to itself/],
      laughs: [chain('next => ({ allOf: [next, next] })'), /10000 subschemas/],
      remote: [`{ $ref: '${world.stranger.origin}/schema.json' }`, /no pointer/],
      string: ["{ type: 'string' }", /not describe an object/],
      list: ['[]', /no usable JSON object/],
      misspelt: ["{ properties: { n: { type: 'float' } } }", /float/],
    };
    await world.open(t, page(`${Object.entries(cases).map(([name, [schema]]) => withSchema(name, schema)).join('')} tool('sound')`));
    const { tools } = await discover(world.client);
    await appears(world.client, 'sound');
    for (const [name, [, why]] of Object.entries(cases)) {
      assert.match(tools.find(tool => tool.name === name).withheld, why);
      assert.deepEqual(await listed(world.client, name), []);
      assert.match(await world.client.fails('call_tool', { name }), why);
    }
    assert.deepEqual(world.stranger.requests, []);
  });

  test('the deepest schema and arguments that pass do not overflow the stack', async t => {
    const nested = (depth, wrap, value) => Array(depth).fill().reduce(wrap, value);
    const tree = { properties: { p: { anyOf: [{ items: { $ref: '#/properties/p' }, type: 'array' }] } } };
    const negated = { properties: { p: nested(44, not => ({ not }), { type: 'number' }) } };
    await world.open(t, page(withSchema('tree', JSON.stringify(tree)) + withSchema('negated', JSON.stringify(negated))));
    assert.equal(pageText((await call('negated', { p: 1 })).text), 'negated');
    assert.equal(pageText((await call('tree', { p: nested(30, inner => [inner], []) })).text), 'tree');
    assert.match((await call('tree', { p: nested(30, inner => [inner], 0) })).text, /^invalid.*do not fit/);
    assert.match((await call('tree', { p: nested(55, inner => [inner], []) })).text, /^invalid.*too deeply/);
  });

  test('a catastrophic pattern ends', async t => {
    const patterns = { plain: '^(a+)+$', backtracking: '^(a|a?)+\\1(?=b)$', giant: '((a{1000}){1000}){1000}' };
    const schemas = Object.entries(patterns).map(([name, pattern]) => withSchema(name, JSON.stringify({ properties: { p: { pattern } } })));
    await world.open(t, page(schemas.join('')));
    const p = `${'a'.repeat(100)}!`;
    assert.match((await call('plain', { p })).text, /^invalid/);
    assert.match((await call('backtracking', { p })).text, /^invalid/);
    assert.match((await call('giant', { p })).text, /inputSchema cannot be used/);
  });

  test('a registration loop is read ever more rarely, and its end is noticed', async t => {
    const loop = `window.turns = window.reads = 0;
      const { getTools } = ModelContext.prototype;
      ModelContext.prototype.getTools = function () { reads++; return getTools.call(this) };
      (async () => {
        while (!window.done) { await tool('n' + ++turns); drop('n' + turns) }
        tool('last');
      })()`;
    const tab = await world.open(t, page(loop));
    const readsBy = time => tab.until(ms => performance.now() > ms && [window.reads, performance.now()], time);
    const [[before, from], [after, to]] = [await readsBy(2500), await readsBy(3500)];
    // Two reads a round, and a round a second at most.
    assert.ok(after - before <= 2 * ((to - from) / 1000 + 10), `${after - before} reads in ${to - from} ms`);
    assert.ok((await tab.eval('window.done = true; turns')) > after);
    await appears(world.client, 'last');
    await tab.close();
    await leaves(world.client, 'last');
  });
});
