import { api, choice, element, form, priorities } from './main.js';

export async function ticket(id) {
  const path = `/tickets/${id}`;
  const [t, users] = await Promise.all([api(path), api('/users')]);
  const comments = await api(path + '/comments');
  return [
    element('h1', {}, t.title),
    form('Save', ({ assignee, ...fields }) => api(path, 'PATCH', { ...fields, ...assignee && { assignee_id: Number(assignee) } }),
      element('input', { name: 'title', ariaLabel: 'title', value: t.title }),
      choice('status', [['open'], ['closed']], t.status), choice('priority', priorities, t.priority),
      choice('assignee', [['', 'nobody'], ...users.map(u => [u.id, u.name])], t.assignee?.id)),
    element('ul', {}, ...comments.map(comment => element('li', {}, comment.text))),
    form('Comment', fields => api(path + '/comments', 'POST', fields), element('input', { name: 'text', placeholder: 'Add a comment' })),
    form('Delete ticket', () => api(path, 'DELETE').then(() => '/')),
  ];
}
