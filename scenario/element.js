// Runs in the page with `this` as the element that a locator picked. It does one operation and returns
// {waiting} if the element is not ready for it yet, {refused} if it never will be, or the operation's result.
async function (operation, text) {
  const shown = element => {
    const box = element.getBoundingClientRect();
    return box.width > 0 && box.height > 0 && getComputedStyle(element).visibility === 'visible';
  };
  const tag = element => '<' + element.localName + (element.id ? '#' + element.id : '') + '>';
  const checked = element => element.matches('input[type=checkbox], input[type=radio]') ? element.checked
    : { true: true, false: false, mixed: false }[element.getAttribute('aria-checked')];
  const announce = element => {
    element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
    element.dispatchEvent(new Event('change', { bubbles: true }));
  };

  const twoFrames = () => new Promise(resolve => {
    requestAnimationFrame(() => requestAnimationFrame(resolve));
    setTimeout(resolve, 100);
  });

  let element = this;
  if (operation === 'where') {
    const selector = part => part.localName + (part.id && '#' + CSS.escape(part.id))
      + [...part.classList].slice(0, 3).map(name => '.' + CSS.escape(name)).join('');
    return { where: [element.parentElement, element].filter(Boolean).map(selector).join(' > ') };
  }
  if (!element.isConnected) return { waiting: 'it left the page' };
  if (operation === 'visible') return { holds: shown(element) };
  if (operation === 'through') {
    // The element is a frame, and `text` a point inside it, which this finds in the frame's own document.
    const place = () => {
      const box = element.getBoundingClientRect(), style = getComputedStyle(element);
      return {
        x: box.left + (element.clientLeft + parseFloat(style.paddingLeft) + text[0]) * box.width / element.offsetWidth,
        y: box.top + (element.clientTop + parseFloat(style.paddingTop) + text[1]) * box.height / element.offsetHeight,
      };
    };
    if (!shown(element)) return { waiting: 'its frame is not visible' };
    const first = place();
    await twoFrames();
    const { x, y } = place();
    if (x !== first.x || y !== first.y) return { waiting: 'it is still moving' };
    const hit = element.getRootNode().elementFromPoint(x, y);
    if (hit !== element) return { waiting: hit ? 'it is covered by ' + tag(hit) : 'it is outside the window' };
    return { x, y };
  }
  if (operation !== 'point' && element.control) element = element.control; // a label stands for its field
  if (operation === 'checked') {
    const holds = checked(element);
    return holds === undefined ? { refused: tag(element) + ' is no checkbox, radio button or switch' } : { holds };
  }
  if (element.matches(':disabled') || element.closest('[aria-disabled=true]')) return { waiting: 'it is disabled' };

  if (operation === 'point') {
    // A styled checkbox hides its input, and is clicked by its label.
    const labels = [...element.labels ?? []];
    const target = [element, ...labels].find(candidate => shown(candidate) && candidate.getBoundingClientRect().width > 1);
    if (!target) return { waiting: 'it is not visible' };
    target.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const centre = () => {
      const box = [...target.getClientRects()].find(box => box.width > 0 && box.height > 0) ?? target.getBoundingClientRect();
      return {
        x: (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2,
        y: (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2,
      };
    };
    const first = centre();
    await twoFrames();
    const { x, y } = centre();
    if (x !== first.x || y !== first.y) return { waiting: 'it is still moving' };
    const hit = target.getRootNode().elementFromPoint?.(x, y);
    if (!hit) return { waiting: 'it is outside the window' };
    if (![target, ...labels].some(part => part.contains(hit))) return { waiting: 'it is covered by ' + tag(hit) };
    return { x, y };
  }

  if (operation === 'select') {
    if (element.localName !== 'select') return { refused: tag(element) + ' is no <select>; click it, then click its option' };
    const options = [...element.options].filter(option => !option.disabled);
    const option = options.find(option => option.value === text) ?? options.find(option => option.label === text);
    if (!option) return { waiting: 'it has no such option, only ' + JSON.stringify(options.map(option => option.value)) };
    element.selectedIndex = option.index;
    announce(element);
    return {};
  }

  if (!shown(element)) return { waiting: 'it is not visible' };
  if (operation === 'focus') {
    element.focus();
    return {};
  }

  // The operation is 'fill': leave the old content selected, for the keyboard to replace.
  const isField = element.matches('textarea, input:not([type=checkbox], [type=radio], [type=file], [type=button], [type=submit], [type=reset], [type=image])');
  if (!isField && !element.isContentEditable) return { refused: tag(element) + ' takes no text' };
  if (element.readOnly) return { waiting: 'it is read-only' };
  element.focus();
  if (['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range'].includes(element.type)) {
    // The prototype's setter gets past frameworks that watch the element's own.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, text);
    if (element.value !== text) return { refused: 'an input of type ' + element.type + ' does not take that value' };
    announce(element);
    return {};
  }
  if (isField) element.select();
  else getSelection().selectAllChildren(element);
  return { holds: true };
}
