// The model's estimate that the talks will break down, and its warning above the transcript.

/** @import {Game} from "../game.js" */
/** @import {Outbox} from "../outbox.js" */

import { announce } from "../attention.js";
import { byId, onPress, setText } from "../dom.js";

/** One for each quarter of the scale. */
const WORDS = ["Low", "Moderate", "High", "Very high"];
const TREND_TURNS = 3;
const TREND_CHANGE = 0.05;
/** The sparkline's viewBox. It always spans a risk of 0 to 1, so a small change looks small. */
const [WIDTH, HEIGHT, STEP] = [110, 32, 10];
const SEEN_SHARE = 0.5;

/** @param {Game} game */
export function risk(game) {
  const card = byId("risk");
  card.hidden = false;

  return {
    render() {
      const { breakdown, warn = false, recent_risks: recent = [] } = game.reading ?? {};
      card.classList.toggle("unread", typeof breakdown !== "number");
      card.classList.toggle("warns", warn);
      const none = breakdown === null ? "Unavailable" : "No reading yet";
      setText(byId("risk-words"), typeof breakdown === "number" ? level(breakdown, warn) : none);
      setText(byId("risk-trend"), trend(recent));
      const points = recent.map((value, place) => {
        return `${WIDTH - (recent.length - 1 - place) * STEP},${(HEIGHT * (1 - value)).toFixed(1)}`;
      });
      byId("risk-line").setAttribute("points", points.join(" "));
      byId("risk-now").setAttribute("d", points.length ? `M${points.at(-1)}h0` : "");
    },
  };
}

/**
 * The word for a risk. A warning can show at any risk, and the word beside it must not reassure.
 * @param {number} breakdown
 * @param {boolean} warn
 */
function level(breakdown, warn) {
  return warn && breakdown < 0.5 ? "Raised" : WORDS[Math.min(3, Math.floor(breakdown * 4))];
}

/** @param {number[]} risks oldest first */
function trend(risks) {
  if (risks.length < 2) return "";
  const change = risks[risks.length - 1] - risks[Math.max(0, risks.length - 1 - TREND_TURNS)];
  if (Math.abs(change) < TREND_CHANGE) return "steady";
  return change > 0 ? "rising" : "falling";
}

/**
 * Shows the warning, and tells the server when it is seen and when it is dismissed.
 * @param {Game} game
 * @param {Outbox} outbox
 * @param {{showTurns: (seqs: number[]) => void}} actions
 */
export function warning(game, outbox, { showTurns }) {
  const box = byId("warning");
  const turnsLink = byId("warning-turns");
  let announcedSince = 0;
  let reportedSeq = 0;
  let inSight = false;
  for (const command of outbox.commands) if (command.type === "dismiss_warning") game.dismiss(command.warning);

  const citedTurns = () => [...new Set(game.warning?.signs.flatMap((sign) => sign.seqs))].sort((a, b) => a - b);

  function report() {
    const seq = game.warning?.seq;
    if (!seq || seq === reportedSeq) return;
    reportedSeq = seq;
    outbox.add({ type: "warning_shown", warning: seq });
  }

  function reportIfSeen() {
    if (inSight && !box.hidden && !document.hidden && !document.querySelector("dialog[open]")) report();
  }

  new IntersectionObserver(
    (changes) => {
      inSight = changes[changes.length - 1].intersectionRatio >= SEEN_SHARE;
      reportIfSeen();
    },
    { threshold: SEEN_SHARE },
  ).observe(byId("warning-words"));
  document.addEventListener("visibilitychange", reportIfSeen);
  document.addEventListener("close", reportIfSeen, { capture: true });

  onPress(turnsLink, () => showTurns(citedTurns()));
  onPress(byId("warning-dismiss"), () => {
    const seq = game.warning?.seq;
    if (!seq) return;
    report();
    game.dismiss(seq);
    outbox.add({ type: "dismiss_warning", warning: seq });
  });

  return {
    render() {
      const standing = game.warning;
      if (!standing && box.contains(document.activeElement)) byId("transcript").focus();
      box.hidden = byId("warning-mark").hidden = !standing;
      if (!standing) return;
      setText(byId("warning-headline"), standing.headline);
      setText(byId("warning-saw"), standing.saw);
      setText(byId("warning-advice"), standing.advice);
      turnsLink.hidden = citedTurns().length === 0;
      if (standing.since !== announcedSince) announce(`${standing.headline} ${standing.saw} ${standing.advice}`);
      announcedSince = standing.since;
      reportIfSeen();
    },
  };
}
