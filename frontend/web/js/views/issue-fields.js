// Each kind of issue's form fields: one for the proposal builder, which shows each value's points, and one for a correction.

/** @import {Game} from "../game.js" */
/** @import {Scoring} from "../scoring.js" */
/** @import {Disclosure, Draft, HiddenRangeIssue, Issue, NumberIssue, OptionIssue} from "../types.js" */
/** @import {Shares, SplitIssue, Value} from "../types.js" */

import { element, setText, showText } from "../dom.js";
import { formatBriefly, formatNumber, formatValue, grouped, isCurrencySign, rounded, withUnit } from "../format.js";
import { phrases, stanceOn } from "../reading.js";
import { Scale } from "../scoring.js";
import { curve } from "./curve.js";
import { numberBox } from "./number-box.js";
import { pointsTable } from "./points-table.js";

const LONGEST_UNIT_BESIDE_SLIDER = 16;
const CORRECTION = { id: "correction-value", required: "" };
const SLIDER_KEYS = /^(Arrow|Page|Home$|End$)/;
const NOT_CHOSEN = "Not chosen";
const MARKS = { "asked-for": "They want", "ruled-out": "Ruled out", "": "" };

/**
 * @typedef {object} Field
 * @property {HTMLElement} node
 * @property {(terms: Draft) => void} load sets the inputs
 * @property {(terms: Draft) => void} render sets the points
 * @property {(said: Disclosure[], terms: Draft) => void} mark shows what the partner has revealed on the issue
 * @property {() => boolean} isValid whether what is typed, if anything, is allowed
 * @property {boolean} marksValues whether `mark` shows wishes and refusals, or they need words below the field
 * @property {(why: string) => void} [showRefusal] for a value that only the server can check
 *
 * @typedef {{input: HTMLElement, check: () => Value | null}} CorrectionField
 *
 * @typedef {object} Kind
 * @property {(issue: any, id: string, game: Game, onChange: (value: Value | null) => void) => Field} builder
 * @property {(issue: any, value: Value | null, problem: HTMLElement, game: Game) => CorrectionField} correction
 */

/**
 * @param {Issue} issue
 * @returns {Kind}
 */
export function kindOf(issue) {
  if ("options" in issue) return { builder: optionField, correction: optionCorrection };
  if ("split" in issue) return { builder: splitField, correction: splitCorrection };
  return { builder: "min" in issue ? numberField : hiddenRangeField, correction: numberCorrection };
}

/**
 * @param {Issue} issue
 * @param {string} id
 * @param {Game} game
 * @param {(value: Value | null) => void} onChange given null when what was typed is no allowed value
 * @returns {Field}
 */
export function issueField(issue, id, game, onChange) {
  const { scoring } = game;
  const field = kindOf(issue).builder(issue, id, game, onChange);
  const [points, outOf] = [element("strong"), element("span")];
  // "$400" beside the heading Price could be taken for the price.
  const label = scoring.inPoints ? "" : "Score: ";
  const heading = element(
    "div",
    { class: "spread" },
    element("h3", { id, dir: "auto" }, issue.name),
    element("p", { class: "issue-points" }, label, points, outOf),
  );
  const note = element("p", { id: `${id}-said`, class: "partner-said", hidden: "" });
  return {
    ...field,
    node: element("div", { class: "issue" }, heading, limitNote(issue, id, scoring), field.node, note),
    mark(said, terms) {
      field.mark(said, terms);
      const unmarked = said.filter(({ kind }) => kind === "priority" || !field.marksValues);
      const words = unmarked.flatMap((one) => phrases(one, issue)).map((phrase) => phrase.words).join(", ");
      const value = terms[issue.name];
      const against = value !== null && stanceOn(unmarked, value) === "ruled-out";
      showText(note, words && `Partner: ${words}.${against ? ` That rules out ${formatBriefly(issue, value, game.role)}.` : ""}`);
    },
    render(terms) {
      const now = scoring.points(issue, terms);
      setText(points, scoring.figure(now));
      setText(outOf, afterPoints(issue, now, scoring));
      field.render(terms);
    },
  };
}

/**
 * The unit, and what the issue can give, unless that is the distance from a limit.
 * @param {Issue} issue
 * @param {number} points
 * @param {Scoring} scoring
 */
function afterPoints(issue, points, scoring) {
  if ("limit" in scoring.preferences[issue.name]) return scoring.unitAfter(points);
  const [least, most] = [0, 1].map((worth) => scoring.pointsAt(issue, worth));
  if (least === 0) return ` of ${scoring.inWords(most)}`;
  return `${scoring.unitAfter(points)} (${scoring.figure(least)} to ${scoring.figure(most)})`;
}

/**
 * @param {Issue} issue
 * @param {string} id
 * @param {Scoring} scoring
 */
function limitNote(issue, id, scoring) {
  const preference = scoring.preferences[issue.name];
  if (!("limit" in preference && "unit" in issue)) return "";
  const limit = element("strong", {}, element("bdi", {}, formatNumber(issue, preference.limit)));
  const rule = `. You score the distance ${preference.rises ? "above" : "below"} it.`;
  return element("p", { id: `${id}-limit`, class: "limit" }, "Your limit is ", limit, rule);
}

/**
 * A slider and a box that hold the same number. Until one is chosen, the slider has no thumb.
 * @param {NumberIssue} issue
 * @param {string} id
 * @param {(value: number | null) => void} onChange
 */
function sliderAndBox(issue, id, onChange) {
  const scale = new Scale(issue);
  const slider = element("input", {
    type: "range",
    min: "0",
    max: String(scale.lastIndex),
    "aria-labelledby": id,
    "aria-describedby": `${id}-limit ${id}-said`,
  });
  const { box, problem } = labelledBox(issue, id);
  const ends = [scale.valueAt(0), scale.valueAt(scale.lastIndex)];
  const digits = Math.max(...ends.map((end) => end.toFixed(scale.decimals).length));
  box.input.style.setProperty("--digits", String(digits));

  const isEmpty = () => slider.classList.contains("empty");

  /** @param {number | null} value */
  function place(value) {
    slider.classList.toggle("empty", value === null);
    slider.value = String(value === null ? Math.floor(scale.lastIndex / 2) : scale.indexOf(value));
  }

  /** @param {number | null} value */
  function set(value) {
    box.set(value);
    place(value);
  }

  /** @param {number} index */
  function choose(index) {
    set(scale.valueAt(index));
    onChange(scale.valueAt(index));
  }

  slider.addEventListener("input", () => choose(slider.valueAsNumber));
  // A press that moves nothing fires no input: one on the hidden thumb, a key at that end, or any tap on an iPhone.
  slider.addEventListener("click", ({ offsetX, detail }) => {
    const share = Math.min(1, Math.max(0, offsetX / slider.clientWidth));
    if (isEmpty() && detail) choose(Math.round(share * scale.lastIndex));
  });
  slider.addEventListener("keyup", ({ key }) => isEmpty() && SLIDER_KEYS.test(key) && choose(slider.valueAsNumber));
  box.input.addEventListener("input", () => {
    const value = box.check();
    place(value);
    onChange(value);
  });
  return { slider, box, problem, ends, set };
}

/**
 * @param {NumberIssue | HiddenRangeIssue} issue
 * @param {string} id
 * @param {number} [limit]
 */
function labelledBox(issue, id, limit) {
  const problem = element("p", { id: `${id}-problem`, class: "problem", hidden: "" });
  const labels = { "aria-labelledby": `${id} ${id}-unit`, "aria-describedby": `${id}-problem ${id}-limit ${id}-said` };
  return { box: numberBox(issue, labels, problem, limit), problem };
}

/**
 * @param {NumberIssue | HiddenRangeIssue} issue
 * @param {string} id
 * @param {HTMLElement} input
 */
function boxWithUnit({ unit }, id, input) {
  const label = element("span", { id: `${id}-unit`, class: "hint", dir: "auto" }, unit);
  if (isCurrencySign(unit)) return element("div", { class: "number-box money" }, label, input);
  const boxClass = unit.length > LONGEST_UNIT_BESIDE_SLIDER ? "number-box long-unit" : "number-box";
  return element("div", { class: boxClass }, input, label);
}

/**
 * @param {NumberIssue} issue
 * @param {string} id
 * @param {Game} game
 * @param {(value: Value | null) => void} onChange
 * @returns {Field}
 */
function numberField(issue, id, { scoring, role }, onChange) {
  const { slider, box, problem, ends, set } = sliderAndBox(issue, id, onChange);
  const endLabels = ends.map((end) => {
    const points = scoring.inWords(scoring.points(issue, { [issue.name]: end }));
    return element("span", {}, element("b", {}, formatBriefly(issue, end, role)), ` (${points}) `);
  });
  const bent = curve(issue, scoring, role);
  const track = bent ? [bent.line, slider] : [slider, element("p", { class: "spread hint" }, ...endLabels)];
  const row = element(
    "div",
    { class: "number" },
    element("div", { class: "number-slider" }, ...track),
    boxWithUnit(issue, id, box.input),
  );
  return {
    node: element("div", {}, row, bent?.list ?? "", problem),
    isValid: () => !box.isWrong(),
    marksValues: false,
    mark(said) {
      const range = said.find((disclosure) => disclosure.kind === "range");
      slider.classList.toggle("ranged", Boolean(range));
      for (const [end, value] of Object.entries({ low: range?.low ?? -Infinity, high: range?.high ?? Infinity })) {
        const share = (value - issue.min) / (issue.max - issue.min);
        slider.style.setProperty(`--${end}`, String(Math.min(2, Math.max(-1, share))));
      }
    },
    load: (terms) => set(numberIn(terms, issue)),
    render(terms) {
      const points = scoring.inWords(scoring.points(issue, terms));
      const value = numberIn(terms, issue);
      slider.setAttribute("aria-valuetext", value === null ? NOT_CHOSEN : `${formatNumber(issue, value)}, ${points}`);
    },
  };
}

/**
 * @param {Draft} terms
 * @param {Issue} issue
 */
function numberIn(terms, { name }) {
  return terms[name] === null ? null : Number(terms[name]);
}

/**
 * @param {NumberIssue | HiddenRangeIssue} issue
 * @param {Game} game
 */
function hiddenRangeLimit(issue, { scoring }) {
  const preference = scoring.preferences[issue.name];
  return "limit" in preference && !("min" in issue) ? preference.limit : undefined;
}

/**
 * An empty box, since a slider or a first value would anchor the player.
 * @param {HiddenRangeIssue} issue
 * @param {string} id
 * @param {Game} game
 * @param {(value: Value | null) => void} onChange
 * @returns {Field}
 */
function hiddenRangeField(issue, id, game, onChange) {
  const { box, problem } = labelledBox(issue, id, hiddenRangeLimit(issue, game));
  const refusal = element("p", { id: `${id}-refusal`, class: "problem", hidden: "" });
  box.input.setAttribute("aria-describedby", `${refusal.id} ${box.input.getAttribute("aria-describedby")}`);
  box.input.addEventListener("input", () => onChange(box.check()));
  /** @type {Value | null} */
  let value = null;
  return {
    node: element("div", { class: "hidden-range" }, boxWithUnit(issue, id, box.input), problem, refusal),
    isValid: () => !box.isWrong() && !refusal.textContent,
    marksValues: false,
    mark() {},
    load: (terms) => box.set(numberIn(terms, issue)),
    render(terms) {
      if (terms[issue.name] !== value) showText(refusal, "");
      value = terms[issue.name];
    },
    showRefusal(why) {
      showText(refusal, why);
      box.input.focus();
    },
  };
}

/** @type {Kind["correction"]} */
function numberCorrection(issue, value, problem, game) {
  const box = numberBox(issue, { ...CORRECTION, "aria-describedby": problem.id }, problem, hiddenRangeLimit(issue, game));
  if (value !== null) box.set(Number(value));
  box.input.addEventListener("input", box.check);
  return box;
}

/**
 * @param {SplitIssue} issue
 * @param {number} own the units that the player gets
 * @param {Game} game
 * @returns {Shares}
 */
function shares(issue, own, { role, partnerRole }) {
  return { [role]: own, [partnerRole]: issue.split - own };
}

/**
 * @param {SplitIssue} issue
 * @param {string} id
 * @param {Game} game
 * @param {(value: Value | null) => void} onChange
 * @returns {Field}
 */
function splitField(issue, id, game, onChange) {
  const { scoring, role } = game;
  const units = { name: issue.name, min: 0, max: issue.split, step: 1, unit: "" };
  const { slider, box, problem, set } = sliderAndBox(units, id, (own) =>
    onChange(own === null ? null : shares(issue, own, game)),
  );
  // The Tab key passes these by, because the arrow keys do the same.
  const [fewer, more] = [-1, 1].map((step) => {
    const label = `${issue.name}: one ${step < 0 ? "fewer" : "more"} for you`;
    const attributes = { class: "button", type: "button", tabindex: "-1", "aria-label": label };
    const button = element("button", attributes, step < 0 ? "\u2212" : "+");
    button.addEventListener("click", () => box.move(step));
    return button;
  });
  const theirs = element("strong");
  const sides = element(
    "div",
    { class: "split-sides" },
    element("div", { class: "number-box" }, element("span", { id: `${id}-unit` }, "You get"), fewer, box.input, more),
    element("p", {}, "They get ", theirs),
  );
  const [none, all] = [0, issue.split].map((own) => scoring.points(issue, { [issue.name]: shares(issue, own, game) }));
  const each = element("p", { class: "hint" }, `${rate((all - none) / issue.split, scoring)} for each that you get`);
  /** @param {Draft} terms */
  const sharesIn = (terms) => /** @type {Shares | null} */ (terms[issue.name]);
  return {
    node: element("div", { class: "split" }, sides, element("div", { class: "number-slider" }, slider), each, problem),
    isValid: () => !box.isWrong(),
    marksValues: false,
    mark() {},
    load: (terms) => set(sharesIn(terms)?.[role] ?? null),
    render(terms) {
      const chosen = sharesIn(terms);
      setText(theirs, chosen ? String(issue.split - chosen[role]) : "\u2013");
      if (chosen) slider.style.setProperty("--share", String(chosen[role] / issue.split));
      const points = scoring.inWords(scoring.points(issue, terms));
      const words = chosen ? `${formatValue(issue, chosen, role)}, ${points}` : NOT_CHOSEN;
      for (const input of [slider, box.input]) input.setAttribute("aria-valuetext", words);
    },
  };
}

/**
 * One unit of many may be worth too little to show as a score is shown.
 * @param {number} points
 * @param {Scoring} scoring
 */
function rate(points, scoring) {
  const shown = Math.abs(points) < 1 ? Number(points.toPrecision(3)) : rounded(points, 2);
  return withUnit(grouped(shown), scoring.inPoints && Math.abs(shown) === 1 ? "point" : scoring.unit);
}

/** @type {Kind["correction"]} */
function splitCorrection(issue, value, _problem, game) {
  const options = Array.from({ length: issue.split + 1 }, (_, own) =>
    element("option", { value: String(own) }, formatValue(issue, shares(issue, own, game), game.role)),
  );
  const input = element("select", CORRECTION, element("option", { value: "" }, "Choose…"), ...options);
  input.value = value === null ? "" : String(/** @type {Shares} */ (value)[game.role]);
  return { input, check: () => shares(issue, Number(input.value), game) };
}

/**
 * @param {OptionIssue} issue
 * @param {string} id
 * @param {Game} game
 * @param {(value: Value) => void} onChange
 * @returns {Field}
 */
function optionField(issue, id, { scoring }, onChange) {
  const choices = issue.options.map(({ name }) => {
    const radio = element("input", { type: "radio", name: id });
    radio.addEventListener("change", () => onChange(name));
    const points = element("span");
    const mark = element("span", { class: "option-mark", hidden: "" });
    const label = element(
      "label",
      { class: "option" },
      radio,
      element("span", { class: "option-name", dir: "auto" }, name),
      " ",
      element("span", { class: "option-points" }, points, element("span", { class: "unseen" }, scoring.unitAfter(0))),
      " ",
      mark,
    );
    return { name, radio, points, mark, label };
  });
  const group = element(
    "div",
    { class: "options", role: "radiogroup", "aria-labelledby": id, "aria-describedby": `${id}-said` },
    ...choices.map((choice) => choice.label),
  );
  const table = pointsTable(issue, scoring);
  return {
    node: table ? element("div", {}, group, table.node) : group,
    isValid: () => true,
    marksValues: true,
    mark(said) {
      for (const { name, mark, label } of choices) {
        const standing = stanceOn(said, name);
        label.dataset.standing = standing;
        showText(mark, MARKS[standing]);
      }
    },
    load(terms) {
      for (const { name, radio } of choices) radio.checked = name === terms[issue.name];
    },
    render(terms) {
      for (const { name, points } of choices) {
        setText(points, optionPoints(issue, { ...terms, [issue.name]: name }, scoring));
      }
      table?.render(terms);
    },
  };
}

/**
 * The points of the option in these terms: the least and the most, while the issue that it depends on has no value.
 * @param {OptionIssue} issue
 * @param {Draft} terms
 * @param {Scoring} scoring
 */
function optionPoints(issue, terms, scoring) {
  const parent = scoring.scenario.issues.find(({ name }) => name === issue.depends_on);
  if (!(parent && "options" in parent && terms[parent.name] === null)) return scoring.figure(scoring.points(issue, terms));
  const points = parent.options.map(({ name }) => scoring.points(issue, { ...terms, [parent.name]: name }));
  return [...new Set([Math.min(...points), Math.max(...points)].map((end) => scoring.figure(end)))].join(" to ");
}

/**
 * @param {OptionIssue} issue
 * @param {Value | null} value
 */
function optionCorrection(issue, value) {
  const options = issue.options.map(({ name }) => element("option", { value: name }, name));
  const input = element("select", CORRECTION, element("option", { value: "" }, "Choose…"), ...options);
  input.value = String(value ?? "");
  return { input, check: () => input.value };
}
