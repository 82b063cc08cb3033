// Makes calls that are like one which a test made, but for one value. A change is a pair: how
// the value was varied, and the new value.
"use strict";
const { types } = require("node:util");
const { fieldsOf, hasHiddenState, isObject, isPlainObject } = require("./outcome.cjs");

const FIRST_WORDS = 3; // constants that are tried early, since those of the changed lines lead
const MAX_PIECES = 6; // of a string, that are each left out or doubled
const MAX_OTHERS = 6; // values that other calls have in the same place

const listed = (named) => Object.entries(named).flatMap(([how, values]) => values.map((value) => [how, value]));

function ofNumber(n, constants) {
  const bound = constants.filter((c) => typeof c === "number").flatMap((c) => [c, c - 1, c + 1]);
  return listed({ neighbour: [n + 1, n - 1], sign: [0 - n, -1], zero: [0, 1], bound, larger: [2 * n, 10 * n + 5, 2] });
}

function ofText(s, constants) {
  const pieces = s.match(/\w+|\W/gu) ?? [];
  const step = Math.floor(pieces.length / MAX_PIECES) + 1;
  const places = [...pieces.keys()].filter((i) => i % step === 0);
  const middle = pieces.slice(0, pieces.length >> 1).join("").length;
  const words = constants.filter((c) => typeof c === "string");
  return listed({
    empty: [""],
    "first constant": words.slice(0, FIRST_WORDS),
    shorter: [s.slice(0, 1), s.slice(0, -1), s.slice(1)],
    longer: [s + s.slice(-1), s + s, s + "a", "1" + s],
    spaced: [" " + s, s + " ", s + "\n"],
    case: [s.toUpperCase(), s.toLowerCase()],
    digits: [s.replace(/\d+/g, "0")],
    "piece left out": places.map((i) => pieces.filter((_, at) => at !== i).join("")),
    "piece doubled": places.map((i) => [...pieces.slice(0, i + 1), ...pieces.slice(i)].join("")),
    constant: words.slice(FIRST_WORDS),
    "with a constant": words.flatMap((word) => [s + word, word + s, s.slice(0, middle) + word + s.slice(middle)]),
  });
}

function ofList(items) {
  return listed({
    empty: [items.slice(0, 0)],
    shorter: [items.slice(0, 1), items.slice(0, -1), items.slice(1)],
    longer: [items.concat(items.slice(-1)), items.concat(items)],
    reversed: [items.slice().reverse()],
  });
}

function withPart(whole, key, part) {
  const other = Array.isArray(whole) ? whole.slice() : Object.create(Object.getPrototypeOf(whole), Object.getOwnPropertyDescriptors(whole));
  return Object.defineProperty(other, key, { value: part, enumerable: true, writable: true, configurable: true });
}

function ofObject(value) {
  const fields = fieldsOf(value);
  const without = (key) => Object.setPrototypeOf(Object.fromEntries(fields.filter(([other]) => other !== key)), Object.getPrototypeOf(value));
  return fields.length <= MAX_OTHERS ? listed({ shorter: fields.map(([key]) => without(key)) }) : [];
}

function changesOf(value, constants) {
  if (typeof value === "boolean") return [["flipped", !value]];
  if (typeof value === "number") return ofNumber(value, constants);
  if (typeof value === "string") return ofText(value, constants);
  if (Array.isArray(value)) return ofList(value);
  if (types.isDate(value)) return [1, -1, 31, -365].map((days) => ["neighbour", new value.constructor(value.getTime() + days * 864e5)]);
  return isPlainObject(value) ? ofObject(value) : [];
}

// innerParts returns the keys that are worth varying.
function innerParts(value, names) {
  if (Array.isArray(value)) return value.length ? [...new Set([0, value.length - 1])] : [];
  if (!isObject(value) || hasHiddenState(value)) return [];
  const keys = fieldsOf(value).map(([key]) => key);
  return isPlainObject(value) && keys.length <= MAX_OTHERS ? keys : keys.filter((key) => names.includes(key));
}

// varied returns a list of changes for the value, and one for each of its parts.
function varied(value, path, plan, depth = 3) {
  if (types.isMap(value) || types.isSet(value)) {
    return varied([...value], path, plan, depth).map((changes) => changes.map((change) => ({ ...change, value: new value.constructor(change.value) })));
  }
  const own = changesOf(value, plan.constants).map(([how, other]) => ({ path, how, value: other }));
  const inner = (depth ? innerParts(value, plan.names) : []).flatMap((key) => {
    const lists = varied(value[key], typeof key === "number" ? `${path}[]` : `${path}.${key}`, plan, depth - 1);
    return lists.map((changes) => changes.map((change) => ({ ...change, value: withPart(value, key, change.value) })));
  });
  return [own, ...inner];
}

// variants yields those of every argument by turns, so that all are reached if the time runs out.
function* variants(call, plan, earlier) {
  const ofReceiver = isObject(call.receiver) ? varied(call.receiver, "this", plan).slice(1) : [];
  const lists = ofReceiver.map((changes) => changes.map(({ value, ...change }) => ({ ...change, call: { ...call, receiver: value } })));
  call.args.forEach((argument, i) => {
    const path = plan.parameters[i] ?? `arguments[${i}]`;
    const others = [...new Set(earlier.map((args) => args[i]))].slice(0, MAX_OTHERS);
    for (const changes of [...varied(argument, path, plan), others.map((value) => ({ path, how: "borrowed", value }))]) {
      lists.push(changes.map(({ value, ...change }) => ({ ...change, call: { ...call, args: withPart(call.args, i, value) } })));
    }
  });
  for (let turn = 0; lists.some((list) => turn < list.length); turn++) {
    for (const list of lists) if (turn < list.length) yield list[turn];
  }
}

module.exports = { variants };
