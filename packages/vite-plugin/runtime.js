// The plugin's part in the page: keeps each tool registered while the address is one of its routes.

/** By module, so that a hot update replaces a module's tools. @type {Map<string, () => void>} */
const offers = new Map();

/**
 * `*` stands for any text, and `:name` for one segment. The fragment counts for a route that has one.
 * @param {string} route
 */
function matches(route) {
  const { pathname, hash } = new URL(route, location.origin);
  const escaped = (pathname + hash).replace(/\/$/, '').replace(/[.+?^${}()|[\]\\]/g, '\\$&');
  const pattern = escaped.replaceAll('*', '.*').replace(/\/:\w+/g, '/[^/]+');
  return new RegExp(`^${pattern}/?$`).test(location.pathname + (hash && location.hash.split('?')[0]));
}

/**
 * Gives a function that withdraws the tools.
 * @param {string} module
 * @param {[json: string, run: (input: unknown, options: {signal?: AbortSignal}) => unknown][]} entries
 */
export function offer(module, entries) {
  offers.get(module)?.();
  // A worker has no document, and most browsers have no WebMCP.
  const context = globalThis.document && Reflect.get(document, 'modelContext');
  if (!context) return () => {};

  const ended = new AbortController();
  for (const [json, run] of entries) {
    const { descriptor, routes } = JSON.parse(json);
    /** @type {(input: unknown, options?: {signal?: AbortSignal}) => unknown} */
    const execute = (input, options) => run(input, { signal: options?.signal });
    /** @type {AbortController | undefined} */
    let registration;
    const follow = async () => {
      const isWanted = !ended.signal.aborted && (!routes.length || routes.some(matches));
      if (isWanted === Boolean(registration)) return;
      registration?.abort();
      registration = isWanted ? new AbortController() : undefined;
      const signal = registration?.signal;
      try {
        if (signal) await context.registerTool({ ...descriptor, execute }, { signal });
      } catch (error) {
        if (!signal?.aborted) reportError(error);
      }
    };
    // Unlike `popstate`, this also tells of a router's `pushState`.
    Reflect.get(window, 'navigation')?.addEventListener('currententrychange', follow, { signal: ended.signal });
    ended.signal.addEventListener('abort', follow);
    follow();
  }
  const withdraw = () => ended.abort();
  offers.set(module, withdraw);
  return withdraw;
}
