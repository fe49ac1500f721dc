// What a change may not grow unnoticed: the files in dist/, and what a client pays to list the tools.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { BINARY, ROOT } from '../support/browser.js';
import { connect } from '../support/client.js';
import { emptyHome } from '../support/host.js';

/** Of the release build, in units of 1,024 bytes. */
const KILOBYTES = {
  'extension/context.js': 60,
  'extension/relay.js': 2,
  'extension/content.js': 720,
  'extension/content.translated.js': 1040,
  'extension/page.js': 600,
  'extension/page.translated.js': 850,
  'extension/ui.js': 1400,
  'extension/worker.js': 7400,
  'saw-sdk.js': 3100,
  'saw-bridge': 18_000,
};
const TOOL_LIST_TOKENS = 2000;

const dist = path => join(ROOT, 'dist', path);
const quickWorker = join(ROOT, 'target/bundle/quick/saw-worker/bundle.js');
const isQuick = existsSync(quickWorker) && readFileSync(quickWorker).equals(readFileSync(dist('extension/worker.js')));

for (const [path, budget] of Object.entries(KILOBYTES)) {
  test(`${path} is at most ${budget} KB`, { skip: isQuick && 'a quick build is not optimised' }, t => {
    const size = Math.ceil(statSync(dist(path)).size / 1024);
    t.diagnostic(`${size} KB`);
    assert.ok(size <= budget, `dist/${path} has grown to ${size} KB`);
  });
}

test('every module has a budget', () => {
  const modules = readdirSync(dist(''), { recursive: true }).filter(path => /\.(js|wasm)$/.test(path));
  assert.deepEqual(modules.filter(path => !(path in KILOBYTES)), []);
});

test(`the tool list is at most ${TOOL_LIST_TOKENS} tokens`, async t => {
  const client = await connect(BINARY, ['mcp'], (await emptyHome(t)).env);
  const { tools } = await client.sdk.listTools().finally(client.close);
  const tokens = countTokens(JSON.stringify(tools));
  t.diagnostic(`${tools.length} tools, ${tokens} tokens`);
  assert.ok(tools.some(({ name }) => name === 'act'));
  assert.ok(tokens <= TOOL_LIST_TOKENS, `the list has grown to ${tokens} tokens`);
});
