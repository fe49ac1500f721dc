// Finds a module's marked functions, and draws their schemas from their types.
import { dirname } from 'node:path';
import { createFormatter, createParser, DEFAULT_CONFIG, SchemaGenerator, ts } from 'ts-json-schema-generator';

/** Named types are written out in place; only a recursive one gets a `$ref`. */
const CONFIG = /** @type {const} */ ({ ...DEFAULT_CONFIG, expose: 'none', topRef: false, functions: 'fail' });

/** TypeScript's own declarations never change, and are most of what is parsed. @type {Map<string, ts.SourceFile | undefined>} */
const libraries = new Map();

/**
 * @param {string} file
 * @param {string} code
 */
function programOf(file, code) {
  const project = ts.findConfigFile(dirname(file), ts.sys.fileExists);
  const written = project ? ts.readConfigFile(project, ts.sys.readFile).config : {};
  const sys = { ...ts.sys, readDirectory: () => [] };
  const own = ts.parseJsonConfigFileContent(written, sys, dirname(project ?? file)).options;
  /** @type {ts.CompilerOptions} */
  const options = {
    ...own,
    // As Vite resolves modules, whatever the project says.
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    target: ts.ScriptTarget.ESNext,
    strictNullChecks: true,
    types: [],
  };
  const host = ts.createCompilerHost(options, true);
  const [parse, libraryFolder] = [host.getSourceFile, dirname(ts.getDefaultLibFilePath(options))];
  host.getSourceFile = (name, version) => {
    if (name === file) return ts.createSourceFile(name, code, version, true);
    if (dirname(name) !== libraryFolder) return parse(name, version);
    if (!libraries.has(name)) libraries.set(name, parse(name, version));
    return libraries.get(name);
  };
  return ts.createProgram([file], options, host);
}

/**
 * The function that a statement exports, and its name.
 * @param {ts.Node} node
 */
function exported(node) {
  const modifiers = ts.canHaveModifiers(node) ? ts.getModifiers(node) : undefined;
  if (!ts.isSourceFile(node.parent) || !modifiers?.some(it => it.kind === ts.SyntaxKind.ExportKeyword)) return;
  if (ts.isFunctionDeclaration(node)) return node.name && { binding: node.name.text, declaration: node };
  if (!ts.isVariableStatement(node) || node.declarationList.declarations.length !== 1) return;
  const [{ name, initializer }] = node.declarationList.declarations;
  const isFunction = initializer && (ts.isArrowFunction(initializer) || ts.isFunctionExpression(initializer));
  return isFunction && ts.isIdentifier(name) ? { binding: name.text, declaration: initializer } : undefined;
}

/**
 * @param {ts.Program} program
 * @param {ts.SignatureDeclaration} declaration
 */
function schemaOf(program, { parameters: [input, options, ...more] }) {
  if (!input) return { type: 'object', properties: {}, additionalProperties: false };
  if (!input.type || input.dotDotDotToken || more.length) throw new Error('A tool takes one typed object, then {signal}.');
  const checker = program.getTypeChecker();
  if (options && !checker.getTypeAtLocation(options).getNonNullableType().getProperty('signal')) {
    throw new Error('The second parameter of a tool is {signal}. Put its input in one object.');
  }
  const generator = new SchemaGenerator(program, createParser(program, CONFIG), createFormatter(CONFIG), CONFIG);
  let schema;
  try {
    schema = generator.createSchemaFromNodes([input.type]);
  } catch (cause) {
    const { message } = /** @type {Error} */ (cause);
    throw new Error(`The input's type has a part that is not declared, or is no JSON. ${message}`, { cause });
  }
  if (schema.type !== 'object') throw new Error('The input of a tool must be an object type.');
  return withPlainNames(schema);
}

/**
 * The generator names a recursive type by its place in a file, which any edit would change.
 * @param {import('ts-json-schema-generator').Schema} schema
 */
function withPlainNames({ definitions = {}, ...schema }) {
  const names = Object.keys(definitions);
  const renamed = Object.fromEntries(names.map((name, index) => [`type${index}`, definitions[name]]));
  const whole = { ...schema, $schema: undefined, definitions: names.length ? renamed : undefined };
  return JSON.parse(JSON.stringify(whole), (key, value) => {
    const index = key === '$ref' ? names.indexOf(decodeURIComponent(value).replace('#/definitions/', '')) : -1;
    return index < 0 ? value : `#/definitions/type${index}`;
  });
}

/**
 * @param {ts.Program} program
 * @param {ts.Node} node
 * @param {ts.JSDoc} comment
 */
function toolOf(program, node, { comment, tags }) {
  /** @param {string} name */
  const texts = name =>
    (tags ?? []).filter(tag => tag.tagName.text === name).map(tag => ts.getTextOfJSDocComment(tag.comment)?.trim() ?? '');
  const own = exported(node);
  if (!own) throw new Error('@tool marks `export function name` or `export const name = () => …`.');
  const [name, description] = [texts('tool')[0] || own.binding, ts.getTextOfJSDocComment(comment)?.trim()];
  if (!/^[\w.-]{1,128}$/.test(name)) throw new Error("A tool's name has 1 to 128 ASCII letters, digits, _, - and dots.");
  if (!description) throw new Error('Describe the tool in its comment, before @tool.');
  const routes = texts('route');
  if (routes.some(route => !/^\/[^\s?]*$/.test(route))) throw new Error('A @route is one path, such as /cart.');
  const annotations = { readOnlyHint: texts('readOnly').length > 0 };
  const descriptor = { name, description, inputSchema: schemaOf(program, own.declaration), annotations };
  return { binding: own.binding, descriptor, routes };
}

/**
 * The tools of a module, and the project's other files that their types may come from.
 * @param {string} file
 * @param {string} code
 */
export function toolsOf(file, code) {
  const program = programOf(file, code);
  // The generator needs the symbols that this binds.
  program.getTypeChecker();
  const source = /** @type {ts.SourceFile} */ (program.getSourceFile(file));
  /** @type {ReturnType<typeof toolOf>[]} */
  const tools = [];
  /** @param {ts.Node} node */
  const visit = node => {
    const comment = ts.getJSDocCommentsAndTags(node).filter(ts.isJSDoc).find(it => it.parent === node);
    try {
      if (comment?.tags?.some(tag => tag.tagName.text === 'tool')) {
        const tool = toolOf(program, node, comment);
        if (tools.some(it => it.descriptor.name === tool.descriptor.name)) throw new Error('Two tools have this name.');
        tools.push(tool);
      }
    } catch (cause) {
      const { line } = source.getLineAndCharacterOfPosition(node.getStart());
      throw new Error(`${file}:${line + 1}: ${/** @type {Error} */ (cause).message}`, { cause });
    }
    ts.forEachChild(node, visit);
  };
  ts.forEachChild(source, visit);
  const files = program.getSourceFiles().map(it => it.fileName);
  return { tools, files: files.filter(name => name !== file && !name.includes('/node_modules/')) };
}
