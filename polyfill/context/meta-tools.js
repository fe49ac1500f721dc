import { callBridge } from './bridge.js';

/**
 * The meta-tools, as `registerTool` takes them.
 * @returns {ToolDefinition[]}
 */
export function metaTools() {
  return require('saw:meta-tools').map(tool => ({
    ...tool,
    /** @type {ToolDefinition["execute"]} */
    execute: (input, options) => callBridge(tool.name, input, options?.signal),
  }));
}
