// A rule's conditions: adds and removes rows, and fits each row's inputs to its field.
"use strict";

document.addEventListener("rule-fields", ({ target: holder }) => {
  const list = holder.querySelector("#rule-conditions");
  if (!list) return;
  const add = list.querySelector("[data-add]");
  const rows = () => [...list.querySelectorAll(".rule-condition")];
  const part = (row, name) => row.querySelector(`[name$="-${name}"]`);
  let nextNumber = rows().length;
  const blank = rows().at(-1);
  blank.remove();

  function fitRow(row) {
    const field = part(row, "field");
    const op = part(row, "op");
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
    part(row, "path").hidden = field.value !== "other";
    row.classList.toggle("alternative", part(row, "join").value === "or");
    for (const name of ["value", "upto"]) fitValue(part(row, name), op.value, field.selectedOptions[0].dataset);
    part(row, "upto").hidden = row.querySelector("[data-upto]").hidden = op.value !== "between";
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

  function fitAll() {
    rows().forEach(fitRow);
    for (const button of list.querySelectorAll("button")) button.hidden = false;
    add.disabled = rows().length >= Number(list.dataset.limit);
  }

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
    const row = target.closest(".rule-condition");
    // The next row now begins this group, and must not join the one above.
    const next = row.nextElementSibling;
    if (next !== add && part(row, "join").value === "and") part(next, "join").value = "and";
    row.remove();
    add.dispatchEvent(new Event("change", { bubbles: true }));
    add.focus();
  });
  holder.addEventListener("change", fitAll);
  fitAll();
});
