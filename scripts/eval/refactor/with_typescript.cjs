// Makes one refactoring of the JavaScript project in the current folder, with TypeScript's language service.
//
// usage: with_typescript.cjs SEED KIND FILE...
//
// It prints what a user would have done first, the definition's own change, as JSON.
"use strict";
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const [seed, kind, ...sources] = process.argv.slice(2);
const choose = (all) => all[createHash("sha256").update(seed).digest().readUInt32BE() % all.length];
const read = (file) => fs.readFileSync(file, "utf8");

const files = ts.sys.readDirectory(process.cwd(), [".js", ".cjs", ".mjs"], ["node_modules", "dist"]);
const service = ts.createLanguageService({
  ...ts.sys,
  useCaseSensitiveFileNames: () => true,
  getScriptFileNames: () => files,
  getScriptVersion: () => "1",
  getScriptSnapshot: (file) => (fs.existsSync(file) ? ts.ScriptSnapshot.fromString(read(file)) : undefined),
  getCompilationSettings: () => ({ allowJs: true, noLib: true, types: [], moduleResolution: ts.ModuleResolutionKind.Node10 }),
  getDefaultLibFileName: () => "",
});

function isOfKind(node) {
  const holdsFunction = ts.isVariableDeclaration(node) && node.initializer && ts.isFunctionLike(node.initializer);
  if (kind === "function") return ts.isFunctionDeclaration(node) || holdsFunction;
  if (kind === "parameter") return ts.isParameter(node) && ts.isFunctionDeclaration(node.parent);
  const isAtTop = ts.isVariableDeclaration(node) && ts.isSourceFile(node.parent.parent?.parent ?? node);
  return isAtTop && !holdsFunction && !node.getText().includes("require(");
}

function definitions() {
  const found = [];
  const visit = (node) => {
    if (isOfKind(node) && node.name && ts.isIdentifier(node.name)) found.push(node.name);
    ts.forEachChild(node, visit);
  };
  for (const file of sources) visit(ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest, true));
  return found;
}

function apply(edits) {
  for (const { file, span, text } of edits.sort((a, b) => b.span.start - a.span.start)) {
    const old = read(file);
    fs.writeFileSync(file, old.slice(0, span.start) + text + old.slice(span.start + span.length));
  }
}

function renameDefinition() {
  const name = choose(definitions());
  const { fileName, text } = name.getSourceFile();
  const now = name.text + (name.text === name.text.toUpperCase() ? "_VALUE" : "Now");
  // Without the last option it would keep an exported name, and so a use in another file would never be tried.
  const isExported = new RegExp(`exports = \\{[^}]*[{,]\\s*${name.text}\\s*[,}]|exports = \\{\\s*${name.text}\\s*[,}]`).test(text);
  const places = service.findRenameLocations(path.resolve(fileName), name.getStart(), false, false, { providePrefixAndSuffixTextForRename: !isExported });
  apply(places.map((at) => ({ file: at.fileName, span: at.textSpan, text: (at.prefixText ?? "") + now + (at.suffixText ?? "") })));
  return { label: `${fileName} ${name.text}`, begun: { [fileName]: text.slice(0, name.getStart()) + now + text.slice(name.end) } };
}

function moveModule() {
  const from = choose(sources.filter((file) => path.basename(file) !== "index.js"));
  const to = path.join(path.dirname(from), kind === "move" ? "moved" : "", path.basename(from, ".js") + "-now.js");
  const text = read(from);
  const changes = service.getEditsForFileRename(path.resolve(from), path.resolve(to), {}, {});
  apply(changes.flatMap(({ fileName, textChanges }) => textChanges.map(({ span, newText }) => ({ file: fileName, span, text: newText }))));
  fs.mkdirSync(path.dirname(to), { recursive: true });
  fs.renameSync(from, to);
  return { label: from, begun: { [from]: null, [to]: text } };
}

console.log(JSON.stringify(kind === "module" || kind === "move" ? moveModule() : renameDefinition()));
