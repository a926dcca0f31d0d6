// The values that a rule writes: adds and removes rows, and hints at what each field takes.
"use strict";

document.addEventListener("rule-fields", ({ target: holder }) => {
  for (const list of holder.querySelectorAll(".rule-values")) {
    const add = list.querySelector("[data-add]");
    const rows = () => [...list.querySelectorAll(".rule-value")];
    const part = (row, name) => row.querySelector(`[name$="-${name}"]`);
    let nextNumber = rows().length;
    const blank = rows().at(-1);
    blank.remove();

    const fitAll = () => {
      for (const row of rows()) {
        part(row, "value").placeholder = part(row, "field").selectedOptions[0].dataset.hint ?? "";
        part(row, "value").hidden = part(row, "clears").checked;
      }
      for (const button of list.querySelectorAll("button")) button.hidden = false;
      add.disabled = rows().length >= Number(list.dataset.limit);
    };

    add.addEventListener("click", () => {
      const row = blank.cloneNode(true);
      for (const input of row.querySelectorAll("[name]")) {
        input.name = input.name.replace(/-\d+-/, `-${nextNumber}-`);
      }
      nextNumber += 1;
      add.before(row);
      fitAll();
      part(row, "field").focus();
    });
    list.addEventListener("click", ({ target }) => {
      if (!target.matches("[data-remove]")) return;
      target.closest(".rule-value").remove();
      add.dispatchEvent(new Event("change", { bubbles: true }));
      add.focus();
    });
    list.addEventListener("change", fitAll);
    fitAll();
  }
});
