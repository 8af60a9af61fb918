// The cases' pages: makes the copy buttons work, and keeps what was typed and not sent.

/** How long a copy button says what it has done. */
const COPIED_MS = 2000;

/** @param {HTMLButtonElement} button */
function enableCopying(button) {
  const field = /** @type {HTMLInputElement} */ (document.getElementById(button.dataset.copy ?? ""));
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    field.select();
    // Browsers give the clipboard only to pages on HTTPS or this computer. Elsewhere the old command still works.
    const isCopied = await navigator.clipboard?.writeText(field.value).then(
      () => true,
      () => false,
    );
    button.textContent = isCopied || document.execCommand("copy") ? "Copied" : "Selected: now copy it";
    setTimeout(() => (button.textContent = label), COPIED_MS);
  });
}

for (const button of document.querySelectorAll("button")) {
  if (button.dataset.copy) enableCopying(button);
}

// Behind a proxy that adds a prefix, only the browser knows the site's address.
for (const field of document.querySelectorAll("input")) {
  if (field.dataset.relative) field.value = new URL(field.dataset.relative, location.href).href;
}

/**
 * Keeps a field's text in the tab until a button with `data-saves` sends it. Every other button and link leaves the page.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} key
 */
function keepDraft(field, key) {
  const keep = () => (field.value ? sessionStorage.setItem(key, field.value) : sessionStorage.removeItem(key));
  field.value ||= sessionStorage.getItem(key) ?? "";
  keep();
  field.addEventListener("input", keep);
  // If the server refuses the text, it sends it back in the field.
  field.form?.addEventListener("submit", ({ submitter }) => {
    if (submitter?.dataset.saves !== undefined) sessionStorage.removeItem(key);
  });
}

// On the page for the accused, the player's key for what was checked leads to how to check it.
document.querySelector("tickreel-player")?.addEventListener("verdict", () => {
  document.getElementById("check")?.scrollIntoView();
});

// This comes last, since a browser that is set to store nothing throws here.
for (const field of [...document.querySelectorAll("textarea"), ...document.querySelectorAll("input")]) {
  if (field.dataset.draft) keepDraft(field, field.dataset.draft);
}

export {};
