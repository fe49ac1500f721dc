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
