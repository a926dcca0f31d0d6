// The rule form: shows what the sentence calls for, inserts placeholders, and fetches the preview.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const TYPING_PAUSE = 250; // milliseconds
  const TEXTS = "[data-takes-placeholders]";
  const form = document.getElementById("rule_form");
  const preview = document.getElementById("rule-preview");
  const likeness = JSON.parse(document.getElementById("trigger-likeness").textContent);
  const { message, stage, trigger } = form.elements;
  let lastText = message;
  let timer, request;

  function dataTrigger() {
    const [field, triggers] = likeness[trigger.value] ?? [];
    return triggers?.[form.elements[field].value] ?? trigger.value;
  }

  // A digest's conditions are about the records that it lists, and its texts about the list.
  function textTrigger() {
    const digest = form.elements["schedule-digest"].checked && form.elements["schedule-over"].value;
    return trigger.value === "schedule" && digest ? "schedule.digest" : dataTrigger();
  }

  function showWhatApplies() {
    form.dataset.likeTrigger = dataTrigger();
    for (const part of form.querySelectorAll("[data-when]")) {
      const { when, is, exactly } = part.dataset;
      const byData = when === "trigger" && exactly === undefined;
      const like = part.dataset.insert ? textTrigger() : dataTrigger();
      part.hidden = !is.split(" ").includes(byData ? like : form.elements[when].value);
      if (part.matches("fieldset")) part.disabled = part.hidden;
    }
    const days = form.querySelector(".field-frequency_days");
    days.hidden = form.elements.frequency.value !== "once_in_days";
    // Disabled, the stage is not submitted, but is still there if the trigger is changed back.
    stage.disabled = document.getElementById("stage-clause").hidden;
    for (const unit of form.querySelectorAll("[data-one]")) {
      unit.dataset.many ??= unit.textContent;
      unit.textContent = unit.dataset[unit.previousElementSibling.value === "1" ? "one" : "many"];
    }
  }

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
    showWhatApplies();
    clearTimeout(timer);
    timer = setTimeout(loadPreview, TYPING_PAUSE);
  }

  form.addEventListener("focusin", ({ target }) => {
    if (target.matches(TEXTS)) lastText = target;
  });
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.insert) return;
    const texts = [lastText, message, ...[...form.querySelectorAll(TEXTS)].reverse()];
    const text = texts.find((one) => one.checkVisibility());
    if (!text) return;
    text.setRangeText(target.dataset.insert, text.selectionStart, text.selectionEnd, "end");
    text.focus();
    refresh();
  });
  form.elements["schedule-digest"].addEventListener("input", ({ target }) => {
    if (target.checked) message.value ||= "{{ digest.lines }}";
  });
  form.addEventListener("input", refresh);
  django.jQuery(form).on("change", refresh); // the deal chooser reports only through jQuery

  message.selectionStart = message.value.length;
  showWhatApplies();
  loadPreview();
});
