// The model's estimate that the talks will break down, and its warning.

/** @import {Game} from "../game.js" */

import { announce } from "../announce.js";
import { byId, fillBar, setText } from "../dom.js";

/** One for each quarter of the scale. */
const WORDS = ["Low", "Moderate", "High", "Very high"];

/** @param {Game} game */
export function risk(game) {
  const card = byId("risk");
  const notice = byId("risk-notice");
  card.hidden = false;

  return {
    render() {
      const breakdown = game.reading?.breakdown;
      const known = typeof breakdown === "number";
      const percent = Math.round((breakdown ?? 0) * 100);
      setText(byId("risk-words"), known ? WORDS[Math.min(3, Math.floor(percent / 25))] : "No reading yet");
      setText(byId("risk-figure"), known ? `${percent}%` : "");
      fillBar(byId("risk-bar"), percent / 100);

      const warn = Boolean(game.reading?.warn) && !game.ending;
      if (warn && notice.hidden) announce(notice.textContent ?? "");
      card.classList.toggle("unread", !known);
      card.classList.toggle("warns", warn);
      byId("risk-warning").hidden = notice.hidden = !warn;
    },
  };
}
