/** @import {Unmatched, Waiting} from "../types.js" */

import { Countdown } from "../countdown.js";
import { byId, fillBar, setText } from "../dom.js";
import { formatClock } from "../format.js";
import { callBack } from "../title.js";
import { showScreen } from "./screens.js";

const left = new Countdown();
let ticker = 0;

/** @param {Waiting} waiting */
export function showLobby(waiting) {
  const whole = Math.round(waiting.seconds_waited + waiting.seconds_left);
  left.set(waiting.seconds_left);
  showScreen("lobby", "Waiting for a partner");

  function tick() {
    if (byId("lobby").hidden) clearInterval(ticker);
    const waited = Math.max(0, whole - left.seconds);
    setText(byId("lobby-waited"), formatClock(waited));
    setText(byId("lobby-left"), formatClock(left.seconds));
    fillBar(byId("lobby-bar"), waited / Math.max(1, whole));
  }
  clearInterval(ticker);
  ticker = setInterval(tick, 250);
  tick();
}

/** @param {Unmatched} unmatched */
export function showUnmatched({ reason }) {
  const closed = reason === "study_closed";
  const heading = closed ? "The study has closed" : "No partner came";
  setText(byId("unmatched-heading"), heading);
  byId("no-partner").hidden = closed;
  byId("study-closed").hidden = !closed;
  showScreen("unmatched", heading);
  callBack(heading);
}
