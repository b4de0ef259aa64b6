// The board: what is agreed so far, a row for each issue, and the dialog in which the player corrects a row.

/** @import {Game} from "../game.js" */
/** @import {Outbox} from "../outbox.js" */
/** @import {Row} from "../reading.js" */
/** @import {Issue, Value} from "../types.js" */

import { announce } from "../attention.js";
import { byId, dialogById, element, onPress, setAvailable, setText, showText } from "../dom.js";
import { formatBriefly, formatValue } from "../format.js";
import { boardRows } from "../reading.js";
import { sameValue } from "../scoring.js";
import { kindOf } from "./issue-fields.js";

/** @typedef {{showTurns: (seqs: number[]) => void, copyAgreed: () => void}} BoardActions */

/**
 * @param {Game} game
 * @param {Outbox} outbox
 * @param {BoardActions} actions
 */
export function board(game, outbox, { showTurns, copyAgreed }) {
  const views = game.scenario.issues.map((issue) => boardRow(game, outbox, issue, showTurns));
  const copy = byId("copy-agreed");
  byId("board-rows").append(...views.map((view) => view.node));
  byId("board").hidden = false;
  onPress(copy, copyAgreed);
  let before = boardRows(game);

  return {
    render() {
      const rows = boardRows(game);
      const available = rows.length > 0;
      rows.forEach((row, index) => views[index].render(row));
      const agreed = rows.filter((row) => row.agreed !== null).length;
      setText(byId("board-count"), available ? `${agreed} of ${rows.length}` : "Unavailable");
      byId("board-body").hidden = !available;
      byId("board-unavailable").hidden = available;
      setAvailable(copy, agreed > 0);
      copy.hidden = Boolean(game.ending);
      if (game.ending || !available) closeCorrection();
      const news = describeChanges(game, before, rows);
      if (news && !game.ending) announce(news);
      before = rows;
    },
  };
}

/**
 * @param {Game} game
 * @param {Row[]} before
 * @param {Row[]} rows
 */
function describeChanges(game, before, rows) {
  if (before.length !== rows.length) return `The board is ${rows.length ? "available again" : "unavailable"}.`;
  const changes = rows.flatMap((row, index) => describeChange(game, before[index], row));
  return changes.length ? `Board: ${changes.join("; ")}.` : "";
}

/**
 * Says nothing of the player's own offers, nor of those in a proposal, which is read out whole.
 * @param {Game} game
 * @param {Row} before
 * @param {Row} row
 */
function describeChange(game, before, { issue, agreed, corrected, offers }) {
  /** @param {Value} value */
  const worded = (value) => formatValue(issue, value, game.role);
  if (!sameValue(agreed, before.agreed) || corrected !== before.corrected) {
    const state = agreed !== null ? `agreed, ${worded(agreed)}` : "open";
    return [`${issue.name} is ${state}${corrected ? ", by your correction" : ""}`];
  }
  return offers
    .filter(({ role, seq }) => role !== game.role && game.events[seq - 1]?.kind === "say")
    .filter(({ role, value }) => !before.offers.some((offer) => offer.role === role && sameValue(offer.value, value)))
    .map(({ value }) =>
      "split" in issue ? `a split of ${issue.name}: ${worded(value)}` : `${worded(value)} for ${issue.name}`,
    )
    .map((words) => `${game.partner.toLowerCase()} put forward ${words}`);
}

/**
 * @param {Game} game
 * @param {Outbox} outbox
 * @param {Issue} issue
 * @param {(seqs: number[]) => void} showTurns
 */
function boardRow(game, outbox, issue, showTurns) {
  const state = element("span", { class: "board-value", dir: "auto" });
  const label = `Correct ${issue.name}`;
  const correct = element("button", {
    class: "board-correct",
    type: "button",
    title: label,
    "aria-label": label,
    "aria-haspopup": "dialog",
  });
  const notes = element("dd", { class: "board-notes" });
  const node = element("div", {}, element("dt", { dir: "auto" }, issue.name), element("dd", {}, state, correct), notes);
  /** @type {Row | null} */
  let shown = null;
  let drawn = "";

  /** @param {Value | null} value */
  const named = (value) => element("bdi", {}, value === null ? "not agreed" : formatBriefly(issue, value, game.role));
  const forIssue = () => element("span", { class: "unseen" }, ` (${issue.name})`);

  /**
   * @param {number[]} seqs
   * @param {...(Node | string)} content
   */
  function link(seqs, ...content) {
    const anchor = element("a", { href: `#event-${seqs[0]}` }, ...content, forIssue());
    anchor.addEventListener("click", (click) => {
      click.preventDefault();
      showTurns(seqs);
    });
    return element("p", {}, anchor);
  }

  /** @param {Row} row */
  function correctionNote({ read }) {
    const undo = element("button", { class: "link", type: "button" }, "Undo", forIssue());
    onPress(undo, () => outbox.add({ type: "correct", issue: issue.name, undo: true }));
    const note = element("p", {}, element("strong", {}, "Your correction."), " The model: ", named(read), ". ");
    if (!game.ending) note.append(undo);
    return note;
  }

  /** @param {Row} row */
  function* notesOn(row) {
    if (row.corrected) yield correctionNote(row);
    else if (row.settledBy.length) yield link(row.settledBy, "See where it was agreed");
    if (row.promised !== null && !sameValue(row.promised, row.agreed)) {
      yield element("p", {}, "Before a proposal: ", named(row.promised));
    }
    for (const { role, seq, value } of row.offers) {
      yield link([seq], `${role === game.role ? "You" : game.partner} put forward${"split" in issue ? ":" : ""} `, named(value));
    }
  }

  onPress(correct, () => shown && askForCorrection(game, shown, outbox));

  return {
    node,
    /** @param {Row} row */
    render(row) {
      const saving = outbox.commands.some((command) => command.type === "correct" && command.issue === issue.name);
      const latest = JSON.stringify([{ ...row, issue: null }, saving, Boolean(game.ending)]);
      if (latest === drawn) return;
      [shown, drawn] = [row, latest];
      const offered = row.agreed === null && row.offers.length > 0;
      node.classList.toggle("agreed", row.agreed !== null);
      node.classList.toggle("offered", offered);
      if (row.agreed !== null) setText(state, formatValue(issue, row.agreed, game.role));
      else setText(state, offered ? "Put forward" : "Open");
      if (notes.contains(document.activeElement)) correct.focus();
      notes.replaceChildren(...(saving ? [element("p", {}, "Saving…")] : notesOn(row)));
      notes.hidden = !notes.hasChildNodes();
      correct.hidden = Boolean(game.ending);
    },
  };
}

const dialog = dialogById("correction");
const problem = byId("correction-problem");

/**
 * @param {Game} game
 * @param {Row} row
 * @param {Outbox} outbox
 */
function askForCorrection(game, { issue, agreed, read }, outbox) {
  showText(problem, "");
  const field = kindOf(issue).correction(issue, agreed, problem, game);
  setText(byId("correction-issue"), issue.name);
  setText(byId("correction-read"), read === null ? "not agreed" : formatValue(issue, read, game.role));
  byId("correction-field").replaceChildren(field.input, "unit" in issue ? element("bdi", {}, issue.unit) : "");

  /** @param {Value | null} value */
  function save(value) {
    dialog.close();
    outbox.add({ type: "correct", issue: issue.name, value });
  }

  byId("correction-form").onsubmit = (submit) => {
    submit.preventDefault();
    const value = field.check();
    if (value !== null) save(value);
    else field.input.focus();
  };
  byId("correction-none").onclick = () => save(null);
  byId("correction-cancel").onclick = closeCorrection;
  dialog.showModal();
}

function closeCorrection() {
  dialog.close();
}
