import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

/** A client of the official SDK, on a server that it starts. */
export async function connect(command, args, env) {
  const sdk = new Client({ name: 'saw-tests', version: '1' });
  await sdk.connect(new StdioClientTransport({ command, args, env }));

  /** The result, with its text blocks joined as `text`. */
  async function call(name, input = {}, options = undefined) {
    const result = await sdk.callTool({ name, arguments: input }, undefined, options);
    const texts = result.content.filter(block => block.type === 'text').map(block => block.text);
    return { ...result, text: texts.join('\n') };
  }

  const expecting = isError => async (name, input) => {
    const result = await call(name, input);
    assert.equal(Boolean(result.isError), isError, result.text);
    return result.text;
  };

  return { sdk, call, ok: expecting(false), fails: expecting(true), close: () => sdk.close() };
}

/** What a result holds between its `<untrusted>` tags. */
export function pageText(text) {
  const match = /<untrusted[^>]*>\n?([^]*?)\n?<\/untrusted>/.exec(text);
  assert.ok(match, `no page text in: ${text}`);
  return match[1];
}
