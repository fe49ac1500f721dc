// What the polyfill does beyond the native API: its cost, the meta-tools, and living with others.
import assert from 'node:assert/strict';
import { generateKeyPairSync, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { build } from 'esbuild';
import { Browser, NATIVE_WEBMCP, ROOT } from '../support/browser.js';
import { STRICT_CSP, serve } from '../support/site.js';

const META_TOOLS = ['saw_execute_code_mode', 'saw_inspect_page_scope', 'saw_suggest_and_register_tool'];
const POLYFILL = readFileSync(join(ROOT, 'dist/extension/context.js'), 'utf8');
const trialKeys = generateKeyPairSync('ed25519');
const trialKey = Buffer.from(trialKeys.publicKey.export({ format: 'jwk' }).x, 'base64url').toString('base64');

const files = { '/*': join(ROOT, 'tests/fixtures/polyfill'), '/mcp-b/*': join(ROOT, 'node_modules/@mcp-b') };
const site = await serve({ ...files });
const [polyfilled, native, plain] = await Promise.all([
  Browser.start({ host: false, flags: [`--origin-trial-public-key=${trialKey}`] }),
  Browser.start({ host: false, flags: [NATIVE_WEBMCP] }),
  Browser.start({ extension: false }),
]);
after(() => Promise.all([polyfilled, native, plain].map(browser => browser.close())));

let pages = 0;
/** Opens a page with this body, and with the scenarios' helpers as `kit`. */
async function open(t, browser, body = '') {
  const path = `/page${pages++}`;
  site.routes[path] = `<!doctype html><body>${body}`;
  const page = await browser.open(site.origin + path);
  t.after(() => page.close());
  await page.eval(async () => void (window.kit = await import('/kit.js')));
  return page;
}

/* global kit */
const allNames = async () => (await document.modelContext.getTools()).map(({ name }) => name);

/** The names of the polyfill's functions that run during `work`. */
async function functionsRun(page, work) {
  await page.send('Profiler.enable');
  await page.send('Profiler.startPreciseCoverage', { callCount: true });
  await work();
  const { result } = await page.send('Profiler.takePreciseCoverage');
  const ran = result.filter(({ url }) => url.endsWith('/context.js')).flatMap(({ functions }) => functions);
  return ran.filter(({ ranges }) => ranges[0].count > 0).map(({ functionName }) => functionName);
}

for (const [api, browser] of Object.entries({ polyfill: polyfilled, native })) {
  test(`${api}: a page that never touches the API starts nothing and hears nothing`, async t => {
    const strict = await serve(
      { ...files, '/quiet': '<form tooldescription=d></form><iframe src=/></iframe>' },
      { headers: { 'content-security-policy': `${STRICT_CSP['content-security-policy']}; report-uri /report` } },
    );
    const page = await browser.open(strict.origin);
    t.after(() => (strict.close(), page.close()));
    const lines = [];
    page.on('Log.entryAdded', ({ entry }) => entry.url?.endsWith('favicon.ico') || lines.push(entry.text));
    for (const event of ['consoleAPICalled', 'exceptionThrown']) page.on(`Runtime.${event}`, line => lines.push(line));
    await Promise.all([page.send('Log.enable'), page.send('Runtime.enable')]);
    const load = async () => {
      await page.goto(`${strict.origin}/quiet`);
      await page.until(() => frames.length === 1 && !document[Symbol.for('saw.polyfill')]?.started);
    };
    // Every call into Rust goes through `guard`.
    const onLoad = await functionsRun(page, load);
    assert.ok(onLoad.length > 0 && !onLoad.includes('guard'), String(onLoad));
    const use = async () => {
      await page.eval(() => document.forms[0].setAttribute('toolname', 'a'));
      assert.deepEqual(await page.eval(allNames), ['a', ...META_TOOLS]);
    };
    assert.equal((await functionsRun(page, use)).includes('guard'), api === 'polyfill');
    assert.deepEqual(lines, []);
    assert.ok(!strict.requests.includes('POST /report'));
  });

  test(`${api}: the meta-tools are there before the page, in the top frame only, and fire no event`, async t => {
    const script = `<script>
      let changes = 0;
      document.modelContext.addEventListener('toolchange', () => changes++, true);
      const taken = document.modelContext.registerTool({ name: '${META_TOOLS[0]}', description: 'd', execute() {} }).catch(e => e.name);
    </script><iframe src=/></iframe>`;
    const page = await open(t, browser, script);
    assert.deepEqual(await page.eval(allNames), META_TOOLS);
    assert.deepEqual(await page.eval('kit.settle().then(async () => [changes, await taken])'), [0, 'InvalidStateError']);
    assert.equal(await page.eval(`kit.context.registerTool(kit.tool('a')).then(kit.settle).then(() => changes)`), 1);
  });

  test(`${api}: a meta-tool's call goes to the relay, and is refused without one`, async t => {
    const page = await open(t, browser);
    const { refused, answers, cancelled } = await page.eval(async name => {
      const call = (input, options) => kit.context.executeTool(kit.entry(name), input, options);
      const next = type => new Promise(resolve => document.addEventListener(type, e => resolve(JSON.parse(e.detail))));
      const refused = await call({});
      document.addEventListener('saw-bridge:call', event => {
        event.preventDefault();
        const { id, name, input } = JSON.parse(event.detail);
        const detail = JSON.stringify({ id, text: `${name} ${input.code}`, isError: input.code === 'slow' });
        const answer = () => document.dispatchEvent(new CustomEvent('saw-bridge:answer', { detail }));
        if (input.code === 'slow') kit.settle().then(answer);
        else if (input.code) answer();
      });
      const answers = await Promise.all([call({ code: 'slow' }), call({ code: 'quick' })]);
      const controller = new AbortController();
      call({}, controller).catch(() => {});
      const { id } = await next('saw-bridge:call');
      controller.abort();
      return { refused, answers, cancelled: (await next('saw-bridge:cancel')).id === id };
    }, META_TOOLS[0]);
    assert.match(refused, /^refused: In-page agents are off for this site\./);
    assert.deepEqual(answers, [`${META_TOOLS[0]} slow`, `${META_TOOLS[0]} quick`]);
    assert.ok(cancelled);
  });

  test(`${api}: tools from navigator.modelContext are found and called`, async t => {
    const page = await open(t, browser);
    const seen = await page.eval(async () => {
      const [old, seen] = [navigator.modelContext, []];
      const look = async () => {
        const call = async tool => `${tool.name}=${await kit.context.executeTool(tool, { x: 1 })}`;
        seen.push(await Promise.all((await kit.tools()).map(call)));
      };
      old.provideContext({ tools: [kit.tool('replaced')] });
      old.provideContext({ tools: [Object.freeze(kit.tool('a', { inputSchema: '{"type":"object"}' }))] });
      const registration = old.registerTool(kit.tool('b', { execute: (_, client) => client.requestUserInteraction(() => 'asked') }));
      old.addTool({ name: 'c', description: 'd', handler: ({ x }) => x + 1 });
      await look();
      registration.unregister();
      old.unregisterTool('c');
      await look();
      old.clearContext();
      await look();
      return seen;
    });
    assert.deepEqual(seen, [['a={"x":1}', 'b=asked', 'c=2'], ['a={"x":1}'], []]);
  });
}

for (const library of ['webmcp-polyfill', 'global']) {
  const theirs = `<script src=/mcp-b/${library}/dist/index.iife.js></script>`;
  const register = `<script>
    for (const [name, api] of Object.entries({ a: document, b: navigator })) {
      api.modelContext.registerTool({ name, description: 'd', execute: ({ x }) => name + x });
    }
  </script>`;
  const orders = { after: [polyfilled, theirs + register], before: [plain, `${theirs}${register}<script src=/ours.js></script>`] };
  site.routes['/ours.js'] = POLYFILL;
  for (const [order, [browser, body]] of Object.entries(orders)) {
    test(`a page that loads @mcp-b/${library} ${order} ours keeps working`, async t => {
      const page = await open(t, browser, body);
      assert.deepEqual(await page.eval(allNames), ['a', 'b', ...META_TOOLS]);
      const callEach = async input => Promise.all((await kit.tools()).map(tool => kit.context.executeTool(tool, input)));
      assert.deepEqual(await page.eval(callEach, '{"x":1}'), ['a1', 'b1']);
      if (order === 'after') assert.deepEqual(await page.eval(callEach, { x: 2 }), ['a2', 'b2']);
    });
  }
}

test('a page that bundles @mcp-b/webmcp-polyfill may pass JSON text, and no other page may', async t => {
  const contents = "import { initializeWebMCPPolyfill } from '@mcp-b/webmcp-polyfill'; initializeWebMCPPolyfill()";
  const { outputFiles } = await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, minify: true, write: false });
  Object.assign(site.routes, { '/bundle.js': outputFiles[0].text, '/other.js': '' });
  const call = async () => {
    await kit.context.registerTool(kit.tool('a'));
    return kit.outcome(kit.context.executeTool(kit.entry('a'), '{"x":1}').then(JSON.parse));
  };
  for (const [body, expected] of [
    ['<script src=/bundle.js></script>', 'ok [{"x":1}]'],
    ['<script type=module>import "/bundle.js"</script>', 'ok [{"x":1}]'],
    [`<script>${outputFiles[0].text}</script>`, 'ok [{"x":1}]'],
    ['<script src=/other.js></script>', 'failed TypeError'],
  ]) {
    assert.equal(await (await open(t, polyfilled, body)).eval(call), expected);
  }
});

/** A token of the third version: its number, a signature, and a payload with its length. */
function trialToken() {
  const payload = Buffer.from(JSON.stringify({ origin: site.origin, feature: 'WebMCP', expiry: 2 ** 31 - 1 }));
  const [version, length] = [Buffer.of(3), Buffer.alloc(4)];
  length.writeUInt32BE(payload.length);
  const signature = sign(null, Buffer.concat([version, length, payload]), trialKeys.privateKey);
  return Buffer.concat([version, signature, length, payload]).toString('base64');
}

test('an origin trial in the markup replaces the polyfill', async t => {
  const page = await open(t, polyfilled, `<script>document.head.innerHTML = '<meta http-equiv=origin-trial content="${trialToken()}">'</script>`);
  assert.match(await page.eval('String(document.modelContext.getTools)'), /native code/);
  assert.deepEqual(await page.eval(allNames), META_TOOLS);
});

test('an origin trial that comes late takes over the tools that the polyfill had', async t => {
  const page = await open(t, polyfilled, '<form toolname=f tooldescription=d></form>');
  const seen = await page.eval(async content => {
    const controller = new AbortController();
    await kit.context.registerTool(kit.tool('before'), controller);
    document.head.append(Object.assign(document.createElement('meta'), { httpEquiv: 'origin-trial', content }));
    await kit.context.registerTool(kit.tool('after'));
    await kit.settle();
    const now = document.modelContext;
    const seen = [now === kit.context, await kit.names(now), await now.executeTool(kit.entry('before'), { x: 1 })];
    controller.abort();
    return [...seen, await kit.names(now), typeof document[Symbol.for('saw.polyfill')]];
  }, trialToken());
  assert.deepEqual(seen, [false, ['after', 'before', 'f'], '{"x":1}', ['after', 'f'], 'undefined']);
  assert.deepEqual(await page.eval(allNames), ['after', 'f', ...META_TOOLS]);
});

test("the extras give a tool's form and the error that a tool threw", async t => {
  const page = await open(t, polyfilled, '<form id=f toolname=f tooldescription=d></form>');
  const seen = await page.eval(async () => {
    const [extras, error] = [document[Symbol.for('saw.polyfill')], new RangeError('Out of stock')];
    await kit.context.registerTool(kit.tool('a', { execute: () => Promise.reject(error) }));
    const tools = await kit.tools();
    const rejection = await kit.context.executeTool(tools[0], {}).catch(reason => reason);
    return [extras.started, tools.map(tool => extras.formOf(tool)?.id ?? 'none'), extras.errorOf(rejection) === error];
  });
  assert.deepEqual(seen, [true, ['none', 'f'], true]);
});

test('where Chromium crashes, or lets one form unregister another, the polyfill does not', async t => {
  const page = await open(t, polyfilled);
  const seen = await page.eval(async () => {
    const { context, entry, outcome, tool } = kit;
    await context.registerTool(tool('a', { execute: () => Symbol() }));
    const inputSchema = { toJSON: () => (context.registerTool(tool('b')), {}) };
    const form = await kit.form('');
    const loser = document.body.appendChild(form.cloneNode());
    await kit.settle();
    loser.remove();
    return [
      await outcome(context.executeTool(entry('a'), {})),
      typeof document.implementation.createHTMLDocument().modelContext,
      await outcome(context.registerTool(tool('b', { inputSchema }))),
      await kit.names(),
    ];
  });
  assert.deepEqual(seen, ['failed UnknownError', 'undefined', 'failed InvalidStateError', ['a', 'b', 'f']]);
});

test('the extras tell when the API is first touched, and when the page has replaced it', async t => {
  const page = await polyfilled.open(site.origin);
  t.after(() => page.close());
  const seen = await page.eval(async () => {
    const extras = document[Symbol.for('saw.polyfill')];
    const seen = [extras.started, extras.replaced];
    await new Promise(resolve => ((extras.onstart = resolve), document.modelContext));
    Object.defineProperty(Document.prototype, 'modelContext', { get: () => ({}) });
    return [...seen, extras.started, extras.replaced];
  });
  assert.deepEqual(seen, [false, false, true, true]);
});

test('a closed shadow root from before the first touch is found, and only a tool leads into one', async t => {
  const script = `<div></div><p></p><script>
    document.querySelector('div').attachShadow({ mode: 'closed' }).innerHTML = '<form toolname=f tooldescription=d></form>';
    window.secret = document.querySelector('p').attachShadow({ mode: 'closed' });
  </script>`;
  const page = await open(t, polyfilled, script);
  assert.deepEqual(await page.eval('kit.names()'), ['f']);
  const leaks = () => {
    const state = document[Symbol.for('saw.polyfill')].context();
    const members = [...state, ...Object.values(state[0])];
    return members.some(it => it instanceof MutationObserver || it?.has?.(window.secret) || it?.has?.(window.secret.host));
  };
  assert.equal(await page.eval(leaks), false);
});

test('calls nested without end throw, and leave the API whole', async t => {
  const page = await open(t, polyfilled);
  const seen = await page.eval(async () => {
    const results = [];
    const register = () => results.push(kit.outcome(kit.context.registerTool(kit.tool('a', { inputSchema }))));
    const inputSchema = { toJSON: () => (register(), {}) };
    register();
    return [(await Promise.all(results)).includes('failed RangeError'), await kit.names()];
  });
  assert.deepEqual(seen, [true, ['a']]);
});

test('10,000 tools on one signal, a huge description and 20,000 refusals leave the API whole', async t => {
  const page = await open(t, polyfilled);
  const seen = await page.eval(async () => {
    const [{ context, tool }, controller] = [kit, new AbortController()];
    const repeat = (count, work) => Promise.allSettled(Array.from({ length: count }, (_, index) => work(index)));
    let changes = 0;
    context.ontoolchange = () => changes++;
    await context.registerTool(tool('long', { description: 'x'.repeat(1e6) }));
    await repeat(10_000, index => context.registerTool(tool(`t${index}`), controller));
    // Each throws through Rust's frames. If one leaked stack, these would overrun it.
    await repeat(20_000, () => context.registerTool(tool('long')));
    const tools = await kit.tools();
    controller.abort();
    return [tools.length, tools[0].description.length, await kit.names(), changes];
  });
  assert.deepEqual(seen, [10_001, 1e6, ['long'], 20_001]);
});

test("a translated module's memory can grow", async t => {
  const translation = readFileSync(join(ROOT, 'dist/extension/page.translated.js'), 'utf8');
  const carriesLargeText = async script => {
    const page = await open(t, plain);
    await page.eval(script);
    const echo = size => window.__sawPage.begin(JSON.stringify('é'.repeat(size))) === 'é'.repeat(size);
    return (await page.eval(echo, 10)) && page.eval(echo, 4e6).catch(() => false);
  };
  assert.equal(await carriesLargeText(translation), true);
  assert.equal(await carriesLargeText(translation.replace('.transfer(0)', '')), false, 'the text is too small to need growth');
});
