// For `scripts/demo --sdk`: a browser without the extension, and an agent that has only WebMCP.
/// <reference path="../polyfill/sdk/saw-sdk.d.ts" />
import { execFileSync } from 'node:child_process';
import { chromium } from '@playwright/test';

export const SDK = 'saw-sdk.js';

/** @param {boolean} headless With nobody to ask, the site has to allow everything. */
export function sdkTag(headless) {
  const rules = ['inspect', 'code', 'register', 'call'].map(name => ` data-${name}="${headless ? 'allow' : 'ask'}"`);
  return `<script src="${SDK}"${rules.join('')}></script>`;
}

/** @param {{name: string, input: unknown}} call */
async function callInPage({ name, input }) {
  const context = globalThis.document.modelContext;
  const tools = (await context?.getTools()) ?? [];
  if (name === 'discover_tools') return tools.map(tool => tool.name).join('\n');
  const tool = tools.find(tool => tool.name === name);
  return tool ? String(await context?.executeTool(tool, Object(input))) : `not found: The page has no ${name}.`;
}

/**
 * @param {string} url
 * @param {boolean} headless
 */
export async function openWithSdk(url, headless) {
  const onPath = () => execFileSync('sh', ['-c', 'command -v chromium || command -v chromium-browser || true']);
  const executablePath = process.env.SAW_BRIDGE_BROWSER ?? String(onPath()).trim();
  const which = executablePath ? { executablePath } : { channel: 'chrome' };
  const browser = await chromium.launch({ ...which, headless, chromiumSandbox: process.getuid?.() !== 0 });
  const page = await browser.newPage({ viewport: null });
  await page.goto(url);
  return {
    /** @param {{name: string, arguments: Record<string, any>}} call As an MCP client makes it. */
    async callTool(call) {
      const { name, arguments: input } = call.name === 'call_tool' ? call.arguments : call;
      const text = await page.evaluate(callInPage, { name, input });
      return { content: [{ text }], isError: /^[a-z ]+: /.test(text) };
    },
    async showActivityUntilClosed() {
      await page.evaluate(() => globalThis.SawSdk.showActivity());
      await page.waitForEvent('close', { timeout: 0 });
    },
    close: () => browser.close(),
  };
}
