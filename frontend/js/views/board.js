// What the model reads as agreed so far, issue by issue.

/** @import {Game} from "../game.js" */

import { announce } from "../announce.js";
import { byId, element, setText } from "../dom.js";
import { formatValue } from "../format.js";

/** @param {Game} game */
export function board(game) {
  const rows = game.scenario.issues.map((issue) => {
    const value = element("dd", { dir: "auto" }, "Open");
    const node = element("div", {}, element("dt", { dir: "auto" }, issue.name), value);
    return { issue, node, value, agreed: /** @type {string | null} */ (null) };
  });
  byId("board-rows").append(...rows.map((row) => row.node));
  byId("board").hidden = false;
  let drawn = false;

  return {
    render() {
      const agreed = new Map(Object.entries(game.reading?.agreed ?? {}));
      const changes = [];
      for (const row of rows) {
        const value = agreed.get(row.issue.name);
        const text = value === undefined ? null : formatValue(row.issue, value);
        if (text === row.agreed) continue;
        row.agreed = text;
        row.node.classList.toggle("agreed", text !== null);
        setText(row.value, text ?? "Open");
        changes.push(`${row.issue.name} as ${text === null ? "open again" : `agreed: ${text}`}`);
      }
      setText(byId("board-count"), `${rows.filter((row) => row.agreed !== null).length} of ${rows.length}`);
      if (drawn && changes.length && !game.ending) announce(`The model reads ${changes.join("; ")}.`);
      drawn = true;
    },
  };
}
