// The text on a page that falls short of WCAG AA's ratio of 4.5, with all its backgrounds blended.
() => {
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = layers => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
      .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const low = new Set(), seen = new Set();
  for (const element of document.body.querySelectorAll(":not(script, option)")) {
    const backgrounds = [];
    for (let outer = element; outer; outer = outer.parentElement) {
      const style = getComputedStyle(outer);
      if (style.opacity !== "1") low.add(`${outer.tagName} is translucent`);
      backgrounds.unshift(style.backgroundColor);
    }
    const hasText = [...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim());
    const parts = [hasText || element.matches("input, select") ? "" : null, element.dataset.line && "::before", element.placeholder && "::placeholder"];
    for (const part of parts.filter(part => part || part === "")) {
      const layers = [...backgrounds, getComputedStyle(element, part).color];
      if (seen.has(String(layers))) continue;
      seen.add(String(layers));
      const [text, ground] = [luminance(layers) + 0.05, luminance(backgrounds) + 0.05];
      const ratio = Math.max(text / ground, ground / text);
      if (ratio < 4.5) low.add(`${element.tagName}.${element.className}${part}: ${ratio.toFixed(2)}`);
    }
  }
  return [...low];
}
