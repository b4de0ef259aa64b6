// The aids that this seat has, whether the model has kept up with the chat, and why it reads nothing.

/** @import {Game} from "../game.js" */
/** @import {Outbox} from "../outbox.js" */
/** @import {BoardActions} from "./board.js" */

import { announce } from "../attention.js";
import { byId, showText } from "../dom.js";
import { board } from "./board.js";
import { risk, warning } from "./breakdown.js";
import { revealed } from "./revealed.js";

/** A turn is usually read well within this time, and saying so after every turn would flicker. */
const GRACE_MS = 3_000;

/**
 * @param {Game} game
 * @param {Outbox} outbox
 * @param {BoardActions} actions
 */
export function aids(game, outbox, actions) {
  const views = Object.entries({ board: [board], risk: [risk, warning], disclosures: [revealed] })
    .filter(([name]) => game.aids.includes(name))
    .flatMap(([, parts]) => parts)
    .map((view) => view(game, outbox, actions));
  /** @type {number | undefined} */
  let awaitedSeq;
  let timer = 0;

  /** @param {boolean} behind */
  function setBehind(behind) {
    for (const label of document.querySelectorAll(".behind")) label.toggleAttribute("hidden", !behind);
  }

  return {
    render() {
      for (const view of views) view.render();
      const [note, why] = [byId("not-read"), game.reading?.unread];
      const words = why ? `${why} So the aids show nothing for now.` : "";
      if (words && words !== note.textContent && !game.ending) announce(words);
      showText(note, words);
      const unreadSeq = game.firstUnreadTurn?.seq;
      if (unreadSeq === awaitedSeq) return;
      awaitedSeq = unreadSeq;
      clearTimeout(timer);
      if (unreadSeq) timer = setTimeout(() => setBehind(true), GRACE_MS);
      else setBehind(false);
    },
  };
}
