/** Strings become text nodes, which is what keeps an agent's words from becoming markup. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

export function byId(id) {
  return document.getElementById(id);
}

const MOST_MARKS = 200;

/** Marks `needle`, which is in lower case, wherever it stands under `root`, and unfolds what would hide it. */
export function markMatches(root, needle) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const marks = [];
  while (needle && marks.length < MOST_MARKS && walker.nextNode()) {
    const at = walker.currentNode.data.toLowerCase().indexOf(needle);
    if (at < 0 || at + needle.length > walker.currentNode.length) continue;
    const match = walker.currentNode.splitText(at);
    match.splitText(needle.length);
    const mark = element("mark");
    match.replaceWith(mark);
    mark.append(match);
    mark.closest("details")?.setAttribute("open", "");
    walker.currentNode = match;
    marks.push(mark);
  }
  return marks;
}
