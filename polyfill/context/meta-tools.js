import definitions from 'saw:meta-tools';
import { callBridge } from './bridge.js';

/**
 * The meta-tools, as `registerTool` takes them.
 * @returns {ToolDefinition[]}
 */
export function metaTools() {
  return /** @type {Omit<ToolDefinition, 'execute'>[]} */ (JSON.parse(definitions)).map(tool => ({
    ...tool,
    /** @type {ToolDefinition["execute"]} */
    execute: (input, options) => callBridge(tool.name, input, options?.signal),
  }));
}
