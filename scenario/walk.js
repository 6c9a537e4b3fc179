// Runs in the page. It lists the links, and with an index clicks one of the tabs and rows. It touches no form.
(index) => {
  const all = (root, selector) => [...root.querySelectorAll('*')].flatMap(element =>
    [...element.matches(selector) ? [element] : [], ...element.shadowRoot ? all(element.shadowRoot, selector) : []]);
  const usable = element => element.checkVisibility() && !element.closest('form');
  const tabs = all(document, '[role=tab], [data-toggle=tab], [data-bs-toggle=tab], .tab-item').filter(usable).slice(0, 8);
  const pointed = row => [row, ...row.children].some(part => getComputedStyle(part).cursor === 'pointer');
  const rows = all(document, 'tbody tr, [role=row]:not(:has([role=columnheader]))').filter(row => usable(row) && pointed(row));
  // A cell with nothing of its own to press stands for its row.
  const plainCell = row => [...row.children].find(cell => cell.innerText.trim() && !cell.querySelector('a, button, input'));
  const controls = [...tabs, ...rows.slice(0, 1).map(row => plainCell(row) ?? row)];
  controls[index]?.click();
  const links = all(document, 'a[href]:not([download], [data-method])').map(link => link.href);
  return { links: links.filter(link => typeof link === 'string'), controls: controls.length };
}
