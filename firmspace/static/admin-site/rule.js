// The rule form: sets its fields going, and fetches the preview.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const TYPING_PAUSE = 250; // milliseconds
  const form = document.getElementById("rule_form");
  const preview = document.getElementById("rule-preview");
  let timer, request;

  async function loadPreview() {
    request?.abort(); // a slow answer must not replace a newer one
    request = new AbortController();
    const { signal } = request;
    try {
      // With the token as a header, the server does not take this for the form being sent.
      const body = new FormData(form);
      const headers = { "X-CSRFToken": body.get("csrfmiddlewaretoken") };
      body.delete("csrfmiddlewaretoken");
      const options = { method: "POST", body, headers, redirect: "error", signal };
      const response = await fetch(preview.dataset.url, options);
      if (!response.ok) throw new Error(response.statusText);
      preview.innerHTML = await response.text();
    } catch {
      if (!signal.aborted) preview.textContent = preview.dataset.unavailable;
    }
  }

  function refresh() {
    clearTimeout(timer);
    timer = setTimeout(loadPreview, TYPING_PAUSE);
  }

  form.addEventListener("input", refresh);
  django.jQuery(form).on("change", refresh); // the deal chooser reports only through jQuery

  form.dispatchEvent(new Event("rule-fields", { bubbles: true }));
  loadPreview();
});
