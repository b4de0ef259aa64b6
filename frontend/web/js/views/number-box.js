// A box in which to type an issue's number, with any country's separators. It is a text box, because one of type
// "number" silently turns 3,5 into 35. The rule is that of `tracking.read_number`, and a test holds the two together.

/** @import {HiddenRangeIssue, NumberIssue} from "../types.js" */

import { element, showText } from "../dom.js";
import { Scale } from "../scoring.js";

/** @type {Record<string, number>} */
const STEPS = { ArrowUp: 1, ArrowDown: -1 };
const MAX_LENGTH = 40;
/** Two readings of one text differ a thousandfold, so only one can be within this factor of a limit. */
const NEAR = 30;

/**
 * @param {NumberIssue | HiddenRangeIssue} issue
 * @param {Record<string, string>} attributes
 * @param {HTMLElement} problem shows why what is typed is no allowed value
 * @param {number} [limit] the player's own, which settles what 30,000 means where no range does
 */
export function numberBox(issue, attributes, problem, limit = 0) {
  const scale = new Scale(issue);
  const allows = scale.allows.bind(scale);
  const [least, most] = [scale.valueAt(scale.firstIndex), scale.valueAt(scale.lastIndex)];
  const hasRange = "min" in issue;
  const input = element("input", {
    ...attributes,
    type: "text",
    role: "spinbutton",
    // An iPhone's keypad has no minus sign.
    inputmode: hasRange && least < 0 ? "text" : "decimal",
    autocomplete: "off",
    ...(hasRange && { "aria-valuemin": String(least), "aria-valuemax": String(most) }),
  });
  const steps = issue.step === 1 ? "Type a whole number." : `Type a multiple of ${issue.step}.`;
  const allowed = hasRange ? `Choose from ${least} to ${most}, in steps of ${issue.step}.` : steps;

  /** @param {number} number */
  const isNear = (number) => allows(number) && number / limit > 1 / NEAR && number / limit < NEAR;

  function readTyped() {
    const near = readNumber(input.value, isNear);
    return "number" in near && isNear(near.number) ? near : readNumber(input.value, allows);
  }

  /** The allowed value that is typed, or null. */
  function check() {
    const read = readTyped();
    const value = "number" in read && allows(read.number) ? read.number : null;
    const empty = !input.value.trim();
    // The builder's boxes start empty, and that is no mistake.
    const wrong = value === null && (input.required || !empty);
    showText(problem, !wrong ? "" : "problem" in read && !empty ? read.problem : allowed);
    input.setAttribute("aria-invalid", String(wrong));
    input.ariaValueNow = value === null ? null : String(value);
    return value;
  }

  /** @param {number | null} value */
  function set(value) {
    input.value = value === null ? "" : writeNumber(value, allows);
    check();
  }

  /** @param {number} steps up or down from what is typed, or from 0 in an empty box with a range */
  function move(steps) {
    const read = hasRange && !input.value.trim() ? { number: 0 } : readTyped();
    if (!("number" in read)) return;
    set(scale.valueAt(Math.min(scale.lastIndex, Math.max(scale.firstIndex, scale.indexOf(read.number) + steps))));
    input.dispatchEvent(new Event("input"));
  }

  // On leaving the box, the player sees how it was read.
  input.addEventListener("change", () => {
    const value = check();
    if (value !== null) set(value);
  });
  input.addEventListener("keydown", (key) => {
    const step = STEPS[key.key];
    if (!step) return;
    key.preventDefault();
    move(step);
  });
  const isWrong = () => check() === null && input.value.trim() !== "";
  return { input, check, isWrong, set, move };
}

/** Each has the whole part and the decimals. They write 1,234.5, 1,23,456.5, 1.234,5, 1 234,5 and 1'234.5. */
const SPELLINGS = [
  /^(\d*)(?:\.(\d*))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/,
  /^([1-9]\d?(?:,\d{2})*,\d{3})(?:\.(\d+))?$/,
  /^(\d*)(?:,(\d*))?$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/,
  /^([1-9]\d{0,2}(?: \d{3})+)(?:,(\d+))?$/,
  /^([1-9]\d{0,2}(?:'\d{3})+)(?:\.(\d+))?$/,
];

/**
 * Reads `3,50`, `$1,200` or `1 200`. `1,200` may be 1200 or 1.2, and is read only if `allows` rules out one of the two.
 * @param {string} text
 * @param {(number: number) => boolean} allows
 * @returns {{number: number} | {problem: string}}
 */
export function readNumber(text, allows) {
  const found = readings(text);
  const shown = text.trim().slice(0, MAX_LENGTH);
  if (found.length === 0) return { problem: `“${shown}” is not one number, such as 20 or 12.5.` };
  const allowed = found.filter(allows);
  if (allowed.length <= 1) return { number: allowed[0] ?? found[0] };
  const [fraction, whole] = allowed.sort((a, b) => Math.abs(a) - Math.abs(b));
  const clear = writeNumber(fraction, () => true);
  return { problem: `“${shown}” could be ${whole} or ${fraction}. Write ${whole} or ${clear}.` };
}

/**
 * A spelling that `readNumber` reads back: 1.1250, where 1.125 could also be 1125.
 * @param {number} number
 * @param {(number: number) => boolean} allows
 */
export function writeNumber(number, allows) {
  const text = number.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 20 });
  return readings(text).filter(allows).length > 1 ? `${text}0` : text;
}

/** @param {string} text */
function readings(text) {
  const plain = text.normalize("NFKC").replace(/[\u2212\u2013]/g, "-").replaceAll("\u2019", "'").trim();
  const signs = plain.match(/\p{Sc}/gu) ?? [];
  if (plain.length > MAX_LENGTH || signs.length > 1) return [];
  let minus = plain.startsWith("-");
  let digits = plain.replace(/^-?\+?[ \p{Sc}]*|[ \p{Sc}]*$/gu, "");
  if (!minus && signs.length && digits.startsWith("-")) [minus, digits] = [true, digits.slice(1)]; // As in $-400.
  if (!/\d/.test(digits)) return [];
  const sizes = SPELLINGS.flatMap((spelling) => {
    const [, whole, decimals = ""] = spelling.exec(digits) ?? [];
    return whole === undefined ? [] : [Number(`${whole.replace(/\D/g, "")}.${decimals}`)];
  });
  const found = [...new Set(sizes)].map((size) => (minus && size ? -size : size));
  // Those who write dollars and pounds put a point before the cents.
  return signs[0] === "$" || signs[0] === "£" ? found.slice(0, 1) : found;
}
