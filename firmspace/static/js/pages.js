// Behaviour that every page has. Each page also works without it.

// A page that could not refresh must not pass for a current one.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("connection-lost").hidden = true;
});
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => {
    document.getElementById("connection-lost").hidden = false;
  });
}

// When the session has ended, the login form belongs in the window, not in a part of the page.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname !== "/login/") return;
  detail.shouldSwap = false;
  location.reload();
});

// A form, or one of its buttons, with data-confirm="Question?" asks before it is sent.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// In a form whose answer takes a while, an element with data-while-waiting="Text" says so.
document.addEventListener("submit", ({ target }) => {
  const notice = target.querySelector("[data-while-waiting]");
  if (notice) notice.textContent = notice.dataset.whileWaiting;
});

// A checkbox with data-ticks-all sets the others of its form.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-ticks-all]")) return;
  for (const field of target.form.elements) {
    if (field.type === "checkbox") field.checked = target.checked;
  }
});

// An open menu closes on Escape, and on a click elsewhere.
const openMenus = () => document.querySelectorAll("details[open]:has(> .menu)");
document.addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});
