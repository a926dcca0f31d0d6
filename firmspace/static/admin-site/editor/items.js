// The lines that a rule lists for a document. They count only if they are not taken from elsewhere.
"use strict";

document.addEventListener("rule-fields", ({ target: holder }) => {
  for (const list of holder.querySelectorAll(".rule-items")) {
    editableRows(list, ".rule-item", () => {});
    const describe = (input, text) => (input.closest(".rule-item").querySelector("output").value = text);
    list.addEventListener("input", ({ target }) => target.list && describe(target, ""));
    list.addEventListener("product-chosen", ({ target, detail }) => describe(target, detail.label));

    const source = holder.querySelector('[name$="-lines_from"]');
    const fit = () => (list.closest(".rule-field").hidden = source.value !== "");
    source.addEventListener("change", fit);
    fit();
  }
});
