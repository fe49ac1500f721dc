// Every scenario runs on Chromium's own WebMCP, with no extension, and on the polyfill.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { Browser, NATIVE_WEBMCP, ROOT } from '../support/browser.js';
import { serve } from '../support/site.js';

const FIXTURES = join(ROOT, 'tests/fixtures/polyfill');
const SEEDS = Number(process.env.SAW_POLYFILL_SEEDS ?? 4);

const puppet = readFileSync(join(FIXTURES, 'puppet.html'));
const notKeyed = (_, response) => response.setHeader('origin-agent-cluster', '?0').end(puppet);
// A sandboxed frame imports the kit across origins.
const site = await serve({ '/*': FIXTURES, '/not-keyed': notKeyed }, { headers: { 'access-control-allow-origin': '*' } });
const browsers = await Promise.all([
  Browser.start({ extension: false, flags: [NATIVE_WEBMCP] }),
  Browser.start({ host: false }),
]);
after(() => Promise.all(browsers.map(browser => browser.close())));

/** Runs a function in a new tab of each browser. */
function inBoth(code, ...args) {
  const run = async (browser, index) => {
    const page = await browser.open(site.origin);
    await page.send('Inspector.enable');
    const which = index ? 'the polyfill' : 'native';
    const crash = new Promise((_, reject) => page.on('Inspector.targetCrashed', () => reject(new Error(`${which} crashed`))));
    return Promise.race([page.eval(code, ...args), crash]).finally(() => page.close());
  };
  return Promise.all(browsers.map(run));
}

/** A scenario that stops logging still gives its log, with a last line that no other log has. */
async function play(file, scenario, seed) {
  const { entries, log, settle } = await import('/kit.js');
  const untilStalled = async () => {
    for (let before; before !== entries.length; ) {
      before = entries.length;
      await new Promise(resolve => setTimeout(resolve, 40_000));
    }
    log('stalled', Math.random());
  };
  const scenarios = await import(file);
  await Promise.race([settle().then(() => scenarios[scenario](seed)).then(settle), untilStalled()]);
  return entries;
}

async function compare(file, scenario, seed) {
  const [native, polyfill] = await inBoth(play, file, scenario, seed);
  assert.notEqual(native.length, 0);
  const at = [...native, 'the end'].findIndex((line, index) => line !== (polyfill[index] ?? 'the end'));
  const around = lines => lines.slice(Math.max(0, at - 3), at + 4).join('\n');
  const lastForm = native.slice(0, at).findLast(line => line.startsWith('<')) ?? '';
  assert.equal(at, -1, `${lastForm}\nnative:\n${around(native)}\npolyfill:\n${around(polyfill)}`);
}

test('one browser has the native API and the other the polyfill', async () => {
  const isNative = () => String(document.modelContext.getTools).includes('[native code]');
  assert.deepEqual(await inBoth(isNative), [true, false]);
});

for (const file of ['imperative', 'frames', 'forms']) {
  const source = readFileSync(join(FIXTURES, `${file}.js`), 'utf8');
  for (const [, scenario] of source.matchAll(/^export async function (\w+)/gm)) {
    test(`${file}: ${scenario}`, () => compare(`/${file}.js`, scenario));
  }
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`random calls, seed ${seed}`, () => compare('/random.js', 'calls', seed));
  test(`random forms, seed ${seed}`, () => compare('/random.js', 'forms', seed));
}
