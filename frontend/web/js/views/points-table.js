/** @import {Scoring} from "../scoring.js" */
/** @import {Draft, OptionIssue} from "../types.js" */

import { element } from "../dom.js";

const MOST_CELLS_UNFOLDED = 36;

/**
 * The points of an issue's options under each option of the issue that it depends on, or null if there is none.
 * @param {OptionIssue} issue
 * @param {Scoring} scoring
 */
export function pointsTable(issue, scoring) {
  const parent = scoring.scenario.issues.find(({ name }) => name === issue.depends_on);
  if (!parent || !("options" in parent)) return null;

  const cells = parent.options.map((given) =>
    issue.options.map((option) => {
      const points = scoring.points(issue, { [parent.name]: given.name, [issue.name]: option.name });
      return element("td", {}, scoring.figure(points));
    }),
  );
  /** @type {(scope: string, name: string) => HTMLElement} */
  const header = (scope, name) => element("th", { scope, dir: "auto" }, name);
  const title = `${issue.name} by ${parent.name}`;
  const head = element("tr", {}, ...[parent, ...issue.options].map(({ name }) => header("col", name)));
  const rows = parent.options.map(({ name }, row) => element("tr", {}, header("row", name), ...cells[row]));
  const table = element("table", { "aria-label": title }, element("thead", {}, head), element("tbody", {}, ...rows));
  const [dependent, deciding] = [issue, parent].map(({ name }) => element("bdi", {}, name));
  const summary = scoring.inPoints
    ? ["Points for ", dependent, " depend on ", deciding]
    : ["The worth of ", dependent, " depends on ", deciding];
  const node = element(
    "details",
    { class: "points-table" },
    element("summary", {}, ...summary),
    element("div", { class: "scrolls", tabindex: "0", role: "group", "aria-label": title }, table),
  );
  node.open = cells.flat().length <= MOST_CELLS_UNFOLDED;

  return {
    node,
    /** @param {Draft} terms */
    render(terms) {
      const row = parent.options.findIndex(({ name }) => name === terms[parent.name]);
      const column = issue.options.findIndex(({ name }) => name === terms[issue.name]);
      table.querySelector("[aria-current]")?.removeAttribute("aria-current");
      cells[row]?.[column]?.setAttribute("aria-current", "true");
    },
  };
}
