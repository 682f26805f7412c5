// Choosing a mention shows its details. Tab or the arrow keys move between mentions, and Escape puts one away.

function choose(article, mark) {
  for (const other of article.querySelectorAll('[aria-pressed="true"]')) other.setAttribute("aria-pressed", "false");
  for (const shown of article.querySelectorAll("[data-detail]:not([hidden])")) shown.hidden = true;
  article.querySelector(".details > .hint").hidden = Boolean(mark);
  if (!mark) return;
  mark.setAttribute("aria-pressed", "true");
  article.querySelector(`[data-detail="${mark.dataset.mark}"]`).hidden = false;
}

function chooseGravest(article) {
  const kinds = ["contradicted", "odd", "supported", "unverified"];
  choose(article, kinds.map((kind) => article.querySelector(`.mark.${kind}`)).find(Boolean));
}

function chooseByHand(mark) {
  const article = mark.closest("article");
  choose(article, mark);
  article.classList.add("chosen"); // on a phone, the details then stay in view
}

document.addEventListener("click", (event) => {
  const mark = event.target.closest(".mark");
  if (mark) chooseByHand(mark);
  else if (event.target.closest(".reading")) event.target.closest("article").classList.remove("chosen");
});

document.addEventListener("keydown", (event) => {
  const mark = event.target.closest(".mark");
  if (!mark) return;
  const next = { ArrowRight: mark.nextElementSibling, ArrowLeft: mark.previousElementSibling, Enter: mark, " ": mark };
  if (event.key === "Escape") choose(mark.closest("article"), null);
  if (!next[event.key]) return;
  event.preventDefault();
  next[event.key].focus();
  chooseByHand(next[event.key]);
});

document.querySelectorAll("article").forEach(chooseGravest);
