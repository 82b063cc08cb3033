// Copies values, writes them as code, and finds where two outcomes of a call differ. A value
// may come from another realm, as under Jest, so nothing here uses instanceof.
"use strict";
const { inspect, types } = require("node:util");

const MAX_TEXT = 2000;
const MAX_PARTS = 400; // of the values that are compared
const MAX_COPIED = 5000; // objects

const isObject = (value) => typeof value === "object" && value !== null;
const isPlainObject = (value) => isObject(value) && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
const hasHiddenState = (value) => !Array.isArray(value) && !isPlainObject(value) && /#\w/.test(value.constructor ?? "");
const isOpaque = (value) => types.isPromise(value) || types.isProxy(value) || types.isWeakMap(value) || types.isWeakSet(value) || types.isBoxedPrimitive(value);
const isBuiltIn = (value) => types.isDate(value) || types.isRegExp(value) || types.isMap(value) || types.isSet(value) || types.isTypedArray(value);

// fieldsOf runs no getter.
function fieldsOf(value) {
  const all = Object.entries(Object.getOwnPropertyDescriptors(value));
  return all.filter(([, field]) => field.enumerable && "value" in field).map(([key, field]) => [key, field.value]);
}

// copy shares what cannot be copied.
function copy(value, copies = new Map()) {
  if (!isObject(value) || copies.size > MAX_COPIED || isOpaque(value) || value === globalThis) return value;
  if (copies.has(value)) return copies.get(value);
  if (types.isTypedArray(value)) return Uint8Array.prototype.slice.call(value);
  if (types.isMap(value) || types.isSet(value)) return new value.constructor(copy([...value], copies));
  if (isBuiltIn(value)) return new value.constructor(value);
  if (hasHiddenState(value)) return value;
  const other = Object.setPrototypeOf(Array.isArray(value) ? [] : {}, Object.getPrototypeOf(value));
  copies.set(value, other);
  for (const key of Reflect.ownKeys(value)) {
    const field = Object.getOwnPropertyDescriptor(value, key);
    Object.defineProperty(other, key, "value" in field ? { ...field, value: copy(field.value, copies) } : field);
  }
  return other;
}

// written returns a value as code. With names, it shows only those fields of a large object, or of a class's.
function written(value, names, depth = 4) {
  const list = (items, all) => [...items, ...(items.length < all ? ["..."] : [])].join(", ");
  if (typeof value === "function") return value.name || "function";
  if (!isObject(value) || isBuiltIn(value) || isOpaque(value)) return inspect(value, { breakLength: Infinity, maxStringLength: MAX_TEXT });
  if (types.isNativeError(value)) return `${value.name}(${inspect(value.message)})`;
  const inner = (part) => written(part, names, depth - 1);
  if (Array.isArray(value)) return `[${list(depth ? Array.from(value.slice(0, 30), inner) : [], value.length)}]`;
  const fields = fieldsOf(value);
  const showsAll = !names || (isPlainObject(value) && fields.length <= 6);
  const shown = fields.filter(([key]) => depth > 0 && (showsAll || names.includes(key))).slice(0, 30);
  const text = list(shown.map(([key, part]) => `${/^[\w$]+$/.test(key) ? key : inspect(key)}: ${inner(part)}`), fields.length);
  return ((isPlainObject(value) ? "" : value.constructor?.name) + (text ? `{ ${text} }` : "{}")).slice(0, MAX_TEXT);
}

// described returns all that some values hold, by the path to each part, the nearest first.
function described(values) {
  const parts = {};
  const seen = new Set();
  const queue = Object.entries(values);
  for (const [at, [path, value]] of queue.entries()) {
    if (at === MAX_PARTS) break;
    parts[path] = written(value, undefined, 1);
    if (!isObject(value) || isBuiltIn(value) || isOpaque(value) || seen.has(value)) continue;
    seen.add(value);
    for (const [key, part] of fieldsOf(value).slice(0, MAX_PARTS)) queue.push([Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, part]);
  }
  return parts;
}

// difference returns the first steady thing in which two outcomes differ, as each has it. An empty outcome is not known.
function difference(old, fresh, isSteady = () => true) {
  const heads = [old, fresh].map((outcome) => outcome.raises ?? outcome.gives);
  // That error comes of arguments that make no sense, so it says nothing if both versions throw it.
  if (heads.includes(undefined) || heads.every((head) => head.startsWith("throws TypeError"))) return undefined;
  if (heads[0] !== heads[1] && isSteady("raises") && isSteady("gives")) return heads;
  const path = Object.keys(old).find((key) => key in fresh && isSteady(key) && old[key] !== fresh[key]);
  return path && [`${path} = ${old[path]}`, `${path} = ${fresh[path]}`];
}

module.exports = { copy, written, described, difference, fieldsOf, hasHiddenState, isObject, isPlainObject };
