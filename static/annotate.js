"use strict";

// The annotator's and the adjudicator's pages: undo, drafts and sending. It needs answering.js and spans.js.
const FIELDS = ["spans", "probability", "declines", "choice"];
let form, editor, past, typedIn, shownAt, isSending, draftTimer;

const values = () => Object.fromEntries([...new FormData(form)].filter(([name]) => FIELDS.includes(name)));
const bodyWith = (more) => new URLSearchParams([...new FormData(form), ...Object.entries(more)]).toString();
// A saved label has no draft, so a change to one must be saved or given up.
const isUnsavedChange = () => "saved" in form.dataset && JSON.stringify(values()) !== JSON.stringify(past[0]);
const focusWork = () => main.querySelector("[data-focus], [type=number]:enabled, [type=radio]:checked, [type=radio]")?.focus({ preventScroll: true });

function begin() {
  form = main.querySelector("[data-label-form]");
  editor = form.elements.spans && new SpanEditor(form);
  [past, typedIn, shownAt, isSending] = [[values()], null, performance.now(), false];
  showSliders();
  focusWork();
  if (document.activeElement.type === "number") document.activeElement.select();
}

function fill(given) {
  typedIn = null;
  for (const input of [...form.elements].filter(({ name }) => FIELDS.includes(name))) {
    if (["radio", "checkbox"].includes(input.type)) input.checked = given[input.name] === input.value;
    else input.value = given[input.name] ?? "";
  }
  editor?.load();
  showSliders();
  focusWork();
}

function saveDraft() {
  clearTimeout(draftTimer);
  if (draftTimer && !isSending) navigator.sendBeacon(location.pathname, new URLSearchParams(bodyWith({ action: "draft" })));
  draftTimer = null;
}

function noteChange() {
  if (JSON.stringify(values()) !== JSON.stringify(past.at(-1))) past.push(values());
  clearTimeout(draftTimer);
  if (form.elements.step) draftTimer = setTimeout(saveDraft, 400);
}

main.addEventListener("input", ({ target }) => {
  // A number and “gives no answer” exclude each other.
  if (target.name === "declines" && target.checked) fill({ declines: "1" });
  else if (form.elements.declines && ["number", "range"].includes(target.type)) form.elements.declines.checked = false;
  // A number's digits, or a slider's drag, are undone together.
  if (target === typedIn && past.length > 1) past.pop();
  typedIn = ["number", "range"].includes(target.type) ? target : null;
  noteChange();
});

main.addEventListener("click", ({ target }) => {
  const { undo, take } = target.closest("button")?.dataset ?? {};
  if (undo && past.length > 1) fill((past.pop(), past.at(-1)));
  if (take) fill(JSON.parse(take));
  if (undo || take) noteChange();
});

main.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([name=probability], [type=range], [type=radio], [type=checkbox]), select")) return;
  if ((event.ctrlKey || event.metaKey) && event.key === "z") {
    event.preventDefault();
    form.querySelector("[data-undo]")?.click();
  } else if (event.key === "Enter" && (event.repeat || !event.target.matches("button, a, summary"))) {
    event.preventDefault();
    if (!event.repeat) form.querySelector(".primary")?.click();
  }
});

main.addEventListener("submit", async (event) => {
  if (event.target !== form || !form.elements.step) return;
  event.preventDefault();
  event.stopPropagation();
  if (isSending) return;
  const action = event.submitter?.value ?? "save";
  if (action === "back" && isUnsavedChange()) {
    document.getElementById("changed").hidden = false;
    return focusWork();
  }
  if (action !== "save") saveDraft();
  clearTimeout(draftTimer);
  const body = bodyWith({ action, milliseconds: Math.round(performance.now() - shownAt) });
  isSending = true;
  const page = await deliver(body, (response) => response.redirected || [400, 403, 404].includes(response.status));
  if (page === null) {
    isSending = false;
    return (document.getElementById("refused").hidden = false);
  }
  document.getElementById("step").innerHTML = page;
  history.replaceState(null, "", location.pathname);
  scrollTo(0, 0);
  begin();
});
addEventListener("pagehide", saveDraft);
addEventListener("beforeunload", (event) => (isSending || isUnsavedChange()) && event.preventDefault());

begin();
