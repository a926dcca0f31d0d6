// The workflow editor: sends each command with the draft, and shows the flow that comes back.
// Without scripts, the same buttons load the whole page.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const TYPING_PAUSE = 300; // milliseconds
  const SHORTCUTS = { "Alt+ArrowUp": "up", "Alt+ArrowDown": "down", Delete: "delete" };
  const REARRANGING = /^(add|copy|move|up|down|delete|undelete)\b/;
  const form = document.getElementById("rule_form");
  const flow = () => document.getElementById("flow");
  let queue = Promise.resolve();
  let timer;

  async function post(command, body = new FormData(form)) {
    // With the token as a header, the server does not take this for the form being sent.
    const headers = { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value, "X-Flow-Only": "1" };
    body.delete("csrfmiddlewaretoken");
    body.set("command", command);
    const response = await fetch(location.href, { method: "POST", body, headers, redirect: "error" });
    if (!response.ok) throw new Error(response.statusText);
    return response;
  }

  // One after the other, since each needs the draft that the one before has made.
  function run(command, { from, body } = {}) {
    // A click on a flow that is about to be replaced may mean a gap that has moved.
    if (from && flow().ariaBusy && !command.startsWith("open:")) return;
    flow().ariaBusy = "true";
    queue = queue.then(async () => {
      flow().ariaBusy = "true";
      const focused = document.activeElement;
      const fields = flow().querySelector(".flow-fields");
      const sent = post(command, body);
      if (fields) fields.inert = true; // what was typed now would be lost
      try {
        show(await (await sent).text(), from?.closest(".flow-card, .flow-gap"));
        for (const notice of form.querySelectorAll(".workflow-bar .errornote")) notice.hidden = true;
        if (REARRANGING.test(command)) flow().dispatchEvent(new Event("change", { bubbles: true }));
      } catch {
        document.getElementById("unreachable").hidden = false;
        flow().ariaBusy = null;
        if (fields) fields.inert = false;
        focused.focus();
      }
    });
  }

  function show(html, anchor) {
    const top = anchor?.isConnected && anchor.getBoundingClientRect().top;
    clearTimeout(timer);
    flow().outerHTML = html;
    setUp();
    // What was clicked stays where it was, although a card above it may have closed.
    const again = top && document.getElementById(anchor.id);
    if (again) scrollBy(0, again.getBoundingClientRect().top - top);
    focus();
    document.getElementById("said").textContent = flow().dataset.said;
    flow().dispatchEvent(new Event("drawn", { bubbles: true }));
  }

  function setUp() {
    const fields = flow().querySelector(".flow-fields");
    fields?.dispatchEvent(new Event("rule-fields", { bubbles: true }));
    if (fields?.closest("[data-kind=if]") && !fields.querySelector(".rule-condition")) {
      fields.querySelector("[data-add]").click(); // a branch is nothing without one
    }
  }

  function focus() {
    const part = flow().dataset.focus && document.getElementById(flow().dataset.focus);
    if (!part) return;
    const wanted = ["[aria-invalid=true]", ".flow-fields :is(select, input, textarea, button)", "[tabindex], button"];
    const found = wanted.flatMap((selector) => [...part.querySelectorAll(selector)]);
    found.find((one) => one.checkVisibility())?.focus({ preventScroll: true });
    part.scrollIntoView({ block: "nearest" });
  }

  async function retitle() {
    const title = flow().querySelector(".is-open .flow-words strong");
    const asked = timer;
    const answer = await post("caption").then((response) => response.json(), () => null);
    if (answer && title && asked === timer) title.textContent = answer.title;
  }

  function openLinkedCard() {
    if (!location.hash.startsWith("#step-")) return;
    run(`open:${location.hash.slice(1)}`);
    history.replaceState(null, "", location.pathname + location.search); // or every save would open it
  }

  form.addEventListener("submit", (event) => {
    const { submitter } = event;
    const isSaving = submitter.value.startsWith("save");
    if (isSaving && !flow().ariaBusy) return;
    event.preventDefault();
    if (isSaving) queue.then(() => form.requestSubmit(submitter));
    else run(submitter.value, { from: submitter });
  });
  form.addEventListener("workflow-command", ({ detail: { command, body } }) => run(command, { body }));
  addEventListener("hashchange", openLinkedCard);

  for (const type of ["input", "change"]) {
    form.addEventListener(type, ({ target }) => {
      if (!target.closest(".flow-fields")) return;
      clearTimeout(timer);
      timer = setTimeout(retitle, TYPING_PAUSE);
    });
  }

  form.addEventListener("keydown", (event) => {
    const { target, key, altKey } = event;
    const step = target.matches(".flow-head") && target.closest("[data-key]")?.dataset.key;
    const command = SHORTCUTS[(altKey ? "Alt+" : "") + key];
    if (step && command) {
      event.preventDefault();
      run(`${command}:${step}`);
    } else if (key === "Escape" && flow().contains(target) && !flow().querySelector("details[open]")) {
      flow().querySelector("[data-escape]")?.click();
    }
  });

  // The flow shows the path of a dry run too, until something is changed.
  let visited = [];
  function markPath() {
    for (const card of flow().querySelectorAll("[data-key]")) {
      card.classList.toggle("is-visited", visited.includes(card.dataset.key));
    }
  }
  form.addEventListener("tried", ({ target, detail: trial }) => {
    const stations = trial === "dry_run" ? target.querySelectorAll("[data-step]") : [];
    visited = [...stations].map(({ dataset }) => dataset.step);
    markPath();
  });
  form.addEventListener("change", () => {
    visited = [];
    markPath();
  });
  form.addEventListener("drawn", markPath);

  setUp();
  focus();
  setTimeout(openLinkedCard); // after a kept draft has been asked for
});
