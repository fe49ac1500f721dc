// The scenarios of MCP's conformance suite for what this server offers, with a page as the source of
// the tools that they call. The others test resources, prompts, logging, progress, sampling,
// elicitation, audio, HTTP, or a schema's passing unchanged. The suite needs Node.js 22, which
// CONFORMANCE_NODE can name.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { overHttp } from '../fixtures/relay/adapter.js';
import { PNG, allowedSites, appears, page } from '../fixtures/relay/pages.js';
import { BINARY, ROOT } from '../support/browser.js';

const NODE = process.env.CONFORMANCE_NODE ?? process.execPath;
const SUITE = `${ROOT}node_modules/@modelcontextprotocol/conformance/dist/index.js`;
const SCENARIOS = ['server-initialize', 'ping', 'tools-list', 'tools-call-simple-text', 'tools-call-image', 'tools-call-error'];
const TOOLS = {
  test_simple_text: "() => 'Plain text'",
  test_image_content: `() => ({ content: [{ type: 'image', mimeType: 'image/png', data: '${PNG}' }] })`,
  test_error_handling: "() => { throw new Error('On purpose') }",
};
const isOld = parseInt(execFileSync(NODE, ['-p', 'process.versions.node'])) < 22;

describe('conformance', { skip: isOld && 'the suite needs Node.js 22; set CONFORMANCE_NODE' }, () => {
  const world = allowedSites();
  let adapter;
  before(async () => {
    const { browser, client } = world;
    await browser.open(world.host(page(Object.entries(TOOLS).map(([name, code]) => `tool('${name}', ${code})`).join(';'))));
    const names = {};
    for (const name of Object.keys(TOOLS)) names[name] = (await appears(client, name)).name;
    adapter = await overHttp({ command: BINARY, args: ['mcp', ...browser.selector], env: browser.env }, name => names[name]);
  });
  after(() => adapter.close());

  for (const scenario of SCENARIOS) {
    test(scenario, async () => {
      const args = [SUITE, 'server', '--url', adapter.url, '--scenario', scenario];
      const { stdout } = await promisify(execFile)(NODE, args, { cwd: world.browser.folder });
      assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed/);
    });
  }
});
