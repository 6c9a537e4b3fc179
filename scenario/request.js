// Runs in the page and sends one request through the page's own fetch. All times are absolute, in milliseconds.
// The checks and the call of fetch are one synchronous stretch, so nothing can change between them.
async ({ origin, url, method, headers, body, notBefore, sendBy, deadline, expected, wantsText, textLimit }) => {
  if (location.origin !== new URL(origin).origin || new URL(url).origin !== location.origin) {
    return { outcome: 'elsewhere', text: location.origin };
  }
  if (navigator.serviceWorker?.controller) return { outcome: 'service-worker' };
  const now = Date.now();
  if (now < notBefore || now > sendBy) return { outcome: 'not-sent', now };
  try {
    const response = await fetch(url, {
      method, headers, body, credentials: 'same-origin', mode: 'same-origin', redirect: 'manual',
      signal: AbortSignal.timeout(deadline - now),
    });
    if (response.type === 'opaqueredirect') return { outcome: 'redirect' };
    const keep = wantsText || expected?.includes(response.status) === false;
    const reader = response.body?.getReader();
    const decoder = new TextDecoder();
    let text = '';
    for (let chunk; reader && !(chunk = await reader.read()).done;) {
      if (keep && text.length < textLimit) text += decoder.decode(chunk.value, { stream: true });
    }
    return { outcome: 'answered', status: response.status, text, headers: [...response.headers] };
  } catch (error) {
    return { outcome: error?.name === 'TimeoutError' ? 'timeout' : 'network', text: String(error) };
  }
}
