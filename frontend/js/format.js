/** @import {Issue, Value} from "./types.js" */

/**
 * Rounds half up, as the server does. The first rounding restores a half that binary arithmetic left a hair short.
 * @param {number} number
 * @param {number} decimals
 */
export function formatRounded(number, decimals) {
  const scale = 10 ** decimals;
  return (Math.round(Number((number * scale).toFixed(9))) / scale).toFixed(decimals);
}

/** @param {number} points */
export function formatPoints(points) {
  return formatRounded(points, 1);
}

/** @param {number} seconds */
export function formatClock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/**
 * @param {string} currency a sign such as $, or a code such as CHF
 * @param {string} amount
 */
export function formatMoney(currency, amount) {
  return /\p{L}$/u.test(currency) ? `${currency}\u00a0${amount}` : `${currency}${amount}`;
}

/**
 * @param {Issue} issue
 * @param {Value} value
 */
export function formatValue(issue, value) {
  return "unit" in issue && issue.unit ? `${value} ${issue.unit}` : String(value);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
