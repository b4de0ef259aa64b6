/** @import {Game} from "../game.js" */

import { byId, setText } from "../dom.js";
import { formatPoints } from "../format.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("confirmation"));

/**
 * Asks before a move that ends the game with no deal.
 * @param {Game} game
 * @param {string} move its name on the button
 * @param {() => void} action
 */
export function confirmNoDeal(game, move, action) {
  const pay = game.scoring.pay(game.noDealScore);
  const points = formatPoints(game.noDealScore);
  const result = `You will score ${points} points, which ${game.bot ? "would pay" : "pays"} ${pay}.`;
  setText(byId("confirmation-text"), `The game will end for both players, with no deal. ${result}`);
  setText(byId("confirmation-heading"), `${move}?`);
  const confirm = byId("confirm");
  setText(confirm, move);
  confirm.onclick = (click) => {
    // The second click of a double click on the button that opened the dialog confirms nothing.
    if (click.detail > 1) return;
    dialog.close();
    action();
  };
  dialog.showModal();
}

export function closeConfirmation() {
  dialog.close();
}
