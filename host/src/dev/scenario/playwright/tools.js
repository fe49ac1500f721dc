// Copied into exported tests that have contract or presence steps.
import { createHash } from 'node:crypto';

/**
 * The descriptor hash of each tool of that name.
 * @param {import('@playwright/test').Page} page
 * @param {string} name
 */
export async function toolHashes(page, name) {
  const descriptors = await page.evaluate(async name => {
    const tools = await Reflect.get(document, 'modelContext').getTools();
    return [...tools]
      .filter(tool => tool.name === name)
      .map(({ description, inputSchema, annotations }) =>
        JSON.stringify({
          name,
          description,
          inputSchema: typeof inputSchema === 'string' ? JSON.parse(inputSchema) : (inputSchema ?? { type: 'object' }),
          annotations: Object.fromEntries(Object.entries(annotations ?? {}).filter(([, hint]) => hint === true)),
        }),
      );
  }, name);
  return descriptors.map(text => createHash('sha256').update(canonical(JSON.parse(text))).digest('hex'));
}

/**
 * JSON with sorted keys and no spaces.
 * @param {any} value
 * @returns {string}
 */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map(key => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * @param {import('@playwright/test').Page} page
 * @param {string} name
 * @param {string} input As JSON.
 * @returns {Promise<{text: string, isError: boolean}>}
 */
export async function callTool(page, name, input) {
  const outcome = await page.evaluate(
    async ([name, input]) => {
      const context = Reflect.get(document, 'modelContext');
      const tool = [...(await context.getTools())].find(tool => tool.name === name);
      if (!tool) throw new Error(`There is no tool ${name}.`);
      try {
        return { text: String(await context.executeTool(tool, JSON.parse(input))), isError: false };
      } catch (error) {
        return { text: String(error), isError: true };
      }
    },
    [name, input],
  );
  // A result in MCP's own shape is read by its text.
  const { content, isError, structuredContent } = parsed(outcome.text) ?? {};
  if (!Array.isArray(content) || !content.every(block => block?.type)) return outcome;
  const texts = content.filter(block => block.type === 'text').map(block => block.text);
  return { text: texts.join('\n') || JSON.stringify(structuredContent ?? ''), isError: Boolean(isError) };
}

/**
 * What a JSON Pointer names in a result. A text result such as "42" has two readings.
 * @param {{text: string, isError: boolean}} result
 * @param {string} pointer
 */
export function resultAt({ text, isError }, pointer) {
  if (isError) throw new Error(`The tool failed: ${text}`);
  let value = parsed(text);
  for (const part of pointer.split('/').slice(1)) {
    const key = part.replaceAll('~1', '/').replaceAll('~0', '~');
    const isThere = value instanceof Object && Object.prototype.propertyIsEnumerable.call(value, key);
    if (!isThere) throw new Error(`The result has nothing at ${pointer}: ${text}`);
    value = value[key];
  }
  return { readings: pointer ? [value] : [value, text], text: typeof value === 'string' ? value : JSON.stringify(value) };
}
