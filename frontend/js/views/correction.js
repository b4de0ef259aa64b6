// The dialog in which a player corrects a row of their board.

/** @import {Row} from "../agreement.js" */
/** @import {Outbox} from "../outbox.js" */
/** @import {Issue, Value} from "../types.js" */

import { byId, element, setText } from "../dom.js";
import { formatValue } from "../format.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("correction"));

/**
 * @param {Row} row
 * @param {Outbox} outbox
 */
export function askForCorrection({ issue, agreed, read }, outbox) {
  const field = valueField(issue, agreed);
  setText(byId("correction-issue"), issue.name);
  setText(byId("correction-read"), read === null ? "not agreed" : formatValue(issue, read));
  byId("correction-field").replaceChildren(field, "unit" in issue ? element("bdi", {}, issue.unit) : "");

  /** @param {Value | null} value */
  function save(value) {
    dialog.close();
    outbox.add({ type: "correct", issue: issue.name, value });
  }

  // The second click of a double click on the button that opened the dialog presses nothing in it.
  byId("correction-save").onclick = (click) => click.detail <= 1;
  byId("correction-form").onsubmit = (submit) => {
    submit.preventDefault();
    save(field instanceof HTMLInputElement ? field.valueAsNumber : field.value);
  };
  byId("correction-none").onclick = (click) => click.detail <= 1 && save(null);
  byId("correction-cancel").onclick = closeCorrection;
  dialog.showModal();
}

export function closeCorrection() {
  dialog.close();
}

/**
 * @param {Issue} issue
 * @param {Value | null} value
 */
function valueField(issue, value) {
  const common = { id: "correction-value", required: "" };
  const field =
    "options" in issue
      ? element(
          "select",
          common,
          element("option", { value: "" }, "Choose…"),
          ...issue.options.map(({ name }) => element("option", { value: name }, name)),
        )
      : element("input", {
          ...common,
          type: "number",
          min: String(issue.min),
          max: String(issue.max),
          step: String(issue.step),
        });
  field.value = String(value ?? "");
  return field;
}
