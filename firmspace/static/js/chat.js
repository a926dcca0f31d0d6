// The page polls for the answer. When it comes it is brought into view, and a question that has
// failed goes back into the box, unless the next one is being typed there.
const isThinking = () => Boolean(document.getElementById("thinking"));
let wasThinking = isThinking();

document.addEventListener("htmx:afterSettle", () => {
  if (!wasThinking || isThinking()) return;
  wasThinking = false;
  document.getElementById("newest")?.scrollIntoView();
  const box = document.getElementById("id_question");
  if (box && !box.value) box.value = document.getElementById("turns").dataset.unanswered;
});
