// The helpdesk's front end: a list at /, and a view at /tickets/ID whose code is loaded when it is first needed.
export const element = (tag, members, ...children) => {
  const made = Object.assign(document.createElement(tag), members);
  made.append(...children);
  return made;
};

export const choice = (name, options, chosen) => element('select', { name, ariaLabel: name },
  ...options.map(([value, text = value]) => new Option(text, value, false, String(value) === String(chosen))));

export async function api(path, method, body) {
  const answer = await fetch('/api' + path, { method, body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } });
  const data = await answer.json().catch(() => null);
  if (!answer.ok) throw new Error(data?.error?.message ?? data?.error ?? answer.statusText);
  return data;
}

// form calls submit with its fields, and then shows the address that submit returns, or this one again.
export const form = (label, submit, ...fields) => element('form', {
  onsubmit(event) {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(this))).then(to => go(typeof to === 'string' ? to : location.href), fail);
  },
}, ...fields, element('button', {}, label));

export const priorities = [['low'], ['normal'], ['high']];

async function list() {
  const query = new URLSearchParams(location.search);
  const { tickets, total } = await api('/tickets' + location.search);
  const cell = (text, className = '') => element('td', { className }, text);
  return [
    form('Search', async fields => '/?' + new URLSearchParams(Object.entries(fields).filter(([, value]) => value)),
      element('input', { name: 'q', placeholder: 'Search titles', value: query.get('q') }),
      choice('status', [['', 'any status'], ['open'], ['closed']], query.get('status'))),
    element('table', {}, element('tr', {}, ...[`${total} tickets`, 'Status', 'Priority', 'Assignee'].map(name => element('th', {}, name))),
      ...tickets.map(t => element('tr', {}, cell(element('a', { href: `/tickets/${t.id}` }, t.title)),
        cell(t.status, t.status), cell(t.priority, t.priority), cell(t.assignee?.name ?? '')))),
    form('Open ticket', fields => api('/tickets', 'POST', fields),
      element('input', { name: 'title', placeholder: 'What is wrong?' }), choice('priority', priorities, 'normal')),
  ];
}

const main = document.querySelector('main');
const fail = error => main.prepend(element('p', { role: 'alert' }, error.message));

async function show() {
  const id = location.pathname.match(/^\/tickets\/(\d+)$/)?.[1];
  const view = id ? import('./ticket.js').then(module => module.ticket(id)) : list();
  view.then(parts => main.replaceChildren(...parts), error => (main.replaceChildren(), fail(error)));
}

function go(address) {
  history.pushState(null, '', address);
  show();
}

addEventListener('popstate', show);
addEventListener('click', event => event.target.href && (event.preventDefault(), go(event.target.href)));
show();
