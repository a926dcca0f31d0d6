// Shows what the server understands of a number while it is typed, and on leaving the field
// writes it in a way that has one reading. Plain digits need neither.
{
  const address = document.currentScript.dataset.address;
  const bubble = Object.assign(document.createElement("output"), { id: "understood", hidden: true });
  document.body.append(bubble);

  async function ask({ value: text, dataset: { number: places, currency = "" } }) {
    if (/^-?\d*$/.test(text)) return {};
    try {
      return await (await fetch(`${address}?${new URLSearchParams({ text, places, currency })}`)).json();
    } catch {
      return {}; // saving reads the number all the same
    }
  }

  async function explain({ type, target: input }) {
    if (!input.matches?.("[data-number]")) return;
    const text = input.value;
    const { says, written } = await ask(input);
    if (input.value !== text) return;
    input.ariaInvalid = Boolean(says && !written);
    if (type === "change" && written) input.value = written;
    if (input !== document.activeElement) return;
    const { left, bottom } = input.getBoundingClientRect();
    Object.assign(bubble, { textContent: says ?? "", hidden: !says });
    Object.assign(bubble.style, { left: "0", top: `${bottom + scrollY + 4}px` });
    const room = document.documentElement.clientWidth - bubble.offsetWidth - 8;
    bubble.style.left = `${Math.min(left, room) + scrollX}px`;
  }

  document.addEventListener("input", explain);
  document.addEventListener("change", explain);
  document.addEventListener("focusout", () => (bubble.hidden = true));
}
