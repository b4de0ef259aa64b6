// The button that puts the server's suggested trade into the builder, and the reason for it.

/** @import {Game} from "../game.js" */
/** @import {Draft} from "../types.js" */

import { announce } from "../attention.js";
import { byId, onPress, setText } from "../dom.js";

/**
 * @param {Game} game
 * @param {{current: () => Draft, load: (terms: Draft) => void}} draft
 */
export function suggestion(game, draft) {
  const [button, note, undo] = [byId("suggest"), byId("suggestion"), byId("suggestion-undo")];
  /**
   * The note stays until the terms change, or, if there was nothing to suggest, until there is.
   * @type {{terms: Draft, before: Draft | null} | null}
   */
  let shown = null;

  function whyNot() {
    if (game.reading?.has_board === false) return `Suggestions are unavailable. ${game.reading.unread ?? ""}`.trim();
    return "There is no trade to suggest yet. Ask your partner what they want, and what matters most to them.";
  }

  function render() {
    if (shown && (shown.terms !== draft.current() || (!shown.before && game.reading?.suggestion))) shown = null;
    button.hidden = !game.aids.includes("suggestions");
    note.hidden = !shown;
    undo.hidden = !shown?.before;
  }

  onPress(button, () => {
    const suggested = game.reading?.suggestion;
    const before = shown?.before ?? draft.current();
    if (suggested) draft.load(suggested.terms);
    shown = { terms: draft.current(), before: suggested ? before : null };
    const behind = game.firstUnreadTurn ? " The latest turns are not read yet." : "";
    const words = (suggested ? `Suggested, not sent. ${suggested.why}` : whyNot()) + behind;
    setText(byId("suggestion-why"), words);
    announce(words);
    render();
  });
  onPress(undo, () => {
    if (shown?.before) draft.load(shown.before);
    button.focus();
  });
  return { render };
}
