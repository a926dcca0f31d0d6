// The rule form: sets its fields and its preview going.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("rule_form").dispatchEvent(new Event("rule-fields", { bubbles: true }));
});
