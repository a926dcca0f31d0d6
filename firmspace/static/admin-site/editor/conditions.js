// A rule's conditions: fits each row's inputs to its field.
"use strict";

document.addEventListener("rule-fields", ({ target: holder }) => {
  const list = holder.querySelector("#rule-conditions");
  if (!list) return;

  function fitRow(row) {
    const field = partOfRow(row, "field");
    const op = partOfRow(row, "op");
    const { kind = "" } = field.selectedOptions[0].dataset;
    const trigger = holder.dataset.likeTrigger; // set by fields.js
    for (const option of field.options) {
      const isFilled = option.dataset.triggers?.split(" ").includes(trigger);
      option.hidden = isFilled === false && !option.selected;
    }
    for (const option of op.options) {
      option.hidden = option.disabled = !option.dataset.kinds.split(",").includes(kind);
      option.text = (kind === "date" && option.dataset.ofDates) || option.dataset.phrase;
    }
    if (op.selectedOptions[0].disabled) op.value = "eq";
    partOfRow(row, "path").hidden = field.value !== "other";
    row.classList.toggle("alternative", partOfRow(row, "join").value === "or");
    for (const name of ["value", "upto"]) fitValue(partOfRow(row, name), op.value, field.selectedOptions[0].dataset);
    partOfRow(row, "upto").hidden = row.querySelector("[data-upto]").hidden = op.value !== "between";
  }

  function fitValue(old, op, { kind = "", choices, names = choices, places = "", currency = "" }) {
    let offered = [];
    if (kind === "boolean") offered = [[list.dataset.yes, "true"], [list.dataset.no, "false"]];
    if (choices && ["eq", "ne"].includes(op)) offered = names.split("\n").map((name, n) => [name, choices.split("\n")[n]]);
    const isList = ["in", "not_in"].includes(op);
    const shape = JSON.stringify([kind, isList, offered]);
    let input = old;
    if (old.dataset.shape !== shape) {
      const isStored = !old.dataset.shape && old.value; // it must survive, offered or not
      const isOffered = offered.some(([, value]) => value === old.value);
      input = document.createElement(offered.length ? "select" : "input");
      if (offered.length) {
        if (isStored && !isOffered) offered.push([old.value, old.value]);
        input.append(...offered.map(([label, value]) => new Option(label, value)));
      } else {
        const isNumber = ["number", "money"].includes(kind);
        input.type = "text";
        if (isNumber && !isList) Object.assign(input.dataset, { number: places, currency });
        if (kind === "date") input.placeholder = list.dataset.dateHint;
        if (isList) input.placeholder = list.dataset[isNumber ? "numbersHint" : "listHint"];
      }
      if (isStored || isOffered || (!offered.length && old.tagName === "INPUT")) input.value = old.value;
      input.name = old.name;
      input.setAttribute("aria-label", old.getAttribute("aria-label"));
      input.dataset.shape = shape;
      old.replaceWith(input);
    }
    input.hidden = ["empty", "not_empty"].includes(op);
  }

  // The next row now begins this group, and must not join the one above.
  function handOverJoin(row, next) {
    if (next && partOfRow(row, "join").value === "and") partOfRow(next, "join").value = "and";
  }

  holder.addEventListener("change", editableRows(list, ".rule-condition", fitRow, handOverJoin));
});
