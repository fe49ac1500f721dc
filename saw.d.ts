// What `xtask/bundle.js` provides to a loader.

/** The first `require` starts the loader's own Rust module. Gives its exports. */
declare module 'saw:module';

/** The meta-tools' definitions, from `core/`, as JSON text: a page that never lists them only scans it. */
declare module 'saw:meta-tools' {
  const definitions: string;
  export default definitions;
}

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
  /** Called in a later task, once `started` has become true. */
  onstart?: () => void;
  /** Whether the page has put something else at `document.modelContext`. */
  readonly replaced: boolean;
  /** Spares the call that gets this input those of Chromium's faults that the polyfill copies. */
  exactly(input: object): void;
  /** The form behind an entry of `getTools`, if it is declarative and of this origin. */
  formOf(tool: object): HTMLFormElement | undefined;
  /** What the tool threw, given the error with which this document's `executeTool` rejected. */
  errorOf(rejection: unknown): unknown;
  /** Starts the polyfill and gives its state. For the polyfill in other frames of this origin. */
  context(): unknown;
}
