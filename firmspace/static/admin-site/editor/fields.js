// A rule's fields: shows what the sentence calls for, and inserts placeholders.
// A page sends "rule-fields" from the element that holds them: the rule form, or a workflow's card.
"use strict";

document.addEventListener("rule-fields", ({ target: holder }) => {
  const TEXTS = "[data-takes-placeholders]";
  const fields = holder.closest("form").elements;
  const likeness = JSON.parse(holder.querySelector("#trigger-likeness")?.textContent ?? "{}");
  const { message, stage, trigger } = fields;
  let lastText = message;

  function dataTrigger() {
    if (!trigger) return holder.dataset.likeTrigger; // a step's is settled by its place
    const [field, triggers] = likeness[trigger.value] ?? [];
    return triggers?.[fields[field].value] ?? trigger.value;
  }

  // A digest's conditions are about the records that it lists, and its texts about the list.
  function textTrigger() {
    const isDigest = trigger?.value === "schedule" && fields["schedule-digest"].checked;
    return isDigest && fields["schedule-over"].value ? "schedule.digest" : dataTrigger();
  }

  function showWhatApplies() {
    holder.dataset.likeTrigger = dataTrigger();
    for (const part of holder.querySelectorAll("[data-when]")) {
      const { when, is, exactly } = part.dataset;
      const byData = when === "trigger" && exactly === undefined;
      const like = part.dataset.insert ? textTrigger() : dataTrigger();
      part.hidden = !is.split(" ").includes(byData ? like : fields[when].value);
      if (part.matches("fieldset")) part.disabled = part.hidden;
    }
    const days = holder.querySelector(".field-frequency_days");
    if (days) days.hidden = fields.frequency.value !== "once_in_days";
    // Disabled, the stage is not submitted, but is still there if the trigger is changed back.
    if (stage) stage.disabled = holder.querySelector("#stage-clause").hidden;
    for (const unit of holder.querySelectorAll("[data-one]")) {
      unit.dataset.many ??= unit.textContent;
      unit.textContent = unit.dataset[unit.previousElementSibling.value === "1" ? "one" : "many"];
    }
  }

  holder.addEventListener("focusin", ({ target }) => {
    if (target.matches(TEXTS)) lastText = target;
  });
  holder.addEventListener("click", ({ target }) => {
    if (!target.dataset.insert) return;
    const texts = [lastText, message, ...[...holder.querySelectorAll(TEXTS)].reverse()];
    const text = texts.find((one) => one.checkVisibility());
    if (!text) return;
    text.setRangeText(target.dataset.insert, text.selectionStart, text.selectionEnd, "end");
    text.focus();
    text.dispatchEvent(new Event("input", { bubbles: true }));
  });
  holder.addEventListener("input", ({ target }) => {
    if (target.name === "schedule-digest" && target.checked && message) message.value ||= "{{ digest.lines }}";
    showWhatApplies();
  });
  holder.addEventListener("change", showWhatApplies);

  if (message) message.selectionStart = message.value.length;
  showWhatApplies();
});
