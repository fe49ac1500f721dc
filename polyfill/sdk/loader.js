// All that runs on a page until a meta-tool is called.
import { answerLocally } from '../context/bridge.js';
import { install, ownOrigin } from '../context/install.js';
import { metaTools } from '../context/meta-tools.js';
import { host, probe } from './host.js';

const page = /** @type {any} */ (document);
const tag = /** @type {HTMLScriptElement | null} */ (
  document.currentScript ?? document.querySelector('script[type=module][src*=saw-sdk]')
);

/** A value that is not understood offers nothing. */
function rule(/** @type {string} */ name) {
  const value = tag?.dataset[name]?.trim().toLowerCase() ?? 'ask';
  if (['ask', 'allow', 'off'].includes(value)) return value;
  console.error(`SAW Bridge: data-${name}="${value}" is taken as "off". Write "ask", "allow" or "off".`);
  return 'off';
}

/** Why this page can have no meta-tools. */
function obstacle() {
  if (!isSecureContext) return 'The page is not a secure context. Serve it over HTTPS, or from localhost.';
  if (!/^https?:/.test(ownOrigin())) return 'The page has no http(s) origin. Serve it from a server, and without a sandbox.';
  if (originAgentCluster === false) {
    return 'The page is not origin-keyed. Remove the header "Origin-Agent-Cluster: ?0" from the pages of this origin.';
  }
}

/**
 * The meta-tools that the rules offer, as they work in this page.
 * @param {Record<string, string>} rules
 */
function offered(rules) {
  const [inspect, register, code] = metaTools();
  const { properties } = /** @type {any} */ (register.inputSchema);
  for (const name of ['last', 'url', 'routes']) delete properties[name];
  properties.form.description = 'A CSS selector, or as suggested';
  properties.steps.description =
    'Each like {"action":"fill","target":{"role":"textbox","name":"City"},"value":"{{city}}"}. ' +
    'Actions: click, fill, type, press, select, check, hover, scroll, drag, wait, extract, assert';
  register.description =
    'Add a tool to this page, until it unloads. Give one of code, path, form, steps. With none, suggests tools to pass back.';
  const noCode = rules.code === 'off' ? 'This site has switched code off' : !probe().evaluates && "This page's CSP forbids eval";
  if (noCode) {
    code.description = `Unavailable. ${noCode}. Add a form or step tool with ${register.name} instead.`;
    register.description += ` ${noCode}, so only form and steps work.`;
  }
  return Object.entries({ inspect, register, code }).flatMap(([name, tool]) => (rules[name] === 'off' ? [] : [tool]));
}

/** @returns {import('./saw-sdk').SawSdk} */
function start() {
  /** @type {(status: import('./saw-sdk').Status) => import('./saw-sdk').SawSdk} */
  const idle = status => ({ status: Promise.resolve(status), showActivity: async () => false });
  // Its script runs before any of the page's, and has the meta-tools listed already.
  const hasExtension = Symbol.for('saw.polyfill') in document;
  const cause = obstacle();
  if (cause) {
    console.error(`SAW Bridge: ${cause}`);
    return idle({ gate: 'none', cause });
  }
  if (hasExtension) return idle({ gate: 'extension' });
  if (window !== top) {
    install(() => []);
    return idle({ gate: 'none', cause: 'Only the top frame has the meta-tools.' });
  }

  const rules = Object.fromEntries(['inspect', 'code', 'register', 'call'].map(name => [name, rule(name)]));
  /** @type {any} */
  let module;
  const rust = () => {
    if (!module) {
      require('../page/loader.js');
      module = require('saw:module');
      module.configure(JSON.stringify(rules), host(tag));
    }
    return module;
  };
  answerLocally(async (name, input, signal) => rust().call(name, JSON.stringify(input ?? {}), signal));

  // On the browser's own API the extension shows only by its tools, and ours then fail to register.
  const listed = Promise.resolve(page.modelContext?.getTools?.() ?? []).catch(() => []);
  /** @type {ToolDefinition[] | undefined} */
  let tools;
  install(() => (tools ??= offered(rules)));
  const status = listed.then((/** @type {{name: string}[]} */ earlier) => {
    const isTaken = earlier.length > 0 && earlier.some(({ name }) => name === metaTools()[0].name);
    return /** @type {const} */ ({ gate: isTaken ? 'extension' : 'sdk' });
  });
  return { status, showActivity: async () => (await status).gate === 'sdk' && (rust().show_drawer(), true) };
}

if (!Object.hasOwn(window, 'SawSdk')) Object.defineProperty(window, 'SawSdk', { value: Object.freeze(start()) });
