// All that runs in a frame that never touches the API. The Rust module starts on first use.
import { defineInterfaces, extend, extendSubmitEvent, wrap } from './interfaces.js';

/** The key of `PolyfillExtras`, and the mark of messages between frames (src/remote.rs). */
const MARK = 'saw.polyfill';
const EXTRAS = Symbol.for(MARK);
const page = /** @type {any} */ (document);

/** @type {(object: object) => unknown} */
const getter = object => Object.getOwnPropertyDescriptor(object, 'modelContext')?.get;

/** A script that ran before the SDK may have a variable called `origin`. */
export const ownOrigin = () => (Object.getOwnPropertyDescriptor(window, 'origin')?.get ? window : location).origin;

/**
 * Provides `document.modelContext`, unless the browser or the page already does.
 * @param {() => ToolDefinition[]} builtIns Tools that are listed before the page can take their names.
 */
export function install(builtIns) {
  // A page may replace these globals before it first touches the API.
  const host = { Promise, MessageChannel, origin: ownOrigin(), builtIns };
  const [documents, navigators, closedRoots] = [Document.prototype, Navigator.prototype, new WeakMap()];
  /** @type {Operations | undefined} */
  let operations;
  const rust = () => (operations ??= /** @type {Operations} */ (require('saw:module').startContext(host, closedRoots)));

  // A frame keeps its window when it leaves its first, blank document, and so our own getters.
  const reused = EXTRAS in document;
  const isNeeded = reused || !('modelContext' in document);
  if (reused || (isNeeded && !('agentInvoked' in SubmitEvent.prototype))) extendSubmitEvent(rust, () => operations);
  if (!isSecureContext) return;

  const legacy = {
    get modelContext() {
      return rust().legacy();
    },
    // No browser has this property, so a page is free to assign its own.
    set modelContext(value) {
      rust().setLegacy(value);
    },
  };
  if (reused || !('modelContext' in navigators)) extend(navigators, legacy);
  /** Nothing tells when a page defines an object of its own over ours. */
  const look = () => {
    const isReplaced = Object.hasOwn(navigator, 'modelContext') || Object.hasOwn(page, 'modelContext');
    if (isReplaced || getter(navigators) !== getter(legacy)) rust().adopt();
  };
  for (const type of ['readystatechange', 'saw-bridge:look']) document.addEventListener(type, look);
  if (!isNeeded) return registerQuietly(builtIns());

  const api = {
    get modelContext() {
      return rust().modelContext(this);
    },
  };
  extend(documents, api);
  wrap(Element.prototype, 'attachShadow', 'apply', (root, element) => {
    if (!element.shadowRoot) closedRoots.set(element, root);
    if (element.isConnected) operations?.attached(root);
  });

  // An origin trial's token may come at any time, and Chrome then puts its own getter over ours.
  let superseded = false;
  const successor = () => {
    if (!superseded && getter(documents) !== getter(api) && /\[native code]/.test(`${getter(documents)}`)) {
      superseded = true;
      registerQuietly(builtIns());
      operations?.handOver(page.modelContext);
    }
    return superseded ? page.modelContext : undefined;
  };
  document.addEventListener('readystatechange', successor);

  /** @type {PolyfillExtras} */
  const extras = {
    get started() {
      return operations?.started() ?? false;
    },
    get replaced() {
      return Object.hasOwn(page, 'modelContext') || getter(documents) !== getter(api);
    },
    exactly: input => rust().exactly(input),
    formOf: tool => operations?.formOf(tool),
    errorOf: rejection => operations?.errorOf(rejection),
    context: () => rust().context(),
  };
  Object.assign(host, { extras }, defineInterfaces(rust, successor));
  Object.defineProperty(documents, EXTRAS, { get: () => (successor() ? undefined : extras), configurable: true });

  /** @param {MessageEvent} event */
  const onMessage = event => {
    if (!event.isTrusted || !event.data?.[MARK] || window.document !== page) return;
    event.stopImmediatePropagation();
    rust().receive(event);
  };
  addEventListener('message', onMessage, true);
}

/**
 * Registers tools with an API that is not ours, and hides the `toolchange` of each from the page.
 * @param {ToolDefinition[]} tools
 */
function registerQuietly(tools) {
  const context = tools.length && page.modelContext;
  for (const tool of tools) {
    // These events come before any that the page causes.
    const hide = (/** @type {Event} */ event) => event.stopImmediatePropagation();
    context.addEventListener('toolchange', hide, { capture: true, once: true });
    Promise.resolve(context.registerTool(tool)).catch(() => context.removeEventListener('toolchange', hide, true));
  }
}
