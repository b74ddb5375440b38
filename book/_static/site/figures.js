// An explorer stores each mark once, with the numbers of the frames that show it.
addEventListener("input", ({ target }) => {
  const explorer = target.closest(".elm-explorer");
  if (!explorer) return;
  const slider = explorer.querySelector("input"), texts = JSON.parse(slider.dataset.texts);
  const menus = [...explorer.querySelectorAll("select")];
  const set = menus.reduce((set, menu) => set * menu.length + menu.selectedIndex, 0);
  const frame = String(set * texts.length + Number(slider.value));
  for (const mark of explorer.querySelectorAll("[data-frames]")) {
    mark.setAttribute("display", mark.dataset.frames.split(" ").includes(frame) ? "inline" : "none");
  }
  explorer.querySelector("output").textContent = texts[slider.value];
  slider.setAttribute("aria-valuetext", texts[slider.value]);
});

// An enlarged figure is a popover, which fills the window. This adds the full screen, if there is one.
addEventListener("click", async (event) => {
  if (!event.target.matches(".elm-plate:not(:popover-open) > button")) return;
  event.preventDefault();
  const plate = event.target.parentElement, gap = plate.parentElement;
  gap.style.height = `${gap.offsetHeight}px`; // or the reader would lose their place
  // Going to the full screen shuts any popover, so it must come first.
  await document.documentElement.requestFullscreen?.().catch(() => {});
  plate.showPopover();
  (plate.querySelector("input") ?? event.target).focus({ preventScroll: true });
  plate.ontoggle = ({ newState }) => {
    if (newState === "open") return;
    gap.style.height = "";
    if (document.fullscreenElement) document.exitFullscreen();
  };
});
addEventListener("fullscreenchange", () => {
  if (!document.fullscreenElement) document.querySelector(".elm-plate:popover-open")?.hidePopover();
});
