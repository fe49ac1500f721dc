// The classes of WebMCP. They hold no logic: each member goes to the Rust module.

/**
 * Gives a class the shape that Web IDL gives an interface, and makes it a global.
 * @param {string} name
 * @param {Function} Class
 */
function expose(name, Class) {
  for (const key of Object.getOwnPropertyNames(Class.prototype)) {
    Object.defineProperty(Class.prototype, key, { enumerable: key !== 'constructor' });
  }
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: name, configurable: true });
  Object.defineProperty(Class, 'name', { value: name });
  Object.defineProperty(window, name, { value: Class, writable: true, configurable: true });
}

/**
 * Copies accessors and methods, as a partial interface adds them.
 * @template T
 * @param {T} prototype
 * @param {object & ThisType<T>} members
 */
export function extend(prototype, members) {
  Object.defineProperties(prototype, Object.getOwnPropertyDescriptors(members));
}

/**
 * Shows `watch` what one of the browser's functions has made. A proxy keeps its name, length,
 * prototype and errors, and still reads as native code.
 * @param {any} owner
 * @param {string} name
 * @param {'apply' | 'construct'} trap
 * @param {(made: any, first: any) => void} watch Also gets the receiver, or a constructor's arguments.
 */
export function wrap(owner, name, trap, watch) {
  const run = /** @type {Function} */ (Reflect[trap]);
  // With a prototype, what a page adds to `Object.prototype` would count as traps.
  const traps = Object.create(null);
  traps[trap] = (/** @type {unknown} */ target, /** @type {unknown} */ first, /** @type {unknown} */ second) => {
    const made = run(target, first, second);
    watch(made, first);
    return made;
  };
  return (owner[name] = new Proxy(owner[name], traps));
}

/**
 * @param {() => Operations} rust Starts the module if need be.
 * @param {() => Operations | undefined} running Does not.
 */
export function extendSubmitEvent(rust, running) {
  const [{ prototype }, flagged] = [SubmitEvent, new WeakSet()];
  prototype.constructor = wrap(window, 'SubmitEvent', 'construct', (event, [, init]) => init?.agentInvoked && flagged.add(event));
  extend(prototype, {
    get agentInvoked() {
      // The browser's getter throws unless this is a `SubmitEvent`.
      void this.submitter;
      return flagged.has(this) || (running()?.agentInvoked(this) ?? false);
    },
    respondWith(/** @type {unknown} */ response) {
      rust().respondWith(this, arguments.length ? [response] : [], flagged.has(this));
    },
  });
}

/** @param {string} name */
function toolEvent(name) {
  class ToolEvent extends Event {
    #toolName;
    constructor(/** @type {string} */ type, /** @type {any} */ init = undefined) {
      super(.../** @type {[string]} */ (/** @type {unknown} */ (arguments)));
      const { toolName = '' } = init ?? {};
      this.#toolName = `${toolName}`;
    }
    get toolName() {
      return this.#toolName;
    }
  }
  expose(name, ToolEvent);
  return ToolEvent;
}

/**
 * @param {() => Operations} rust Starts the module if need be.
 * @param {() => any} successor The browser's own `ModelContext`, if one has come since.
 */
export function defineInterfaces(rust, successor) {
  /** @type {(self: unknown, name: string, args: unknown[]) => Promise<unknown>} */
  const method = (self, name, args) => successor()?.[name](...args) ?? rust()[name](self, args);

  class ModelContext extends EventTarget {
    constructor() {
      throw new TypeError('Illegal constructor');
      // eslint-disable-next-line no-unreachable -- a derived class must name it
      super();
    }
    registerTool(/** @type {unknown} */ tool, options = undefined) {
      return method(this, 'registerTool', [tool, options]);
    }
    getTools(options = undefined) {
      return method(this, 'getTools', [options]);
    }
    executeTool(/** @type {unknown} */ tool, input = undefined, options = undefined) {
      return method(this, 'executeTool', [tool, input, options]);
    }
  }
  for (const type of ['toolchange', 'toolactivated', 'toolcancel']) {
    extend(ModelContext.prototype, {
      get [`on${type}`]() {
        return rust().handler(this, type);
      },
      set [`on${type}`](/** @type {unknown} */ handler) {
        rust().setHandler(this, type, handler);
      },
    });
  }
  expose('ModelContext', ModelContext);
  return {
    ModelContext,
    ToolActivatedEvent: toolEvent('ToolActivatedEvent'),
    ToolCancelEvent: toolEvent('ToolCancelEvent'),
  };
}
