// What terms are worth to this player, and how scores are shown. It mirrors the server's rules, which have the last word.

/** @import {Draft, HiddenRangeIssue, Issue, NumberIssue, Preferences, Scenario, Shares, Value} from "./types.js" */

import { formatMoney, grouped, isCurrencySign, rounded, withUnit } from "./format.js";

const POINTS = "points";
const UNKNOWN = "\u2013";

export class Scoring {
  /**
   * @param {Scenario} scenario
   * @param {Preferences} preferences
   */
  constructor(scenario, preferences) {
    this.scenario = scenario;
    this.preferences = preferences;
    this.outOf100 = scenario.unit === undefined;
    this.unit = scenario.unit ?? POINTS;
    this.inPoints = this.unit === POINTS;
  }

  /**
   * @param {Issue} issue
   * @param {number} worth from 0, for the issue's worst value, to 1
   */
  pointsAt(issue, worth) {
    const { weight = 0, least = 0, span = 100 * weight } = this.preferences[issue.name];
    return least + span * worth;
  }

  /**
   * NaN while the issue, or the one that it depends on, has no value.
   * @param {Issue} issue
   * @param {Draft} terms with the issue, and the one that it depends on
   */
  points(issue, terms) {
    const preference = this.preferences[issue.name];
    const value = terms[issue.name];
    if (value === null) return NaN;
    if ("limit" in preference) return (Number(value) - preference.limit) * (preference.rises ? 1 : -1);
    if ("worth_at" in preference) return this.pointsAt(issue, interpolate(preference.worth_at, Number(value)));
    if ("best" in preference) {
      const number = typeof value === "object" ? value[preference.role ?? ""] : Number(value);
      return this.pointsAt(issue, (number - preference.worst) / (preference.best - preference.worst));
    }
    if ("worth" in preference) return this.pointsAt(issue, preference.worth[String(value)]);
    const given = "depends_on" in issue && issue.depends_on ? terms[issue.depends_on] : "";
    return given === null ? NaN : this.pointsAt(issue, preference.worth_given[String(given)][String(value)]);
  }

  /** @param {Draft} terms */
  score(terms) {
    const sum = this.scenario.issues.reduce((sum, issue) => sum + this.points(issue, terms), 0);
    // The larger the points, the fewer of the sum's decimals are free of the noise of binary arithmetic.
    const size = Object.values(this.preferences).reduce((size, { least = 0, span = 0 }) => size + Math.abs(least) + span, 0);
    const decimals = Math.min(10, 14 - String(Math.trunc(size)).length);
    return Number(sum.toFixed(Math.max(0, decimals)));
  }

  /**
   * To the decimals that are shown.
   * @param {number} points
   */
  rounded(points) {
    return rounded(points, this.outOf100 ? 1 : 2);
  }

  /**
   * With no unit but a currency's sign: 62.5 out of 100, and 4,000 or $400 on a case's own scale.
   * @param {number} points
   */
  figure(points) {
    const shown = this.rounded(points);
    if (Number.isNaN(shown)) return UNKNOWN;
    if (this.outOf100) return shown.toFixed(1);
    return isCurrencySign(this.unit) ? withUnit(grouped(shown), this.unit) : grouped(shown);
  }

  /**
   * What follows the figure: " points", " euros", or nothing after $400.
   * @param {number} points
   */
  unitAfter(points) {
    if (isCurrencySign(this.unit)) return "";
    return this.inPoints && /^\u2212?1$/.test(this.figure(points)) ? " point" : ` ${this.unit}`;
  }

  /** @param {number} points */
  inWords(points) {
    return this.figure(points) + this.unitAfter(points);
  }

  /**
   * Empty in a game without grades.
   * @param {number} score
   */
  grade(score) {
    const shown = this.rounded(score);
    return this.scenario.grades.filter((grade) => grade.from <= shown).at(-1)?.name ?? "";
  }

  /** @param {number} score */
  pay(score) {
    const { currency, base, threshold, per_point: perPoint } = this.scenario.pay;
    const amount = rounded(Number(base) + Number(perPoint) * Math.max(0, score - threshold), 2);
    return Number.isNaN(amount) ? UNKNOWN : formatMoney(currency, amount);
  }
}

/**
 * @param {[number, number][]} named values with their worths, from the lowest value to the highest
 * @param {number} value
 */
function interpolate(named, value) {
  const next = Math.max(1, named.findIndex(([at]) => at >= value));
  const [[from, low], [to, high]] = [named[next - 1], named[next]];
  return low + ((high - low) * (value - from)) / (to - from);
}

/**
 * Splits are compared by their shares.
 * @param {Value | null} one
 * @param {Value | null} other
 */
export function sameValue(one, other) {
  if (!isShares(one) || !isShares(other)) return one === other;
  return Object.keys(one).every((role) => one[role] === other[role]);
}

/**
 * @param {Value | null} value
 * @returns {value is Shares}
 */
function isShares(value) {
  return typeof value === "object" && value !== null;
}

/** The values that a numeric issue allows, by their index. Of a hidden range, the page knows only the step. */
export class Scale {
  /** @param {NumberIssue | HiddenRangeIssue} issue */
  constructor(issue) {
    this.step = issue.step;
    this.origin = "min" in issue ? issue.min : 0;
    this.decimals = Math.max(decimalsOf(this.origin), decimalsOf(issue.step));
    this.firstIndex = "min" in issue ? 0 : -Infinity;
    this.lastIndex = "min" in issue ? Math.floor((issue.max - issue.min) / issue.step + 1e-6) : Infinity;
  }

  /** @param {number} index */
  valueAt(index) {
    return Number((this.origin + index * this.step).toFixed(this.decimals));
  }

  /** @param {number} value */
  indexOf(value) {
    return Math.round((value - this.origin) / this.step);
  }

  /** @param {number} value */
  allows(value) {
    const index = this.indexOf(value);
    return index >= this.firstIndex && index <= this.lastIndex && this.valueAt(index) === value;
  }
}

/** @param {number} number */
function decimalsOf(number) {
  let decimals = 0;
  while (decimals < 20 && Number(number.toFixed(decimals)) !== number) decimals += 1;
  return decimals;
}
