// Saved tools in bulk, and what the tests of the library share.
import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pageText } from './client.js';

export const REGISTER = 'saw_suggest_and_register_tool';

/** A tool as a file holds it. */
export const toolFile = (origin, name, more = { code: JSON.stringify(name) }) => ({
  version: 1,
  origin,
  name,
  description: `The sample tool ${name}.`,
  ...more,
});

/** Runs `saw-bridge library` for a browser. */
export const library = (browser, ...args) => browser.cli('library', ...args, ...browser.selector);

/** The same, where it has to succeed. Gives what it printed. */
export async function libraryOk(browser, ...args) {
  const { code, stdout, stderr } = await library(browser, ...args);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

/** Writes text, or a value as JSON, into the browser's folder. */
export async function writeSample(browser, content, name = 'tools.json') {
  const path = join(browser.folder, name);
  await writeFile(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

/** Imports `count` tools, `seeded_0` and so on, spread over `origins`. They must be in `allow`. */
export async function seedTools(browser, origins, count) {
  const inputSchema = { type: 'object', properties: { text: { type: 'string' } } };
  const tools = Array.from({ length: count }, (_, index) =>
    toolFile(origins[index % origins.length], `seeded_${index}`, { inputSchema, code: `[${index}, args.text]` }),
  );
  await libraryOk(browser, 'import', await writeSample(browser, tools, 'seeded.json'));
}

/** The tools that are suggested for a client's tab. */
export const suggestions = async (client, input) => JSON.parse(pageText(await client.ok(REGISTER, input)));
