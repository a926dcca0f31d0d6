// The workflow editor: sends each command with the draft, and shows the flow that comes back.
// Without scripts, the same buttons load the whole page.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const TYPING_PAUSE = 300; // milliseconds
  const SHORTCUTS = { "Alt+ArrowUp": "up", "Alt+ArrowDown": "down", Delete: "delete" };
  const form = document.getElementById("rule_form");
  const flow = () => document.getElementById("flow");
  let queue = Promise.resolve();
  let timer, dragged;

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
    const isRepeat = from && flow().ariaBusy;
    if (isRepeat) return; // a click on a flow that is about to be replaced
    flow().ariaBusy = "true";
    queue = queue.then(async () => {
      flow().ariaBusy = "true";
      const focused = document.activeElement;
      const fields = flow().querySelector(".flow-fields");
      const sent = post(command, body);
      if (fields) fields.inert = true; // what was typed now would be lost
      try {
        show(await (await sent).text(), from?.closest(".flow-card, .flow-gap"));
        document.getElementById("unreachable").hidden = true;
      } catch {
        document.getElementById("unreachable").hidden = false;
        flow().ariaBusy = null;
        if (fields) fields.inert = false;
        focused.focus();
      }
    });
  }

  function show(html, anchor) {
    const top = anchor?.getBoundingClientRect().top;
    clearTimeout(timer);
    flow().outerHTML = html;
    setUp();
    // What was clicked stays where it was, although a card above it may have closed.
    const again = anchor && document.getElementById(anchor.id);
    if (again) scrollBy(0, again.getBoundingClientRect().top - top);
    focus();
    document.getElementById("said").textContent = flow().dataset.said;
    flow().dispatchEvent(new Event("change", { bubbles: true }));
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
    if (location.hash.startsWith("#step-")) run(`open:${location.hash.slice(1)}`);
  }

  form.addEventListener("submit", (event) => {
    const { submitter } = event;
    const isSaving = submitter.value.startsWith("save");
    if (isSaving && !flow().ariaBusy) return;
    event.preventDefault();
    if (isSaving) queue.then(() => form.requestSubmit(submitter));
    else run(submitter.value, { from: submitter });
  });
  form.addEventListener("resume", ({ detail }) => run("stay", { body: detail }));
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

  const dropGap = ({ target }) => {
    const gap = dragged && target.closest?.(".flow-gap");
    return gap && !dragged.contains(gap) ? gap : null;
  };
  form.addEventListener("dragstart", ({ target, dataTransfer }) => {
    if (!target.matches?.("header[draggable]")) return;
    dragged = target.closest(".flow-step");
    dataTransfer.setData("text/plain", "");
    dragged.classList.add("is-moving");
    flow().classList.add("is-dragging");
  });
  form.addEventListener("dragover", (event) => {
    flow().querySelector(".is-under")?.classList.remove("is-under");
    const gap = dropGap(event);
    gap?.classList.add("is-under");
    if (gap) event.preventDefault();
  });
  form.addEventListener("drop", (event) => {
    const gap = dropGap(event);
    if (!gap) return;
    event.preventDefault();
    run(`move:${dragged.querySelector("[data-key]").dataset.key}:${gap.dataset.place}`);
  });
  form.addEventListener("dragend", () => {
    dragged?.classList.remove("is-moving");
    flow().classList.remove("is-dragging");
    dragged = null;
  });

  // The flow shows the path of a dry run too.
  form.addEventListener("tried", ({ target, detail: trial }) => {
    for (const card of flow().querySelectorAll("[data-key]")) {
      const isVisited = target.querySelector(`[data-step="${card.dataset.key}"]`);
      card.classList.toggle("is-visited", trial === "dry_run" && Boolean(isVisited));
    }
  });

  setUp();
  focus();
  setTimeout(openLinkedCard); // after a kept draft has been asked for
});
