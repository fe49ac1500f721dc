import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { createServer } from 'vite';
import plugin from '../../packages/vite-plugin/index.js';
import { toolsOf } from '../../packages/vite-plugin/tools.js';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { project } from '../support/dev.js';
import { STRICT_CSP, serve } from '../support/site.js';
import { until } from '../support/wait.js';

const TEXT = `Says "hi" & 'bye' </script></form> \${x} */ \\`;
const APP = `export const echo = input => input;
window.app = { join: (a, { b }) => a + b };`;
const marked = (name, route) => `import type { Input } from './types';
/** Echoes.\n * @tool ${name}\n * @route ${route} */
export const echo = (input: Input) => input;
import.meta.hot?.accept();`;
let repo, site, vite, dev, browser, client;

const generate = more => client.ok('workflow', { action: 'generate', ...more });
const call = async (name, input) => pageText(await client.ok('call_tool', { name, arguments: input }));
const tools = async () => JSON.parse(pageText(await client.ok('discover_tools'))).tools;

/** Serves generated code as a site would, and opens it. */
async function ship(code, html = '') {
  site.routes['/tool.js'] = code;
  site.routes['/'] = `<script type="module" src="/main.js"></script>${html}<button id="end">End</button>`;
  await client.ok('tabs', { action: 'open', url: site.origin });
  await client.ok('act', { steps: [{ action: 'wait', text: 'Ready' }] });
}

before(async () => {
  repo = await project();
  const main = `import './app.js'; import { register } from './tool.js';
    const ending = new AbortController();
    document.querySelector('#end').onclick = () => ending.abort();
    await register(ending.signal);
    document.body.append(Object.assign(document.createElement('p'), { textContent: 'Ready' }));`;
  site = await serve({ '/app.js': APP, '/main.js': main }, { headers: STRICT_CSP });
  await repo.write('index.html', '<script type="module" src="/tools.ts"></script>');
  await repo.write('types.ts', 'export interface Input { word: string }');
  await repo.write('tools.ts', marked('first', '/items/:id'));
  const settings = { root: repo.root, cacheDir: join(repo.folder, 'cache'), logLevel: 'silent', plugins: [plugin()] };
  vite = await (await createServer({ ...settings, server: { port: 0, host: '127.0.0.1' } })).listen();
  dev = `http://localhost:${vite.httpServer.address().port}`;
  browser = await Browser.start({ allow: [site.origin, dev] });
  client = await browser.client('coder', ['--dev', '--repo', repo.root]);
});

after(async () => {
  await browser.close();
  await vite.close();
  await repo.remove();
});

const own = { tool: 'echo', description: TEXT, module: './app.js', export: 'echo' };

test('an exported function becomes a tool until its signal aborts', async () => {
  const schema = { type: 'object', properties: { a: { type: 'string', description: TEXT } } };
  await ship(await generate({ ...own, schema }));
  const [{ description, inputSchema }] = await tools();
  assert.deepEqual([description, inputSchema], [TEXT, schema]);
  assert.equal(await call('echo', { a: 'x' }), '{"a":"x"}');
  await client.ok('act', { steps: [{ action: 'click', target: { css: '#end' } }] });
  assert.deepEqual(await tools(), []);
  assert.match(await client.fails('workflow', { action: 'generate', ...own, schema, export: 'a } from' }), /not a function's name/);
});

test('a form keeps each constraint, or is refused', async () => {
  const properties = {
    code: { type: 'string', pattern: '^[A-Z]+$', maxLength: 3, description: TEXT },
    count: { type: 'integer', minimum: 1, maximum: 5 },
    size: { type: 'string', enum: ['S', TEXT] },
    gift: { type: 'boolean' },
    matches: { type: 'array', items: { enum: ['a', 'b'] }, uniqueItems: true },
  };
  const request = { ...own, schema: { type: 'object', properties, required: ['code'] } };
  await ship(await generate({ ...request, as: 'handler' }), await generate({ ...request, as: 'form' }));
  const [{ source, description }] = await tools();
  assert.deepEqual([source, description], ['webmcp-declarative', TEXT]);
  assert.deepEqual(JSON.parse(await call('echo', { code: 'A' })), { code: 'A', gift: false });
  const input = { code: 'ABC', count: 2, size: TEXT, gift: true, matches: ['a', 'b'] };
  assert.deepEqual(JSON.parse(await call('echo', input)), input);
  for (const bad of [{ code: undefined }, { code: 'ABCD' }, { code: 'ab' }, { count: 6 }, { count: 1.5 }, { size: 'M' }]) {
    await client.fails('call_tool', { name: 'echo', arguments: { ...input, ...bad } });
  }
  properties.count.exclusiveMaximum = 4;
  const refusal = await client.fails('workflow', { action: 'generate', ...request, as: 'form' });
  assert.match(refusal, /"count": a form cannot express this "exclusiveMaximum"/);
});

test("a saved tool becomes the site's own", async () => {
  const inputSchema = { type: 'object', properties: { a: { type: 'string' }, b: { type: 'string' } } };
  const saved = body => ({ version: 1, origin: site.origin, name: 'join', description: 'Joins.', inputSchema, ...body });
  for (const body of [{ path: 'app.join(a, {b})' }, { code: 'const { a, b } = args;\nreturn a + b; // Joined.' }]) {
    const { stdout, stderr } = await repo.cli('generate', await repo.write('saved.json', saved(body)));
    assert.equal(stderr, '');
    await ship(stdout);
    assert.equal(await call('join', { a: 'x', b: 'y' }), 'xy');
  }
  await repo.write('saved.json', saved({ code: 'await saw.at("@react(App).join")' }));
  assert.match((await repo.cli('generate', 'saved.json')).stderr, /uses saw.at/);

  await client.ok('saw_suggest_and_register_tool', { name: 'kept', description: 'Joins.', inputSchema, code: 'args.b + args.a' });
  const code = pageText(await generate({ tool: 'kept' }));
  await ship(code.replace('"kept"', '"shipped"'));
  assert.equal(await call('shipped', { a: 'x', b: 'y' }), 'yx');
});

test('the plugin follows routes and edits on a dev server', async () => {
  const listed = async () => (await tools()).map(tool => `${tool.name}(${Object.keys(tool.inputSchema.properties)})`).join();
  const becomes = wanted => until(async () => (await listed().catch(() => {})) === wanted, `the tools to be ${wanted}`);
  await client.ok('tabs', { action: 'open', url: `${dev}/items/7` });
  await becomes('first(word)');
  assert.equal(await call('first', { word: 'x' }), '{"word":"x"}');
  await repo.write('tools.ts', marked('second', '/items/:id'));
  await becomes('second(word)');
  await repo.write('types.ts', 'export interface Input { other: number }');
  await becomes('second(other)');
  await client.ok('saw_execute_code_mode', { code: `history.pushState(null, '', '/items/7/more')` });
  await becomes('');
});

test("a recursive type's schema does not depend on where the type stands", () => {
  const code = '/** Does.\n@tool */\nexport function a(input: Tree) {}\ninterface Tree { more: Tree[] }';
  const [here, lower] = [code, `\n\n${code}`].map(it => toolsOf(join(repo.root, 'a.ts'), it).tools[0].descriptor.inputSchema);
  assert.deepEqual(here, lower);
  assert.equal(here.definitions.type0.properties.more.items.$ref, '#/definitions/type0');
});

test('the plugin names the line of a tool that it cannot make', () => {
  for (const [code, message] of [
    ['function a() {}', /marks `export function/],
    ['export function a(input) {}', /one typed object/],
    ['export function a(input: string) {}', /an object type/],
    ['export function a(input: { a: 1 }, more: number) {}', /second parameter/],
    ['export function a(input: Absent) {}', /not declared/],
  ]) {
    const making = () => toolsOf(join(repo.root, 'bad.ts'), `/** Does.\n@tool */\n${code}`);
    assert.throws(making, error => /bad\.ts:3: /.test(error.message) && message.test(error.message), code);
  }
});
