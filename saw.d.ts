// What `xtask/bundle.js` provides to a loader.

/** Starts the loader's own Rust module, on the first call, and gives its exports. */
declare function require(name: 'saw:module'): Record<string, any>;

/** The meta-tools' definitions, from `core/`. */
declare function require(name: 'saw:meta-tools'): {
  name: string;
  description: string;
  inputSchema: object;
  annotations: { readOnlyHint: boolean; untrustedContentHint: boolean };
}[];

/** What `registerTool` takes. */
interface ToolDefinition {
  name: string;
  description: string;
  inputSchema?: object;
  annotations?: object;
  execute(input: unknown, options?: { signal?: AbortSignal }): unknown;
}

/** The functions of the polyfill's Rust module, listed in `polyfill/context/src/lib.rs`. */
type Operations = Record<string, (...args: unknown[]) => any>;

/** `document[Symbol.for('saw.polyfill')]`. It is absent where the API is not the polyfill's. */
interface PolyfillExtras {
  /** Whether anything has touched the API in this document. Reading this starts nothing. */
  readonly started: boolean;
  /** The form behind an entry of `getTools`, if it is declarative and of this origin. */
  formOf(tool: object): HTMLFormElement | undefined;
  /** What the tool threw, given the error with which this document's `executeTool` rejected. */
  errorOf(rejection: unknown): unknown;
  /** Starts the polyfill and gives its state. For the polyfill in other frames of this origin. */
  context(): unknown;
}
