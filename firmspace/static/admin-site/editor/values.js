// The values that a rule writes: hints at what each row's field takes.
"use strict";

document.addEventListener("rule-fields", ({ target: holder }) => {
  function fitRow(row) {
    const value = partOfRow(row, "value");
    value.placeholder = partOfRow(row, "field").selectedOptions[0].dataset.hint ?? "";
    value.hidden = partOfRow(row, "clears").checked;
  }

  for (const list of holder.querySelectorAll(".rule-values")) {
    list.addEventListener("change", editableRows(list, ".rule-value", fitRow));
  }
});
