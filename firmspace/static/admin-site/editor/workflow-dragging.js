// In the workflow editor, a step can be dragged to any gap outside its own branches.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("rule_form");
  const flow = () => document.getElementById("flow");
  let dragged;

  const dropGap = ({ target }) => {
    const gap = dragged && target.closest?.(".flow-gap");
    return gap && !dragged.contains(gap) ? gap : null;
  };
  form.addEventListener("dragstart", ({ target, dataTransfer }) => {
    if (!target.matches?.("header[draggable]")) return;
    dragged = target.closest(".flow-step");
    dataTransfer.setData("text/plain", "");
    dragged.classList.add("is-moving");
    flow().classList.add("is-dragging");
  });
  form.addEventListener("dragover", (event) => {
    flow().querySelector(".is-under")?.classList.remove("is-under");
    const gap = dropGap(event);
    gap?.classList.add("is-under");
    if (gap) event.preventDefault();
  });
  form.addEventListener("drop", (event) => {
    const gap = dropGap(event);
    if (!gap) return;
    event.preventDefault();
    const command = `move:${dragged.querySelector("[data-key]").dataset.key}:${gap.dataset.place}`;
    form.dispatchEvent(new CustomEvent("workflow-command", { detail: { command } }));
  });
  form.addEventListener("dragend", () => {
    dragged?.classList.remove("is-moving");
    flow().classList.remove("is-dragging");
    dragged = null;
  });
});
