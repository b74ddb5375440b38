// Slides: a clicker's keys always turn the page. Left and right move the slide's slider, if any.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const slide = document.elementFromPoint(innerWidth / 2, innerHeight / 2).closest(".elm-slide");
  const slider = slide?.querySelector("input"), side = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (side && slider) {
    event.preventDefault();
    slider.stepUp(side);
    return slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
  if (event.key === "f") return document.documentElement.requestFullscreen();
  const step = side ?? { PageDown: 1, PageUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  (step > 0 ? slide.nextElementSibling : slide.previousElementSibling)?.scrollIntoView();
});
