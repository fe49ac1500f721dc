// All that runs in a frame that never touches the API. The Rust module starts on first use.
import { defineInterfaces, extend } from './interfaces.js';

const EXTRAS = Symbol.for('saw.polyfill');

/**
 * Provides `document.modelContext`, unless the browser or the page already does.
 * @param {() => ToolDefinition[]} builtIns Tools that are listed before the page can take their names.
 */
export function install(builtIns) {
  if (!isSecureContext) return;
  // A page may replace these globals before it first touches the API.
  const host = { Promise, MessageChannel, origin, builtIns };
  /** @type {Operations | undefined} */
  let operations;
  const rust = () => (operations ??= /** @type {Operations} */ (require('saw:module').startContext(host)));

  // A frame keeps its window when it leaves its first, blank document, and so our own getter.
  if ('modelContext' in document && !(EXTRAS in document)) return registerQuietly(builtIns());

  Object.assign(host, defineInterfaces(rust));
  extend(Document.prototype, {
    get modelContext() {
      return rust().modelContext(this);
    },
  });
  /** @type {PolyfillExtras} */
  const extras = {
    get started() {
      return operations?.started() ?? false;
    },
    formOf: tool => operations?.formOf(tool),
    errorOf: rejection => operations?.errorOf(rejection),
    context: () => rust().context(),
  };
  Object.defineProperty(Document.prototype, EXTRAS, { value: extras, configurable: true });
}

/**
 * Registers tools with an API that is not ours, and hides the `toolchange` of each from the page.
 * @param {ToolDefinition[]} tools
 */
function registerQuietly(tools) {
  for (const tool of tools) {
    const context = /** @type {any} */ (document).modelContext;
    // A registration settles right after its own event, and these come before any of the page's.
    const hide = (/** @type {Event} */ event) => event.stopImmediatePropagation();
    const unhide = () => context.removeEventListener('toolchange', hide, true);
    context.addEventListener('toolchange', hide, { capture: true, once: true });
    Promise.resolve(context.registerTool(tool)).then(unhide, unhide);
  }
}
