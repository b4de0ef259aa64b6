// The proposal builder: the terms being tried, what they are worth, and whether they can be proposed.

/** @import {Game} from "../game.js" */
/** @import {Outbox} from "../outbox.js" */
/** @import {Draft, Terms} from "../types.js" */

import { announce } from "../attention.js";
import { byId, onPress, setAvailable, setText, showText } from "../dom.js";
import { count } from "../format.js";
import { agreedTerms, differences, revealedBy } from "../reading.js";
import { sameValue } from "../scoring.js";
import { recall, remember } from "../storage.js";
import { confirmIfBelowNoDeal } from "./confirmation.js";
import { issueField } from "./issue-fields.js";
import { belowNoDeal, differencesNotice } from "./proposals.js";
import { suggestion } from "./suggestion.js";

/** The score is spoken once the player stops changing values. */
const SPEAK_AFTER_MS = 900;

/**
 * @param {Game} game
 * @param {Outbox} outbox
 */
export function builder(game, outbox) {
  const { scoring, scenario } = game;
  const propose = byId("propose");
  const notice = differencesNotice(game, byId("draft-differences"));
  let speakTimer = 0;

  const fields = scenario.issues.map((issue, index) =>
    issueField(issue, `issue-${index}`, game, (value) => {
      setTerms({ ...terms, [issue.name]: value });
      speakScore();
      render();
    }),
  );
  /**
   * Empty at first. A ready-made value would anchor the player, and two proposals that shared it would look agreed.
   * @type {Draft}
   */
  let terms = Object.fromEntries(scenario.issues.map((issue) => [issue.name, null]));

  const suggested = suggestion(game, {
    current: () => terms,
    load(loaded) {
      load(loaded);
      speakScore();
    },
  });

  /** @param {Draft} changed */
  function setTerms(changed) {
    terms = changed;
    remember("terms", terms);
    for (const field of fields) field.render(terms);
    const score = scoring.score(terms);
    setText(byId("draft-score"), scoring.figure(score));
    showText(byId("draft-grade"), scoring.grade(score));
    setText(byId("draft-pay"), scoring.pay(score));
  }

  function speakScore() {
    clearTimeout(speakTimer);
    speakTimer = setTimeout(() => {
      const score = scoring.score(terms);
      if (Number.isNaN(score)) return;
      const worth = [scoring.inWords(score), scoring.grade(score), game.showsPay && scoring.pay(score)].filter(Boolean);
      announce(`In all ${worth.join(", ")}. ${notice.words}`.trim());
    }, SPEAK_AFTER_MS);
  }

  /** Why the terms can't be proposed now, or "". */
  function obstacle() {
    if (game.proposalsLeft(game.role) <= 0) return "You have made all your proposals.";
    if (game.messagesStillNeeded) {
      return `Chat first: ${count(game.messagesStillNeeded, "more message")} needed.`;
    }
    if (outbox.has("propose")) return "Sending your proposal…";
    const invalid = scenario.issues.find((_, index) => !fields[index].isValid());
    if (invalid) return `Choose an allowed value for ${invalid.name}.`;
    const [first, ...others] = scenario.issues.filter(({ name }) => terms[name] === null);
    if (first) return `Choose a value for ${first.name}${others.length ? ` and ${count(others.length, "other issue")}` : ""}.`;
    const open = game.openProposal(game.role);
    if (open && scenario.issues.every(({ name }) => sameValue(open.terms[name], terms[name]))) {
      return "These terms are waiting for an answer.";
    }
    return "";
  }

  function advice() {
    if (game.warnsOf(scoring.score(terms))) return belowNoDeal(game);
    if (game.openProposal(game.role)) return "This will replace your open proposal.";
    return "If it is accepted, it is the deal.";
  }

  function render() {
    scenario.issues.forEach((issue, index) => fields[index].mark(revealedBy(game, game.partnerRole, issue), terms));
    suggested.render();
    const why = obstacle();
    setAvailable(propose, !why);
    setText(byId("propose-hint"), why || advice());
    const canPropose = game.proposalsLeft(game.role) > 0 && !game.messagesStillNeeded;
    notice.show(canPropose ? differences(game, terms, "agreed") : []);
    byId("draft-notice").hidden = !notice.words;
    const allowed = count(scenario.limits.proposals_per_player, "proposal");
    setText(byId("proposals-left"), `${game.proposalsLeft(game.role)} of ${allowed} left`);
  }

  /** @param {Draft} loaded */
  function load(loaded) {
    for (const field of fields) field.load(loaded);
    setTerms(loaded);
    render();
  }

  function loadAgreed() {
    const agreed = agreedTerms(game);
    load({ ...terms, ...agreed });
    announce(`Copied ${count(Object.keys(agreed).length, "agreed value")} into your proposal.`);
    speakScore();
  }

  /**
   * Shows the server's refusal of a proposal beside the box that it is about, if that still holds the value.
   * @param {Terms} refused
   * @param {string} why begins with the issue's name
   * @returns {boolean} whether it is shown
   */
  function showRefusal(refused, why) {
    const index = scenario.issues.findIndex(
      ({ name }) => why.startsWith(`${name} must be `) && sameValue(refused[name], terms[name]),
    );
    const show = fields[index]?.showRefusal;
    show?.(why);
    return Boolean(show);
  }

  byId("issues").append(...fields.map((field) => field.node));
  load(recall("terms", terms));
  onPress(propose, () => {
    const proposed = /** @type {Terms} */ (terms);
    confirmIfBelowNoDeal(game, scoring.score(proposed), {
      move: "Propose anyway",
      action: () => outbox.add({ type: "propose", terms: proposed }),
      stands: () => !obstacle(),
    });
  });
  onPress(byId("use-agreed"), () => {
    loadAgreed();
    // The focus doesn't go to Propose, which a key held down would press.
    byId("builder-heading").focus();
  });
  return { render, load, loadAgreed, showRefusal };
}
