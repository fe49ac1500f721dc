// Reads results of `observe`, as an agent would.
import assert from 'node:assert/strict';

/** Every `[ref role "name" …]` in a text. */
export function items(text) {
  const found = text.matchAll(/\[([a-z]+\d+) ([a-z]+)(?: ("(?:[^"\\\n]|\\.)*"))?/g);
  return [...found].map(([, ref, role, name = '""']) => ({ ref, role, name: JSON.parse(name) }));
}

/** The ref of the first item with this role and name. */
export function refOf(text, role, name = '') {
  const item = items(text).find(item => item.role === role && item.name === name);
  assert.ok(item, `no ${role} "${name}" in:\n${text}`);
  return item.ref;
}

export const cursorOf = text => /cursor "(.+?)"/.exec(text)?.[1];

/** Opens a URL in a new tab as the user would, and gives the page with its `tab` handle. */
export async function openTab(browser, client, url) {
  const handles = async () => (await client.ok('tabs', { action: 'list' })).match(/(?<=^|"tab":"|\n)[a-z]+\d+\b/g) ?? [];
  const before = await handles();
  const page = await browser.open(url);
  page.tab = (await handles()).find(handle => !before.includes(handle));
  assert.ok(page.tab, `no new tab for ${url}`);
  return page;
}
