// What is typed into a <form data-draft="name"> outlasts whatever else reloads or leaves its page,
// until the form itself has been saved. It is kept in this tab alone.

// After a login, or on the way back from an error page, a form that was sent has not arrived.
const cameFromThisPage =
  performance.getEntriesByType("navigation")[0]?.type === "navigate" &&
  new URL(document.referrer || "about:blank").pathname === location.pathname;

for (const form of document.querySelectorAll("form[data-draft]")) {
  const key = `draft ${form.dataset.draft} ${location.pathname}`;
  const fields = [...form.querySelectorAll("input:not([type=hidden]), select, textarea")];
  const stored = () => JSON.parse(sessionStorage.getItem(key));

  const keep = ({ sent }) => {
    const values = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
    sessionStorage.setItem(key, JSON.stringify({ values, sent }));
  };
  const restore = () => {
    const draft = stored();
    if (!draft) return;
    for (const field of fields) field.value = draft.values[field.name] ?? field.value;
    keep({ sent: false });
  };

  const wasRefused = form.querySelector(".errorlist, .error");
  if (stored()?.sent && cameFromThisPage && !wasRefused) sessionStorage.removeItem(key);
  restore();
  addEventListener("pageshow", ({ persisted }) => persisted && restore());
  form.addEventListener("input", () => keep({ sent: false }));
  form.addEventListener("submit", () => keep({ sent: true }));
}
