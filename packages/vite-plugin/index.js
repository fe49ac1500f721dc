// The Vite plugin: a module with marked functions offers them as tools once it is loaded.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { toolsOf } from './tools.js';

const RUNTIME = 'virtual:saw-bridge-tools';
const RESOLVED = `\0${RUNTIME}`;

/** @returns {import('vite').Plugin} */
export default function tools() {
  /** The names that each module gives. @type {Map<string, string[]>} */
  const names = new Map();
  let [root, isBuild] = ['', false];

  return {
    name: 'saw-bridge-tools',
    // Before the types are stripped.
    enforce: 'pre',
    configResolved(config) {
      [root, isBuild] = [config.root, config.command === 'build'];
    },
    buildStart: () => names.clear(),
    resolveId: id => (id === RUNTIME ? RESOLVED : null),
    load: id => (id === RESOLVED ? readFile(new URL('runtime.js', import.meta.url), 'utf8') : null),

    transform(code, id, options) {
      const isSource = /^[^\0?]+\.[cm]?tsx?$/.test(id) && !id.includes('/node_modules/');
      if (!isSource || options?.ssr) return null;
      const { tools, files } = code.includes('@tool') ? toolsOf(id, code) : { tools: [], files: [] };
      // A module that has lost its last tool still has to withdraw it.
      if (!tools.length && !names.has(id)) return null;
      for (const file of files) this.addWatchFile(file);

      // A dev server cannot tell a second tool from one that has moved, so there the browser objects.
      const others = isBuild ? [...names].filter(([file]) => file !== id) : [];
      for (const { descriptor } of tools) {
        const other = others.find(([, taken]) => taken.includes(descriptor.name));
        if (other) this.error(`The tool ${descriptor.name} is also in ${other[0]}. Rename one.`);
      }
      names.set(id, tools.map(tool => tool.descriptor.name));
      const key = createHash('sha256').update(relative(root, id)).digest('hex').slice(0, 12);

      // As JSON text, since an object literal would read a `__proto__` key as the prototype.
      const entries = tools.map(({ binding, ...data }) => `[${JSON.stringify(JSON.stringify(data))}, ${binding}]`);
      const added = `
import { offer as __sawOffer } from '${RUNTIME}';
const __sawWithdraw = __sawOffer('${key}', [${entries.join(', ')}]);
import.meta.hot?.prune(__sawWithdraw);
`;
      // Nothing has moved, so the source map stands.
      return { code: code + added, map: null };
    },
  };
}
