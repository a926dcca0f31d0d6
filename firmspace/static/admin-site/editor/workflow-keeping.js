// An unsaved workflow outlasts reloading and leaving its page. It is kept in this tab alone, so
// the browser also asks before the page is left.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const SENT = "workflow sent"; // the key of the draft whose saving is under way
  const form = document.getElementById("rule_form");
  const key = `workflow ${form.dataset.keepFor} ${location.pathname}${location.search}`;
  const flow = () => document.getElementById("flow");
  let isLeavingOnPurpose = false;

  function keep() {
    if ("unsaved" in flow().dataset) sessionStorage.setItem(key, new URLSearchParams(new FormData(form)));
    else sessionStorage.removeItem(key);
  }

  function resume(kept) {
    const body = new URLSearchParams(kept);
    for (const name of ["name", "mode"]) form.elements[name].value = body.get(name);
    document.getElementById("kept").hidden = false;
    form.dispatchEvent(new CustomEvent("workflow-command", { detail: { command: "stay", body } }));
  }

  for (const type of ["input", "change", "drawn"]) {
    form.addEventListener(type, ({ target }) => {
      if (target.matches(".flow-fields *, #id_name, #id_mode")) flow().dataset.unsaved = "";
      if (!target.closest("#rule-trial")) keep();
    });
  }
  form.addEventListener("submit", ({ defaultPrevented }) => {
    if (defaultPrevented) return;
    isLeavingOnPurpose = true;
    sessionStorage.setItem(SENT, key);
  });
  form.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-discard]")) return;
    isLeavingOnPurpose = true;
    sessionStorage.removeItem(key);
    location.assign(location.pathname + location.search);
  });
  addEventListener("pageshow", () => (isLeavingOnPurpose = false));
  addEventListener("beforeunload", (event) => {
    if (sessionStorage.getItem(key) && !isLeavingOnPurpose) event.preventDefault();
  });

  if (location.hash === "#saved") {
    sessionStorage.removeItem(sessionStorage.getItem(SENT));
    history.replaceState(null, "", location.pathname);
  }
  if ("wasSent" in form.dataset) keep();
  else if (sessionStorage.getItem(key)) resume(sessionStorage.getItem(key));
});
