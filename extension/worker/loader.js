// Starts the worker. `chrome.scripting` sends a function's source to the page, so the few that run
// there have to be JavaScript.
// A trap leaves the module unable to run anything, and Chrome would keep it alive like that. Only a
// reload ends a worker from within. What matters is stored, and waiting callers are told.
for (const type of ['error', 'unhandledrejection']) {
  addEventListener(type, event => {
    const { error, reason } = /** @type {{error?: unknown, reason?: unknown}} */ (event);
    if ((error ?? reason) instanceof WebAssembly.RuntimeError) chrome.runtime.reload();
  });
}

require('saw:module').start({
  /**
   * Hands a request to the page module, or gives false where that has not been injected.
   * @param {string} request
   */
  ask: request => {
    const world = /** @type {any} */ (globalThis);
    return world.sawSteady?.aborted ? '{"Err":"unsteady"}' : (world.__sawPage?.ask?.(request) ?? false);
  },

  /**
   * Run in the isolated world. For the next two seconds, Chrome has to hear from this document before
   * it starts to leave it. `sawSteady` is aborted once that no longer holds.
   */
  steady: () => {
    const world = /** @type {any} */ (globalThis);
    // Another request may be just behind this one, and must still find the signal aborted.
    if (performance.now() < world.sawLeftAt + 1000) return;
    const leaving = new AbortController();
    const signal = AbortSignal.any([leaving.signal, AbortSignal.timeout(2000)]);
    addEventListener('beforeunload', () => ((world.sawLeftAt = performance.now()), leaving.abort()), { signal });
    world.sawSteady = signal;
  },

  /**
   * Runs code as the page itself could, under its CSP.
   * @param {string} source
   */
  evaluate: source => {
    try {
      return (0, eval)(source);
    } catch (error) {
      return { name: /** @type {Error} */ (error).name, message: /** @type {Error} */ (error).message };
    }
  },

  /** Run in the isolated world, whose window no script of the page has touched. */
  globals: () => Object.getOwnPropertyNames(globalThis),

  /**
   * Looks at the page's tools without injecting a module. `survey` lists them and `probe` only a
   * few, neither starting the polyfill; `start` is `probe` that does. They leave the browser's own
   * API to `list`, in the isolated world. `watch` waits for a change, until `stop`.
   * @param {'survey' | 'probe' | 'start' | 'list' | 'watch' | 'stop'} request
   */
  webmcp: async request => {
    if (request === 'list' && /** @type {any} */ (globalThis).sawSteady.aborted) return { unsteady: true };
    const page = /** @type {any} */ (document);
    // A page may have a `Document` of its own.
    const prototype = Object.getPrototypeOf(Object.getPrototypeOf(page));
    /** @type {(view: any) => PolyfillExtras | undefined} */
    const extrasOf = view => view.document[Symbol.for('saw.polyfill')];
    /** @type {(view: any) => any[]} A window, and its frames that have no address of their own. */
    const withBlankFrames = view => {
      const frames = Array.from({ length: Math.min(view.length, 32) }, (_, index) => view[index]);
      // A frame of another origin has no prototype to show.
      return [view, ...frames.filter(frame => frame && Object.getPrototypeOf(frame) && !frame.location.host).flatMap(withBlankFrames)];
    };
    /** @type {(view: any) => unknown} */
    const inUse = view =>
      extrasOf(view)?.started !== false || extrasOf(view)?.replaced || view.document.querySelector('form[toolname]');
    const current = () => {
      // The polyfill then copies the tools of an object that cannot list them to the one it hides.
      page.dispatchEvent(new Event('saw-bridge:look'));
      if (request !== 'start' && !withBlankFrames(window).some(inUse)) return undefined;
      return page.modelContext?.getTools ? page.modelContext : Reflect.get(prototype, 'modelContext', page);
    };
    const context = request === 'stop' ? undefined : current();

    if (request === 'watch' || request === 'stop') {
      const stop = 'saw-bridge:unwatch';
      page.dispatchEvent(new Event(stop));
      if (request === 'stop') return {};
      // Chrome holds back a page's load event for as long as an injected script has not settled.
      if (page.readyState !== 'complete') return { loading: true };
      const ended = new AbortController();
      const end = () => ended.abort();
      /** @type {(target: EventTarget | undefined, type: string, listener: () => void) => void} */
      const on = (target, type, listener) => target?.addEventListener?.(type, listener, { capture: true, signal: ended.signal });
      // A first form or blank frame is a mutation, and a page's own polyfill comes with a script.
      let timer = 0;
      const lookSoon = () => void (timer ||= setTimeout(() => ((timer = 0), current() === context ? awaitUse() : end()), 50));
      const observer = new MutationObserver(lookSoon);
      const awaitUse = () => {
        for (const view of context ? [] : withBlankFrames(window)) {
          Object.assign(extrasOf(view) ?? {}, { onstart: end });
          observer.observe(view.document, { subtree: true, childList: true, attributeFilter: ['toolname'] });
        }
      };
      awaitUse();
      on(page, 'load', lookSoon);
      on(context, 'toolchange', end);
      on(page, stop, end);
      for (const view of withBlankFrames(window)) on(view, 'pagehide', end);
      await new Promise(resolve => (ended.signal.onabort = resolve));
      observer.disconnect();
      clearTimeout(timer);
      return {};
    }

    // A bound function reads as native code too, but has no name there.
    const native = /^function (get )?modelContext\(\) { \[native code] }$/.test(`${Object.getOwnPropertyDescriptor(prototype, 'modelContext')?.get}`);
    if (native && !Object.hasOwn(page, 'modelContext') && request !== 'list') return { native };
    /** @type {{name: string, description?: string}[]} */
    const tools = (await context?.getTools?.()) ?? [];
    const forms = Array.from(page.querySelectorAll('form[toolname]'), form => form.getAttribute('toolname'));
    // One more than the meta-tools is enough to tell that there are others.
    const shown = tools.slice(0, request === 'probe' || request === 'start' ? 4 : 203);
    const short = (/** @type {unknown} */ text) => `${text ?? ''}`.slice(0, 300).toWellFormed();
    return { tools: shown.map(tool => [short(tool.name), short(tool.description), forms.includes(tool.name)]) };
  },
});
