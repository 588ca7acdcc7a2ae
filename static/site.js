"use strict";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // Over plain HTTP there is no clipboard, and the selected text is left to be copied by hand.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(field.value);
  button.textContent = "Copied";
});

document.addEventListener("htmx:afterRequest", (event) => {
  document.getElementById("offline").hidden = Boolean(event.detail.successful);
});

// A session that has ended answers with the sign-in page, which must not be swapped into this one.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname === location.pathname) return;
  event.detail.shouldSwap = false;
  location.reload();
});

// A second click while a form is on its way would make a second run, study or import.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.target) return;
  if (form.ariaBusy === "true") event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// Ticking a whole set and ticking some of its groups exclude each other.
document.addEventListener("change", (event) => {
  const others = event.target.matches("[data-whole]") ? "input:not([data-whole])" : "[data-whole]";
  for (const box of event.target.closest(".choices")?.querySelectorAll(others) ?? []) box.checked = false;
});

document.addEventListener("htmx:load", (event) => event.target.querySelector("[data-follow]")?.click());

// A number field has no use for letters, so their shortcuts work there too.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, textarea, input:not([type=number], [type=range], [type=radio], [type=checkbox])");
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const button = buttons.find((each) => each.getAttribute("aria-keyshortcuts") === event.key.toLowerCase());
  if (button) event.preventDefault();
  button?.click();
});
