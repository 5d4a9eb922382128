// Views are plain descriptions, which `patch` turns into the page. Elements are reused, so focus and
// transitions survive a redraw. A string only ever becomes a text node: no name can become markup.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = /^(on.*|value|checked|selected)$/;

/** `h("button.big", { onclick, class: { held: true } }, "Roll")`. The properties may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object && !rest[0].tag ? { ...rest.shift() } : {};
  const flags = Object.keys(props.class ?? {}).filter((name) => props.class[name]);
  props.class = [...classes, ...flags].join(" ") || null;
  return { tag: tag || "div", props, children: rest.flat(Infinity) };
}

export function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = child?.tag ? element(parent, old, child) : text(old, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function text(old, child) {
  const data = child || child === 0 ? String(child) : "";
  if (old?.nodeType !== Node.TEXT_NODE) return new Text(data);
  if (old.data !== data) old.data = data;
  return old;
}

function element(parent, old, { tag, props, children }) {
  const space = tag === "svg" ? SVG : parent.namespaceURI;
  const node = old?.localName === tag ? old : document.createElementNS(space, tag);
  patch(node, children);
  for (const name of Object.keys({ ...node.props, ...props })) {
    const value = props[name] ?? null;
    if (PROPERTIES.test(name)) {
      // A list that is open may show another choice than its value, and must be left to it.
      const inUse = node === document.activeElement && value === node.props?.[name];
      if (node[name] !== value && !inUse) node[name] = value;
    } else if (value === node.props?.[name]) continue;
    else if (name === "style") node.style.cssText = value ?? "";
    else if (value === null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  node.props = props;
  return node;
}

/** Has the browser download an address as a file. */
export function saveAs(href, download) {
  Object.assign(document.createElement("a"), { href, download }).click();
}
