// The preview of a rule, or of a workflow's open step, and its action's test button.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const TYPING_PAUSE = 250; // milliseconds
  const form = document.getElementById("rule_form");
  const preview = () => document.getElementById("rule-preview");
  let timer, request;

  async function ask(fields, signal) {
    // With the token as a header, the server does not take this for the form being sent.
    const body = new FormData(form);
    const headers = { "X-CSRFToken": body.get("csrfmiddlewaretoken") };
    body.delete("csrfmiddlewaretoken");
    for (const [name, value] of Object.entries({ command: "preview", ...fields })) body.set(name, value);
    const options = { method: "POST", body, headers, redirect: "error", signal };
    const response = await fetch(preview().dataset.url || location.href, options);
    if (!response.ok) throw new Error(response.statusText);
    return response.text();
  }

  async function load() {
    request?.abort(); // a slow answer must not replace a newer one
    const { signal } = (request = new AbortController());
    const shown = preview();
    if (!shown || shown.closest("[hidden]")) return;
    try {
      shown.innerHTML = await ask({}, signal);
    } catch {
      if (!signal.aborted) shown.textContent = shown.dataset.unavailable;
    }
  }

  function refresh() {
    clearTimeout(timer);
    timer = setTimeout(load, TYPING_PAUSE);
  }

  async function test(button) {
    if (button.ariaDisabled) return; // a test is real, so a double click must not make two
    const result = button.parentElement.querySelector("[role=status]");
    button.ariaDisabled = "true";
    result.textContent = result.dataset.working;
    try {
      result.innerHTML = await ask({ test: "1" });
    } catch {
      result.textContent = result.dataset.unavailable;
    }
    button.ariaDisabled = null;
  }

  form.addEventListener("input", refresh);
  django.jQuery(form).on("change", refresh); // the deal chooser reports only through jQuery
  form.addEventListener("rule-fields", () => setTimeout(load)); // once fields.js has shown what applies
  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-test]")) test(target);
  });
});
