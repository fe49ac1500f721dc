// Typings for saw-sdk.js. To use them: /// <reference path="saw-sdk.d.ts" />

/** A value of `data-inspect`, `data-code`, `data-register` or `data-call` on the script tag. */
export type Rule = 'ask' | 'allow' | 'off';

/** Whose gate and dialog the meta-tools go through. */
export type Status = { gate: 'sdk' | 'extension' } | { gate: 'none'; cause: string };

export interface SawSdk {
  readonly status: Promise<Status>;
  /** Opens the audit drawer. Gives false where the gate is not the SDK's. */
  showActivity(): Promise<boolean>;
}

export interface Annotations {
  readOnlyHint?: boolean;
  untrustedContentHint?: boolean;
  consequentialHint?: boolean;
}

export interface Tool<Input = any> {
  name: string;
  title?: string;
  description: string;
  inputSchema?: object;
  annotations?: Annotations;
  execute(input: Input, options: { signal: AbortSignal }): unknown;
}

export interface ListedTool extends Omit<Tool, 'execute'> {
  origin: string;
  window: Window;
}

export interface ModelContext extends EventTarget {
  /** Aborting `signal` unregisters the tool. */
  registerTool<Input>(tool: Tool<Input>, options?: { signal?: AbortSignal; exposedTo?: string[] }): Promise<void>;
  getTools(options?: { fromOrigins?: string[] }): Promise<ListedTool[]>;
  /** A meta-tool that fails resolves too, with a text that starts with the kind of failure. */
  executeTool(tool: ListedTool, input?: object, options?: { signal?: AbortSignal }): Promise<string | null>;
  ontoolchange: ((event: Event) => unknown) | null;
  ontoolactivated: ((event: Event & { toolName: string }) => unknown) | null;
  ontoolcancel: ((event: Event & { toolName: string }) => unknown) | null;
}

declare global {
  var SawSdk: SawSdk;

  interface Document {
    /** Absent on an insecure page. */
    readonly modelContext?: ModelContext;
  }

  interface SubmitEvent {
    readonly agentInvoked: boolean;
    respondWith(result: Promise<unknown>): void;
  }
}
