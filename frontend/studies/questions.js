// In the study's editor, shows only those fields of a question that its kind and its part use.

/** @param {Element} question */
function showFieldsInUse(question) {
  /** @param {string} name */
  const input = (name) => /** @type {HTMLInputElement | null} */ (question.querySelector(`[name$="-${name}"]`));
  const [kind, part] = [input("kind")?.value, input("part")?.value ?? ""];
  if (!kind) return;
  const hasScale = kind === "scale" || kind === "grid";
  const hasOneAnswer = kind !== "grid" && kind !== "priorities";
  const isPaired = part !== "quiz" && part !== "before";
  const inUse = {
    choices: kind === "choice" || kind === "grid",
    shuffle: kind === "choice" || !hasOneAnswer,
    points: hasScale,
    low_label: hasScale,
    high_label: hasScale,
    lowest: kind === "number",
    highest: kind === "number",
    // These stay in sight while they are filled in, since the server refuses them where they don't belong.
    pay: kind === "priorities" || input("pay")?.value,
    attention_check: (hasOneAnswer && part !== "quiz") || input("attention_check")?.checked,
    role: isPaired || input("role")?.value,
    level: isPaired || input("level")?.value,
    right_answer: hasOneAnswer && (part === "quiz" || part === "prepare" || input("attention_check")?.checked),
    required: part !== "quiz",
  };
  for (const [name, used] of Object.entries(inUse)) {
    const row = question.querySelector(`.form-row.field-${name}`);
    row?.classList.toggle("hidden", !used && !row.classList.contains("errors"));
  }
}

for (const type of ["DOMContentLoaded", "change", "formset:added"]) {
  document.addEventListener(type, () => {
    document.querySelectorAll("#questions-group .inline-related").forEach(showFieldsInUse);
  });
}
