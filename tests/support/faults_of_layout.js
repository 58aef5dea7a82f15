// What would keep a person from reading or pressing something on the page as it is now.
() => {
  const faults = new Set();
  const name = (element) => (element.ariaLabel || element.textContent.trim() || element.className).slice(0, 40);
  const scope = document.querySelector("dialog") ?? document.body;
  const isShown = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
  const scrolled = [...document.querySelectorAll("main, .side, .status, dialog")].map((one) => [one, one.scrollTop]);

  const texts = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement;
    if (!texts.currentNode.data.trim() || !isShown(element) || element.closest("textarea, select")) continue;
    const { a = 1, b = 0 } = element.getScreenCTM?.() ?? {};
    const px = parseFloat(getComputedStyle(element).fontSize) * Math.hypot(a, b);
    if (px < 11.95) faults.add(`${name(element)} is ${px.toFixed(1)} px high`);
    if (element.closest(".floor")) continue; // a map can be dragged
    const range = new Range();
    range.selectNodeContents(texts.currentNode);
    const [own, box] = [range, element.closest("button, a, .votes li, .card, .top, body")].map((one) => one.getBoundingClientRect());
    if (own.left < Math.max(0, box.left) - 1 || own.right > Math.min(innerWidth, box.right) + 1) faults.add(`${name(element)} is cut`);
    if (element.closest("button, nav") && !/\s/.test(texts.currentNode.data.trim()) && range.getClientRects().length > 1)
      faults.add(`${name(element)} is broken across lines`);
  }

  const controls = scope.querySelectorAll("button, a, select, input, textarea, summary, .stick");
  for (const control of new Set([...controls, document.querySelector(".stop")])) {
    const target = control.closest("label.tick") ?? control;
    if (!isShown(target)) continue;
    target.scrollIntoView({ block: "center" });
    const { left, top, width, height } = target.getBoundingClientRect();
    if (Math.min(width, height) < 43.9) faults.add(`${name(target)} is only ${width.toFixed()} by ${height.toFixed()} px`);
    for (const [right, down] of [[0.1, 0], [0.5, -1], [0.5, 1], [0.9, 0]]) {
      const over = document.elementFromPoint(left + right * width, top + height / 2 + 13 * down);
      if (!target.contains(over) && over?.className !== "cover") faults.add(`${name(target)} is under ${over ? name(over) : "the edge"}`);
    }
  }
  for (const [one, top] of scrolled) one.scrollTop = top;
  for (const one of [document.documentElement, ...scrolled.map(([one]) => one)])
    if (one.scrollWidth > one.clientWidth + 1) faults.add(`${one.className || one.tagName} scrolls sideways`);
  return [...faults];
}
