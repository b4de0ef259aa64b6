// One field of the builder for each issue. A field also shows the player's preferences: the points of each value.

/** @import {Scoring} from "../scoring.js" */
/** @import {Issue, NumberIssue, OptionIssue, Terms, Value} from "../types.js" */

import { element, setText, showText } from "../dom.js";
import { formatPoints, formatValue } from "../format.js";
import { Scale } from "../scoring.js";
import { pointsTable } from "./points-table.js";

const LONGEST_UNIT_BESIDE_SLIDER = 16;

/**
 * @typedef {object} Field
 * @property {HTMLElement} node
 * @property {Value} initial a value that doesn't lean on the player's preferences
 * @property {(terms: Terms) => void} load sets the inputs
 * @property {(terms: Terms) => void} render sets the points
 * @property {() => boolean} isValid
 */

/**
 * @param {Issue} issue
 * @param {string} id
 * @param {Scoring} scoring
 * @param {(value: Value | null) => void} onChange given null when what was typed is no allowed value
 * @returns {Field}
 */
export function issueField(issue, id, scoring, onChange) {
  const field =
    "options" in issue ? optionField(issue, id, scoring, onChange) : numberField(issue, id, scoring, onChange);
  const points = element("strong");
  const heading = element(
    "div",
    { class: "spread" },
    element("h3", { id, dir: "auto" }, issue.name),
    element("p", { class: "issue-points" }, points, ` of ${formatPoints(scoring.mostPoints(issue))} points`),
  );
  return {
    ...field,
    node: element("div", { class: "issue" }, heading, field.node),
    render(terms) {
      setText(points, formatPoints(scoring.points(issue, terms)));
      field.render(terms);
    },
  };
}

/**
 * @param {NumberIssue} issue
 * @param {string} id
 * @param {Scoring} scoring
 * @param {(value: Value | null) => void} onChange
 * @returns {Field}
 */
function numberField(issue, id, scoring, onChange) {
  const scale = new Scale(issue);
  const slider = element("input", { type: "range", min: "0", max: String(scale.lastIndex), "aria-labelledby": id });
  const box = element("input", {
    type: "number",
    min: String(issue.min),
    max: String(issue.max),
    step: String(issue.step),
    "aria-labelledby": `${id} ${id}-unit`,
    "aria-describedby": `${id}-problem`,
  });
  const problem = element("p", { id: `${id}-problem`, class: "problem", hidden: "" });
  const ends = [scale.valueAt(0), scale.valueAt(scale.lastIndex)];
  const digits = Math.max(...ends.map((end) => end.toFixed(scale.decimals).length));
  box.style.setProperty("--digits", String(digits));

  function check() {
    const valid = scale.allows(box.valueAsNumber);
    showText(problem, valid ? "" : `Choose from ${ends[0]} to ${ends[1]}, in steps of ${issue.step}.`);
    box.setAttribute("aria-invalid", String(!valid));
    return valid;
  }

  slider.addEventListener("input", () => {
    box.value = String(scale.valueAt(slider.valueAsNumber));
    check();
    onChange(box.valueAsNumber);
  });
  box.addEventListener("input", () => {
    if (!check()) return onChange(null);
    slider.value = String(scale.indexOf(box.valueAsNumber));
    onChange(box.valueAsNumber);
  });

  const endLabels = ends.map((end) => {
    const points = formatPoints(scoring.points(issue, { [issue.name]: end }));
    return element("span", {}, element("b", {}, String(end)), ` (${points} points) `);
  });
  const unit = element("span", { id: `${id}-unit`, class: "hint", dir: "auto" }, issue.unit);
  const boxClass = issue.unit.length > LONGEST_UNIT_BESIDE_SLIDER ? "number-box long-unit" : "number-box";
  const row = element(
    "div",
    { class: "number" },
    element("div", { class: "number-slider" }, slider, element("p", { class: "spread hint" }, ...endLabels)),
    element("div", { class: boxClass }, box, unit),
  );
  return {
    node: element("div", {}, row, problem),
    initial: scale.valueAt(Math.floor(scale.lastIndex / 2)),
    isValid: () => scale.allows(box.valueAsNumber),
    load(terms) {
      box.value = String(terms[issue.name]);
      slider.value = String(scale.indexOf(box.valueAsNumber));
      check();
    },
    render(terms) {
      const points = formatPoints(scoring.points(issue, terms));
      slider.setAttribute("aria-valuetext", `${formatValue(issue, terms[issue.name])}, ${points} points`);
    },
  };
}

/**
 * @param {OptionIssue} issue
 * @param {string} id
 * @param {Scoring} scoring
 * @param {(value: Value) => void} onChange
 * @returns {Field}
 */
function optionField(issue, id, scoring, onChange) {
  const choices = issue.options.map(({ name }) => {
    const radio = element("input", { type: "radio", name: id });
    radio.addEventListener("change", () => onChange(name));
    const points = element("span");
    const label = element(
      "label",
      { class: "option" },
      radio,
      element("span", { class: "option-name", dir: "auto" }, name),
      " ",
      element("span", { class: "option-points" }, points, element("span", { class: "unseen" }, " points")),
    );
    return { name, radio, points, label };
  });
  const group = element(
    "div",
    { class: "options", role: "radiogroup", "aria-labelledby": id },
    ...choices.map((choice) => choice.label),
  );
  const table = pointsTable(issue, scoring);
  return {
    node: table ? element("div", {}, group, table.node) : group,
    initial: issue.options[0].name,
    isValid: () => true,
    load(terms) {
      for (const { name, radio } of choices) radio.checked = name === terms[issue.name];
    },
    render(terms) {
      for (const { name, points } of choices) {
        setText(points, formatPoints(scoring.points(issue, { ...terms, [issue.name]: name })));
      }
      table?.render(terms);
    },
  };
}
