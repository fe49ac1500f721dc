// All that runs in a frame that never touches the API. The Rust module starts on first use.
import { defineInterfaces, extend } from './interfaces.js';

/** The key of `PolyfillExtras`, and the mark of messages between frames (src/remote.rs). */
const MARK = 'saw.polyfill';
const EXTRAS = Symbol.for(MARK);
const page = /** @type {any} */ (document);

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

  // A frame keeps its window when it leaves its first, blank document, and so our own getters.
  const reused = EXTRAS in document;
  if (reused || !('modelContext' in navigator)) offerLegacy(rust);
  if ('modelContext' in document && !reused) return registerQuietly(builtIns());

  const api = {
    get modelContext() {
      return rust().modelContext(this);
    },
  };
  extend(Document.prototype, api);
  extend(SubmitEvent.prototype, {
    get agentInvoked() {
      // The browser's getter throws unless this is a `SubmitEvent`.
      void this.submitter;
      return operations?.agentInvoked(this) ?? false;
    },
    respondWith(/** @type {unknown} */ response) {
      rust().respondWith(this, arguments.length ? [response] : []);
    },
  });

  // An origin trial's token may come at any time, and Chrome then puts its own getter over ours.
  /** @type {(object: object) => unknown} */
  const getter = object => Object.getOwnPropertyDescriptor(object, 'modelContext')?.get;
  let superseded = false;
  const successor = () => {
    if (!superseded && getter(Document.prototype) !== getter(api) && /\[native code]/.test(`${getter(Document.prototype)}`)) {
      superseded = true;
      registerQuietly(builtIns());
      operations?.handOver(page.modelContext);
    }
    return superseded ? page.modelContext : undefined;
  };
  document.addEventListener('readystatechange', successor);
  Object.assign(host, defineInterfaces(rust, successor));

  /** @type {PolyfillExtras} */
  const extras = {
    get started() {
      return operations?.started() ?? false;
    },
    formOf: tool => operations?.formOf(tool),
    errorOf: rejection => operations?.errorOf(rejection),
    context: () => rust().context(),
  };
  Object.defineProperty(Document.prototype, EXTRAS, { get: () => (successor() ? undefined : extras), configurable: true });

  /** @param {MessageEvent} event */
  const onMessage = event => {
    if (!event.isTrusted || !event.data?.[MARK] || window.document !== page) return;
    event.stopImmediatePropagation();
    rust().receive(event);
  };
  addEventListener('message', onMessage, true);
}

/** @param {() => Operations} rust */
function offerLegacy(rust) {
  /** @type {unknown} */
  let adapter;
  extend(Navigator.prototype, {
    get modelContext() {
      return (adapter ??= rust().legacy(page.modelContext));
    },
    // No browser has this property, so a page is free to assign its own.
    set modelContext(value) {
      adapter = value;
    },
  });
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
