// On a narrow screen one pane shows at a time. On a wide one the stylesheet shows all three.

import { byId, showText } from "../dom.js";

const PANES = /** @type {const} */ (["chat", "terms", "overview"]);

export function panes() {
  const game = byId("game");
  let unread = 0;

  /** @param {number} number */
  function setUnread(number) {
    unread = number;
    showText(byId("unread"), unread ? `${unread} new` : "");
  }

  /** @param {typeof PANES[number]} name */
  function show(name) {
    game.dataset.pane = name;
    for (const pane of PANES) byId(`show-${pane}`).setAttribute("aria-pressed", String(pane === name));
    if (name === "chat") setUnread(0);
  }

  for (const pane of PANES) byId(`show-${pane}`).addEventListener("click", () => show(pane));

  return {
    show,
    markUnread() {
      if (byId("chat").offsetParent === null) setUnread(unread + 1);
    },
  };
}
