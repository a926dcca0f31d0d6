// The dry run and backtest of a rule or workflow: sends the form as typed, and shows the answer below.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("rule_form");
  const { url, working, unavailable, outdated } = document.getElementById("rule-trial").dataset;
  const status = document.getElementById("trial-status");
  const result = document.getElementById("trial-result");
  let request;

  async function run(trial) {
    request?.abort();
    const { signal } = (request = new AbortController());
    const body = new FormData(form);
    body.set("trial", trial);
    status.textContent = working;
    try {
      const response = await fetch(url, { method: "POST", body, redirect: "error", signal });
      if (!response.ok) throw new Error(response.statusText);
      result.innerHTML = await response.text();
      status.textContent = "";
      result.dispatchEvent(new CustomEvent("tried", { bubbles: true, detail: trial }));
    } catch {
      if (!signal.aborted) status.textContent = unavailable;
    }
  }

  form.addEventListener("click", ({ target }) => {
    if (target.dataset.trial) run(target.dataset.trial);
  });
  django.jQuery(form).on("input change", async ({ target, type }) => {
    if (!result.contains(target)) {
      if (result.hasChildNodes()) status.textContent = outdated;
    } else if (type === "change") {
      // The result has choices of its own: the record, and the events that are to come.
      await run("dry_run");
      const again = [...result.querySelectorAll("[name]")].filter(({ name }) => name === target.name);
      (again.find(({ value }) => value === target.value) ?? again[0])?.focus();
    }
  });
});
