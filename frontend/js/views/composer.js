/** @import {Game} from "../game.js" */
/** @import {Outbox} from "../outbox.js" */

import { announce } from "../announce.js";
import { byId, showText } from "../dom.js";
import { count } from "../format.js";
import { recall, remember } from "../storage.js";

const LONGEST_MESSAGE = 2_000;
const TYPING_EVERY_MS = 1_500;

/**
 * @param {Game} game
 * @param {Outbox} outbox
 * @param {() => void} sendTyping
 */
export function composer(game, outbox, sendTyping) {
  const form = byId("composer");
  const box = /** @type {HTMLTextAreaElement} */ (byId("message"));
  const problem = byId("message-problem");
  let typingSentAt = -Infinity;

  function tooLong() {
    const excess = Array.from(box.value.trim()).length - LONGEST_MESSAGE;
    return excess > 0 ? `This message is ${count(excess, "character")} too long.` : "";
  }

  /** @param {string} [why] what is wrong with the draft, beside its length */
  function draftChanged(why = "") {
    remember("draft", box.value);
    showText(problem, why || tooLong());
    box.setAttribute("aria-invalid", String(!problem.hidden));
  }

  function send() {
    const text = box.value.trim();
    if (!text || game.ending) return;
    if (tooLong()) return announce(tooLong(), { urgent: true });
    outbox.add({ type: "say", text });
    box.value = "";
    typingSentAt = -Infinity;
    draftChanged();
  }

  box.value = recall("draft", "");
  draftChanged();
  box.addEventListener("input", () => {
    draftChanged();
    if (box.value && performance.now() - typingSentAt > TYPING_EVERY_MS) {
      typingSentAt = performance.now();
      sendTyping();
    }
  });
  box.addEventListener("keydown", (key) => {
    // Enter also confirms a word in an input method, which Safari reports only by this key code.
    if (key.key !== "Enter" || key.shiftKey || key.isComposing || key.keyCode === 229) return;
    key.preventDefault();
    send();
  });
  form.addEventListener("submit", (submit) => {
    submit.preventDefault();
    send();
    box.focus();
  });

  return {
    render() {
      if (!game.ending) return;
      // Words that were never sent stay where they can be copied.
      form.hidden = !box.value.trim();
      box.readOnly = true;
      byId("send").hidden = true;
      if (problem.hidden) showText(problem, "The game ended before this was sent.");
    },

    /**
     * @param {string} text a refused message
     * @param {string} why
     */
    giveBack(text, why) {
      box.value = box.value ? `${box.value}\n${text}` : text;
      draftChanged(`Not sent. ${why}`);
      announce(`Your message was not sent. ${why}`, { urgent: true });
    },
  };
}
