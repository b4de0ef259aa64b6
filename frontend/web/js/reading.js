// What the model has read in the chat: what is agreed, with the player's corrections applied, and what each side has
// revealed. Nothing here draws.

/** @import {Game} from "./game.js" */
/** @import {Disclosure, Draft, Issue, Offer, Terms, Value} from "./types.js" */

import { formatBriefly } from "./format.js";
import { sameValue } from "./scoring.js";

/**
 * @typedef {object} Row
 * @property {Issue} issue
 * @property {Value | null} agreed the player's correction, or else the model's reading
 * @property {boolean} corrected
 * @property {Value | null} read the model's reading
 * @property {Value | null} promised as `agreed`, but as it stood before any proposal overturned it
 * @property {number[]} settledBy
 * @property {Offer[]} offers
 *
 * @typedef {{issue: Issue, agreed: Value, proposed: Value}} Difference
 */

/**
 * An issue may be called "constructor", which every object inherits.
 * @template T
 * @param {Record<string, T> | undefined} record
 * @param {Issue} issue
 */
function entry(record, issue) {
  return record && Object.hasOwn(record, issue.name) ? record[issue.name] : undefined;
}

/**
 * A row for each issue, or none if this player has no board.
 * @param {Game} game
 * @returns {Row[]}
 */
export function boardRows({ aids, corrections, reading, scenario }) {
  if (!aids.includes("board") || reading?.has_board === false) return [];
  return scenario.issues.map((issue) => {
    const read = entry(reading?.agreed, issue) ?? null;
    const correction = entry(corrections?.standing, issue);
    const earlier = [correction, entry(corrections?.overturned, issue), entry(reading?.overturned, issue), read];
    return {
      issue,
      agreed: correction === undefined ? read : correction,
      corrected: correction !== undefined,
      read,
      promised: earlier.find((value) => value !== undefined) ?? null,
      settledBy: entry(reading?.settled_by, issue) ?? [],
      offers: reading?.put_forward?.filter((offer) => offer.issue === issue.name) ?? [],
    };
  });
}

/**
 * @param {Game} game
 * @returns {Terms} of the agreed issues only
 */
export function agreedTerms(game) {
  return Object.fromEntries(
    boardRows(game).flatMap(({ issue, agreed }) => (agreed === null ? [] : [[issue.name, agreed]])),
  );
}

/**
 * @param {Game} game
 * @param {Draft} terms
 * @param {"agreed" | "promised"} against "promised" for a proposal that is made, since it may have changed the board
 * @returns {Difference[]}
 */
export function differences(game, terms, against) {
  return boardRows(game).flatMap(({ issue, [against]: agreed }) => {
    const proposed = terms[issue.name];
    return agreed === null || proposed === null || sameValue(agreed, proposed) ? [] : [{ issue, agreed, proposed }];
  });
}

/**
 * @param {Game} game
 * @param {string} role
 * @param {Issue} issue
 */
export function revealedBy(game, role, issue) {
  return game.reading?.disclosures?.filter((said) => said.role === role && said.issue === issue.name) ?? [];
}

/**
 * A phrase for each message behind a disclosure: the two ends of a range may come from two.
 * @param {Disclosure} said
 * @param {Issue} issue
 * @returns {{words: string, seq: number}[]}
 */
export function phrases(said, issue) {
  const { seq } = said;
  const shown = (/** @type {Value} */ value) => formatBriefly(issue, value, said.role);
  if (said.kind === "priority") return [{ words: said.level === "high" ? "matters a lot" : "matters little", seq }];
  if (said.kind !== "range") return [{ words: `${said.kind === "wants" ? "asked for" : "ruled out"} ${shown(said.value)}`, seq }];
  return [
    ...(said.low === null ? [] : [{ words: `at least ${shown(said.low)}`, seq: said.low_seq ?? seq }]),
    ...(said.high === null ? [] : [{ words: `at most ${shown(said.high)}`, seq: said.high_seq ?? seq }]),
  ];
}

/**
 * @param {Disclosure[]} disclosures one side's, on one issue
 * @param {Value} value
 */
export function stanceOn(disclosures, value) {
  for (const said of disclosures) {
    if (said.kind === "range") {
      if (Number(value) < (said.low ?? -Infinity) || Number(value) > (said.high ?? Infinity)) return "ruled-out";
    } else if (said.kind !== "priority" && sameValue(said.value, value)) {
      return said.kind === "wants" ? "asked-for" : "ruled-out";
    }
  }
  return "";
}
